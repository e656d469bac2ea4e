"""Cheap lower bounds on the kth highest utility. Each is the worth of k patterns that were really found."""

import numpy as np

from seqmine_spark.model.block import Block
from seqmine_spark.model.item_counts import ItemCounts
from seqmine_spark.model.tree import Tree
from seqmine_spark.options import Query
from seqmine_spark.search.constraints import Constraints
from seqmine_spark.search.index import Index
from seqmine_spark.search.measure import Measure, highest_worth
from seqmine_spark.search.modes import prepare
from seqmine_spark.search.problem import Problem
from seqmine_spark.search.runner import Search
from seqmine_spark.search.sizing.estimate import WORK_PER_SECOND
from seqmine_spark.search.top import best, best_of
from seqmine_spark.search.trie import Trie

_SHORTEST_OUTLIER = 32
_WORK_ON_AN_OUTLIER = 0.2 * WORK_PER_SECOND
_WORK_ON_A_BEAM = 2 * WORK_PER_SECOND
_BEAM_WIDTH, _BEAM_LEVELS = 32, 64


def from_outliers(block: Block, query: Query, constraints: Constraints) -> int:
    """From the richest sequence and the longest, each on its own; 0 if they show nothing.

    The best patterns of a robot are nearly all of it. A search that starts below their worth has to climb
    there through countless ways of leaving events out.
    """
    assert block.utilities is not None
    if not len(block):
        return 0
    sizes = np.diff(block.event_offsets)
    totals = np.diff(np.append(0, np.cumsum(block.utilities))[block.event_offsets])
    outliers = {int(totals.argmax()), int(sizes.argmax())}
    long = (each for each in outliers if min(sizes[each], query.max_length or 2**31) >= _SHORTEST_OUTLIER)
    return max((_from_one(block.take(np.array([each])), query, constraints) for each in long), default=0)


def _from_one(sequence: Block, query: Query, constraints: Constraints) -> int:
    problem = Problem.of(query, constraints, 0, ItemCounts.of(sequence), Measure(0, 0))
    index, mode = prepare(problem.restrict(sequence), problem)
    whole, work = highest_worth(index.block, query.max_length), 0
    for halvings in range(24, 0, -2):
        search = Search(index, problem.at(whole - (whole >> halvings)), mode)
        for _ in search.steps():
            if work + search.work > _WORK_ON_AN_OUTLIER:
                return kth_found(search)
        if kth_found(search):
            return kth_found(search)
        work += search.work
    return 0


def from_beam(index: Index, problem: Problem, k: int) -> int:
    """From extending only the most valuable patterns of each length; 0 if that gives fewer than k."""
    beam, leaders, work = Tree.of_items(len(problem.items)), Tree.concatenate([]), 0
    for length in range(1, min(problem.query.max_length or _BEAM_LEVELS, _BEAM_LEVELS) + 1):
        search, level = Search(index, problem.at(0), longest=length), Tree.concatenate([])
        for batch in search.batches(Trie.below(beam)):
            rows = np.flatnonzero(batch.nodes["length"] == length)
            leaders = best_of([leaders, batch.reporting(batch.nodes["length"] == length)], k)
            level = best(Tree.concatenate([level, batch.only(rows)]), max(_BEAM_WIDTH, k // 8))
            if work + search.work > _WORK_ON_A_BEAM:
                break
        beam, work = level, work + search.work
        if work > _WORK_ON_A_BEAM or not len(beam):
            break
    worths = leaders.nodes["score"][leaders.reported]
    return int(worths.min()) if len(worths) == k else 0


def kth_found(search: Search) -> int:
    """The rank of the kth best pattern that a search for top_k has found, or 0 while it has fewer."""
    return int(search.space.heap[0])
