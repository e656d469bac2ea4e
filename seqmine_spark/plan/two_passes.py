"""A frequent pattern has its share of the threshold in some partition (Savasere, Omiecinski and Navathe).

So each partition is mined on its own, a little below its share. Nearly every frequent pattern is then
found in all of them, and its supports add up. Only those in doubt are counted again.
"""

import math
from collections.abc import Iterator

import numpy as np

from seqmine_spark.executors.interface import Distributed
from seqmine_spark.kernels.runtime.jit import Array
from seqmine_spark.model.block import Block
from seqmine_spark.model.tree import Tree
from seqmine_spark.plan.partitioning import Partitioning
from seqmine_spark.plan.summing import summed
from seqmine_spark.plan.tasks import NumberedBlocks
from seqmine_spark.search import kinds
from seqmine_spark.search.matching.counting import count, total
from seqmine_spark.search.modes import prepare
from seqmine_spark.search.problem import Problem
from seqmine_spark.search.sizing.guard import GuardedSearch
from seqmine_spark.search.trie import Trie
from seqmine_spark.stages import log, stage

_DEVIATIONS_BELOW = 3
_RULED_OUT = "ruled out"
_ROWS_FOR_A_SUMMER = 4_000_000


def grain(problem: Problem) -> int:
    """About how much one sequence adds to a pattern. With utility, most add far less than the richest."""
    return problem.utility.highest_worth // 25 + 1 if problem.utility else 1


def lowered(threshold: int, grain: int) -> int:
    return max(threshold - int(_DEVIATIONS_BELOW * math.sqrt(threshold * grain)), threshold // 2, 1)


def in_two_passes(
    shards: NumberedBlocks, problem: Problem, partitioning: Partitioning, expected: float
) -> Distributed[Tree]:
    thresholds = [lowered(int(problem.threshold * share), grain(problem)) for share in partitioning.shares]
    most_hidden = sum(thresholds)

    def hidden(tree: Tree) -> Array:
        return most_hidden - tree.tally(_RULED_OUT).astype(np.int64)

    def could_be_frequent(tree: Tree) -> Tree:
        # Each partition that has not found a pattern hides less than its own threshold.
        most = tree.nodes["score"] + np.maximum(hidden(tree) - 1, 0)
        return tree.only(np.flatnonzero(tree.nodes["reported"] & (most >= problem.threshold)))

    found = partitioning.applied(shards).flat_map(
        lambda numbered: _locally_frequent(numbered[1], problem.at(thresholds[numbered[0]]))
    )
    summers = max(
        expected * len(thresholds) / _ROWS_FOR_A_SUMMER, 4 * expected / kinds.room_for_candidates(problem)
    )
    with stage("mine blocks"):
        sums = _summed_by_family(found, math.ceil(summers)).map(could_be_frequent).keep()
        doubts = sums.map(lambda tree: tree.only(np.flatnonzero(tree.nodes["reported"] & (hidden(tree) > 0))))
        trie = Trie.of(Tree.concatenate(doubts.collect()))
    log.info(f"{len(thresholds):,} blocks mined; {len(trie.tree.reported):,} patterns to count again")
    certain = sums.map(lambda tree: tree.reporting(hidden(tree) == 0))
    if not len(trie.tree):
        return certain
    counts = shards.map(lambda numbered: count(numbered[1], problem, trie))
    recounted = summed(counts, len(partitioning.shard_starts))
    return certain.union(recounted.map(lambda tree: tree.at_least(problem.threshold)))


def _locally_frequent(block: Block, local: Problem) -> Iterator[Tree]:
    index, mode = prepare(block, local)
    for batch in GuardedSearch(index, local, mode._replace(top_k=0)).batches():
        ruled_out = np.full(len(batch), local.threshold, np.uint64)
        yield Tree(batch.nodes, batch.tallies | {_RULED_OUT: ruled_out})


def _summed_by_family(trees: Distributed[Tree], summers: int) -> Distributed[Tree]:
    if summers <= 1:
        return trees.gather(total)
    parts = trees.flat_map(lambda tree: tree.by_family(summers))
    return parts.group(summers, lambda _, same: total(same))
