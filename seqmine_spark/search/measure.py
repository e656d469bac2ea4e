"""Ranking by utility in place of support."""

from typing import NamedTuple

import numpy as np

from seqmine_spark.kernels.runtime.jit import Array
from seqmine_spark.model.block import Block

UNITS = 1_000_000
"""Utilities are whole millionths."""


class Measure(NamedTuple):
    floor: int
    """The least utility of a wanted pattern."""
    highest_worth: int
    """The most that one sequence can add to a pattern."""
    is_bound: bool = False
    """Report the bound on each subtree instead, which like support never grows with a pattern."""


def first_bounds(block: Block, max_length: int | None) -> Array:
    """For each event, the most that a match which starts there can be worth."""
    assert block.utilities is not None
    sizes, summed = np.diff(block.event_offsets), np.cumsum(block.utilities)
    starts, sizes = block.event_offsets[:-1][sizes > 0], sizes[sizes > 0]
    to_come = np.repeat(summed[starts + sizes - 1], sizes) - summed
    if max_length is not None and len(sizes):
        highest = np.repeat(np.maximum.reduceat(block.utilities, starts), sizes)
        capped = float(max_length - 1) * highest < to_come
        to_come[capped] = min(max_length - 1, len(summed)) * highest[capped]
    bounds: Array = block.utilities + to_come
    return bounds


def highest_worth(block: Block, max_length: int | None) -> int:
    return int(first_bounds(block, max_length).max(initial=0))
