"""The vertical forms. A table holds one projection by item, and tests one extension at a time.

Each table is a named tuple with the methods of `Table`. Level 0 is the empty pattern, and level n
the pattern that the last n calls of `descend` spelt. The search is compiled once for each kind.
"""

import functools
from typing import Any, Protocol

import numpy as np
from numba import types
from numba.extending import overload, overload_method

from seqmine_spark.kernels.runtime.jit import OPTIONS, Array, Function, Record, fields, routine, wide
from seqmine_spark.kernels.runtime.vectors import prefetch
from seqmine_spark.kernels.search.events import JOINS, step_start
from seqmine_spark.kernels.search.state import Extensions, Projection

LANE = fields(sequence="u4", cells_from="u4", cells_to="u4", steps="u4")
NO_SLOT = 0x7FFFFFFF
MOST_COLUMNS = 255
"""That are counted at a time, so that a count fits a byte."""
_AHEAD = 8


class Table(Protocol):
    def load(self, projection: Projection, lanes: int, slots: int, levels: int) -> bool:
        """Take in a projection, if it fits. Its cells may be overwritten."""

    def descend(self, level: int, slot: int, joins: bool) -> None:
        """Make `level` the level above it, extended by one item."""

    def columns(self, level: int, joins: bool) -> int:
        """Into how many parts the sequences can be cut for `add_supports`."""

    def add_supports(self, level: int, candidates: Array, joins: bool, first: int, past: int) -> None:
        """To each candidate, add the sequences in these columns that hold `level` extended by it."""

    def matches(self, level: int, first: int, past: int) -> int:
        """The number of sequences in these columns that hold `level`. The first column is not asked for."""

    def holding(self, level: int, holders: Array) -> int:
        """List the sequences that hold `level`. Returns how many there are."""


def replaceable(function: Function) -> Function:
    """A function of a table that kernels call. A table's own method of that name takes its place."""
    overload(function, jit_options={**OPTIONS, "forceinline": True}, strict=False)(_chooser(function))
    return function


def _chooser(function: Any) -> Any:
    @functools.wraps(function)
    def implementation(table: Any, *arguments: Any) -> Any:
        return getattr(table.instance_class, function.__name__, function)

    return implementation


def _compile(method: Any, inline: bool) -> None:
    options = {**OPTIONS, "forceinline": inline}
    overload_method(types.BaseNamedTuple, method.__name__, jit_options=options, strict=False)(
        _chooser(method)
    )


_compile(Table.load, inline=False)
_compile(Table.descend, inline=True)
_compile(Table.columns, inline=True)
_compile(Table.add_supports, inline=True)
_compile(Table.matches, inline=True)
_compile(Table.holding, inline=False)


@routine
def gather(
    tokens: Array, links: Array, ends: Array, node: Record, projection: Projection, joins: bool
) -> int:
    """Fill the cells and lanes from a pattern's ends. With `joins`, its last step is taken in too."""
    lanes = cells = 0
    previous = -1
    for at in range(node.ends_from, node.ends_to):
        here, coming = links[ends[at]], wide(ends[min(at + _AHEAD, node.ends_to - 1)])
        prefetch(links, coming)
        prefetch(tokens, coming)
        if wide(here.sequence) == previous:
            continue
        previous = wide(here.sequence)
        lane = projection.lanes[lanes]
        lane.sequence, lane.cells_from = previous, cells
        steps = opens = 0
        for event in range(
            step_start(tokens, wide(ends[at])) if joins else wide(here.step_end), wide(here.next_to)
        ):
            token = wide(tokens[event])
            slot = wide(projection.slot_of[token >> 1])
            kept = wide(slot != NO_SLOT)
            opens |= ~token & JOINS
            projection.cells[cells] = 2 * slot + opens
            cells += kept
            steps += opens & kept
            opens &= ~kept
        lane.cells_to, lane.steps = cells, steps
        lanes += steps > 0
    return lanes


@routine
def gather_listed(listed: Extensions, size: int, projection: Projection) -> int:
    """The same from the pattern's extensions, if every step has one item. It has no branch to mispredict."""
    lanes, previous, cells = np.uint64(0), np.uint32(0), np.uint64(0)
    for entry in range(size):
        slot, stamp = projection.slot_of[listed.tokens[entry] >> np.uint32(1)], listed.stamps[entry]
        projection.cells[cells] = 2 * slot + 1
        cells += np.uint64(slot != NO_SLOT)
        lanes += np.uint64(stamp != previous)
        projection.lanes[lanes].sequence, projection.lanes[lanes].cells_to, previous = stamp, cells, stamp
    kept = start = 0
    for index in range(wide(lanes)):
        lane, source = projection.lanes[np.uint64(kept)], projection.lanes[index + 1]
        stop = wide(source.cells_to)
        lane.sequence = source.sequence - 1
        lane.cells_from = start
        lane.cells_to = stop
        lane.steps = stop - start
        kept, start = kept + (stop > start), stop
    return kept
