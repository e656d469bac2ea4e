"""The threshold at which a search for top_k starts: one that probably gives k patterns, and not many more."""

import math

from seqmine_spark.model.block import Block
from seqmine_spark.model.item_counts import EVENTS, SEQUENCES, ItemCounts
from seqmine_spark.model.results import SUPPORT
from seqmine_spark.model.tree import Tree
from seqmine_spark.options import Query
from seqmine_spark.search.constraints import Constraints
from seqmine_spark.search.measure import Measure
from seqmine_spark.search.modes import prepare
from seqmine_spark.search.problem import Problem
from seqmine_spark.search.sizing.estimate import LEAST_SAMPLE_FOR_UTILITY, estimate, sampling_stride

MOST_FROM_A_SAMPLE = 20_000
"""More would be patterns that a few of its sequences share by chance, which are slow to rank."""
_SAMPLE_STRIDE = 16
_ESTIMATED_SURPLUS, _MOST_VISITS_FOR_A_FIND = 1.5, 20
_NODES_IN_A_STRATUM = 4
_LEAST_SAMPLE = 250
_LEAST_TELLING_SUPPORT = 10


def sample_of(block: Block, utility: Measure | None) -> Block:
    """The block itself if it is too small to sample."""
    is_large = len(block) >= _SAMPLE_STRIDE * (LEAST_SAMPLE_FOR_UTILITY if utility else _LEAST_SAMPLE)
    return block.take(slice(None, None, _SAMPLE_STRIDE)) if is_large else block


def highest(block: Block, utility: Measure | None, by_events: bool) -> int:
    if utility and block.utilities is not None:
        return int(block.utilities.sum()) // 2
    return int(block.counted[0][EVENTS if by_events else SEQUENCES].max(initial=0))


def scaled(threshold: int, share: float) -> int:
    return math.ceil(threshold * share)


def from_sample(best: Tree, share: float, utility: Measure | None) -> int | None:
    """Given the top_k of a share of the sequences. None if their supports are too low to tell."""
    least = int(min(best.nodes["score"][best.reported], default=0))
    if share == 1:
        return least
    if 0 < least < _LEAST_TELLING_SUPPORT and not utility:
        return None
    # Lowered by what chance may have added: a deviation of a count, or three for a sum of uneven worths.
    if utility and least:
        support = best.tally(SUPPORT)[best.reported].mean()
        return int(least * max(1 - 3 / math.sqrt(support), 0.5) / share)
    return int((least - math.sqrt(least)) / share)


def from_estimates(block: Block, query: Query, constraints: Constraints, k: int, floor: int) -> int:
    """For low thresholds, where the count can grow tenfold with each step down."""
    item_counts, wanted = ItemCounts.of(block), _ESTIMATED_SURPLUS * k

    def gives_enough(threshold: int) -> bool:
        problem = Problem.of(query, constraints, threshold, item_counts)
        stride = sampling_stride(problem, len(block))
        problem = problem.at(threshold // stride)
        index, mode = prepare(problem.restrict(block.take(slice(None, None, stride))), problem)
        rough = mode._replace(sample_size=_NODES_IN_A_STRATUM)
        expected = estimate(index, problem, rough, _MOST_VISITS_FOR_A_FIND * wanted)
        return expected.is_floor or expected.reported >= wanted

    high = highest(block, None, query.counts_occurrences)
    while (low := high // 2) > floor and not gives_enough(low):
        high = low
    low = max(low, floor)
    while high - low > max(1, low // 16):
        middle = (low + high) // 2
        low, high = (middle, high) if gives_enough(middle) else (low, middle)
    return low
