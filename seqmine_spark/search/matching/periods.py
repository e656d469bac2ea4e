"""The period of a pattern in each sequence that repeats it steadily."""

from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pyarrow as pa

from seqmine_spark.kernels.runtime.jit import Array
from seqmine_spark.model.arrays import changes, grouped_order, run_offsets
from seqmine_spark.model.block import Block
from seqmine_spark.options import PeriodicQuery
from seqmine_spark.search.constraints import Constraints
from seqmine_spark.search.matching.matches import Matcher
from seqmine_spark.search.problem import BYTES_PER_EVENT
from seqmine_spark.search.trie import Trie


def periods(
    block: Block, trie: Trie, items: pa.Array, constraints: Constraints, query: PeriodicQuery
) -> Iterator[tuple[int, int, Array]]:
    """Each reported node that some sequence repeats, their number, and the periods of the periodic ones."""
    for part in block.split(query.task_memory // BYTES_PER_EVENT):
        matcher = Matcher(part, items, constraints.repeated(query.min_repeats), query.task_memory)
        times = matcher.block.event_times
        for matches in matcher.each(trie):
            is_first = changes(matches.sequences)
            yield matches.node, int(is_first.sum()), steady(is_first, times[matches.starts], query)


def steady(is_first: Array, starts: Array, query: PeriodicQuery) -> Array:
    gaps = np.diff(starts)[~is_first[1:]]
    gap_owners = np.cumsum(is_first, dtype=np.uint32)[~is_first] - np.uint32(1)
    offsets = run_offsets(changes(gap_owners)).astype(np.int64)
    sizes = np.diff(offsets)
    medians = gaps[grouped_order(gap_owners, gaps, gaps)[offsets[:-1] + (sizes - 1) // 2]]
    is_regular = abs(gaps - medians[gap_owners]) <= _share_of(medians, query.tolerance)[gap_owners]
    irregular = sizes - np.bincount(gap_owners, is_regular)
    found: Array = medians[(medians > 0) & (irregular <= _share_of(sizes, 1 - query.min_regularity))]
    return found


def _share_of(numbers: Array, share: Decimal) -> Array:
    """Rounded down, in whole numbers that cannot overflow."""
    above, below = Fraction(share).limit_denominator(10**9).as_integer_ratio()
    shares: Array = numbers // below * above + numbers % below * above // below
    return shares
