"""Mining a database that does not fit one task."""

import math
from collections.abc import Iterator

import numpy as np

from seqmine_spark.executors.interface import Distributed
from seqmine_spark.ingest.shards import Facts
from seqmine_spark.model.block import Block
from seqmine_spark.model.tree import Tree
from seqmine_spark.plan import tasks
from seqmine_spark.plan.snapshot import largest
from seqmine_spark.plan.splitting import by_splitting
from seqmine_spark.plan.summing import summed
from seqmine_spark.plan.tasks import Candidates, NumberedBlocks
from seqmine_spark.search import kinds
from seqmine_spark.search.counting import count, total
from seqmine_spark.search.estimate import estimate
from seqmine_spark.search.guard import GuardedSearch, guard
from seqmine_spark.search.modes import prepare
from seqmine_spark.search.problem import Problem
from seqmine_spark.search.trie import Trie
from seqmine_spark.stages import stage

# Below this, chance makes many patterns frequent in a block that are rare in the whole.
LEAST_LOCAL_THRESHOLD = 100
_DEVIATIONS_BELOW = 3
_RULED_OUT = "ruled out"


def mine(blocks: NumberedBlocks, problem: Problem, facts: list[Facts]) -> Candidates:
    if problem.query.kind != "all":
        blocks = blocks.map(lambda numbered: (numbered[0], kinds.signed(numbered[1], seed=numbered[0])))
    blocks = tasks.kept(blocks)
    sequences = sum(shard.sequences for shard in facts)
    expected = expect(blocks, problem, facts)
    is_even = (
        min(shard.sequences for shard in facts) * problem.threshold
        >= LEAST_LOCAL_THRESHOLD * _grain(problem) * sequences
    )
    fits = max(shard.events for shard in facts) <= problem.capacity
    if is_even and fits and 4 * expected <= kinds.room_for_candidates(problem):
        trees = _in_two_passes(blocks.map(lambda numbered: numbered[1]), problem, facts)
        return Candidates(trees, expected, by_signature=True)
    return by_splitting(blocks, problem, len(facts))


def expect(blocks: NumberedBlocks, problem: Problem, facts: list[Facts]) -> float:
    """The number of frequent patterns, as one shard suggests. Refuses a search that is clearly too large."""
    sample, grain = largest(facts), _grain(problem)
    scaled = problem.threshold * sample.sequences / sum(shard.sequences for shard in facts)
    sure = min(problem.threshold, math.ceil(scaled + 2 * math.sqrt(scaled * grain) + 2 * grain))

    def probe(block: Block) -> float:
        if not (problem.query.top_k and problem.query.kind == "all"):
            index, mode = prepare(block, problem.at(sure), scans_back=True)
            guard(index, problem.at(sure), mode, share=sure / problem.threshold)
        local = problem.at(
            max(_lowered(int(scaled), grain), min(sure, _lowered(LEAST_LOCAL_THRESHOLD * grain, grain)))
        )
        index, mode = prepare(block, local)
        return estimate(index, local, mode, problem.query.max_patterns).visited

    with stage("estimate"):
        return sum(blocks.only(sample.number).map(lambda numbered: probe(numbered[1])).collect())


def _grain(problem: Problem) -> int:
    """About how much one sequence adds to a pattern. With utility, most add far less than the richest."""
    return problem.utility.highest_worth // 25 + 1 if problem.utility else 1


def _lowered(threshold: int, grain: int) -> int:
    return max(threshold - int(_DEVIATIONS_BELOW * math.sqrt(threshold * grain)), threshold // 2, 1)


def _in_two_passes(blocks: Distributed[Block], problem: Problem, facts: list[Facts]) -> Distributed[Tree]:
    """A frequent pattern has its share of the threshold in some block (Savasere, Omiecinski and Navathe).

    So each block is mined on its own, a little below its share. Nearly every frequent pattern is then
    found in all of them, and its supports add up. Only those in doubt are counted again. No sequence moves.
    """
    sequences, grain = sum(shard.sequences for shard in facts), _grain(problem)

    def local_threshold(size: int) -> int:
        return _lowered(problem.threshold * size // sequences, grain)

    def locally_frequent(block: Block) -> Iterator[Tree]:
        local = problem.at(local_threshold(len(block)))
        index, mode = prepare(block, local)
        for batch in GuardedSearch(index, local, mode._replace(top_k=0)).batches():
            # A block that has not found a pattern may hide less than its threshold. This one hides nothing.
            ruled_out = np.full(len(batch), local.threshold, np.uint64)
            yield Tree(batch.nodes, batch.tallies | {_RULED_OUT: ruled_out})

    most_hidden = sum(local_threshold(shard.sequences) for shard in facts)

    def certain(tree: Tree) -> Tree:
        return tree.reporting(tree.tally(_RULED_OUT) == most_hidden)

    def in_doubt(tree: Tree) -> Trie:
        hidden = most_hidden - tree.tally(_RULED_OUT).astype(np.int64)
        could_reach = (
            tree.nodes["reported"] & (hidden > 0) & (tree.nodes["score"] + hidden > problem.threshold)
        )
        return Trie.of(tree.only(np.flatnonzero(could_reach)))

    sums = blocks.flat_map(locally_frequent).gather(total).keep()
    with stage("mine blocks"):
        (trie,) = sums.map(in_doubt).collect()
    trees = sums.map(certain)
    if len(trie.tree):
        trees = trees.union(summed(blocks.map(lambda block: count(block, problem, trie)), len(facts)))
    return trees.map(lambda tree: tree.at_least(problem.threshold))
