"""A query translated for one database: items as codes, durations as ticks, the threshold as a count."""

import dataclasses
import math
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from seqmine_spark.errors import OptionError, warn
from seqmine_spark.kernels.jit import Array
from seqmine_spark.kernels.state import ENDS, REQUIRED, STARTS
from seqmine_spark.mining.block import Block
from seqmine_spark.mining.census import Census
from seqmine_spark.mining.measure import UNITS, Measure
from seqmine_spark.options import Limits, Query, Scope, TimeScale
from seqmine_spark.options.query import ITEM_FILTERS

BYTES_PER_EVENT = 64
"""What a task needs for each event, in the block, the index and the search."""
_BYTES_PER_EVENT_WITH_UTILITY = 160


class Reach(NamedTuple):
    """The limits in ticks."""

    min_gap: int | None = None
    max_gap: int | None = None
    max_span: int | None = None
    max_step: int | None = None

    @staticmethod
    def of(limits: Limits, scale: TimeScale) -> "Reach":
        return Reach(
            scale.at_least("min_gap", limits.min_gap),
            scale.at_most("max_gap", limits.max_gap),
            scale.at_most("max_span", limits.max_span),
            limits.max_step,
        )

    @property
    def is_timed(self) -> bool:
        return (self.min_gap, self.max_gap, self.max_span) != (None, None, None)

    def prepare(self, block: Block) -> Block:
        """The block with just the times and positions that these limits read."""
        block = self.numbered(block)
        return block if self.is_timed else dataclasses.replace(block, first_times=None, last_times=None)

    def numbered(self, block: Block) -> Block:
        """Under max_step, dropped steps must still hold their positions."""
        if self.max_step is None or block.positions is not None:
            return block
        return dataclasses.replace(block, positions=np.arange(len(block.step_offsets) - 1, dtype=np.int32))


@dataclass(frozen=True)
class Problem:
    query: Query
    reach: Reach
    threshold: int
    items: pa.Array
    """The items that a pattern may hold, ascending."""
    roles: Array
    required: int
    utility: Measure | None = None

    @property
    def least_sequences(self) -> int:
        """The fewest sequences that can hold a wanted pattern."""
        return 1 if self.utility else max(self.threshold, 1)

    @property
    def capacity(self) -> int:
        """The most events that one task searches at a time."""
        return self.query.task_memory // (_BYTES_PER_EVENT_WITH_UTILITY if self.utility else BYTES_PER_EVENT)

    def describe(self, threshold: float) -> str:
        return f"min_utility={threshold / UNITS:.6g}" if self.utility else f"min_count={math.ceil(threshold)}"

    @staticmethod
    def of(
        query: Query, reach: Reach, threshold: int, census: Census, utility: Measure | None = None
    ) -> "Problem":
        filters = filter_items(query, census.items.type)
        items = census.at_least(1 if utility else threshold).items
        if "exclude" in filters:
            items = items.filter(pc.invert(pc.is_in(items, value_set=filters["exclude"])))
        items = items.take(pc.sort_indices(items))
        roles = np.zeros(len(items), np.uint32)
        for name, role in (("starts_with", STARTS), ("ends_with", ENDS), ("must_contain", REQUIRED)):
            if name in filters:
                roles[pc.is_in(items, value_set=filters[name]).to_numpy(False)] |= role
            elif role != REQUIRED:
                roles |= role
        return Problem(query, reach, threshold, items, roles, len(filters.get("must_contain", ())), utility)

    @staticmethod
    def counting(items: pa.Array, reach: Reach, task_memory: int | None = None) -> "Problem":
        """The problem in which every pattern over these items counts, for following a guide."""
        roles = np.full(len(items), STARTS | ENDS, np.uint32)
        return Problem(Query.of({"min_count": 1, "task_memory": task_memory}), reach, 1, items, roles, 0)

    def at(self, threshold: int) -> "Problem":
        return dataclasses.replace(self, threshold=threshold)

    def unfiltered(self) -> "Problem":
        """The same problem without the conditions that a longer pattern may still come to meet."""
        query, roles = dataclasses.replace(self.query, min_length=1), np.full_like(self.roles, STARTS | ENDS)
        utility = self.utility and self.utility._replace(is_bound=True)
        return dataclasses.replace(self, query=query, roles=roles, required=0, utility=utility)

    def restrict(self, block: Block) -> Block:
        """The block without the items, steps and sequences that no wanted pattern can match."""
        block = self.reach.prepare(block if self.utility else dataclasses.replace(block, utilities=None))
        if (self.roles == STARTS | ENDS).all() and not self.required:
            return block.over(self.items)
        first, past = block.sequence_offsets[:-1], block.sequence_offsets[1:]
        if self.query.starts_with:
            first = _first_step_with(block, self._items_with(STARTS))
        if self.query.ends_with:
            past = _past_last_step_with(block, self._items_with(ENDS))
        required = self._items_with(REQUIRED)
        for place in range(self.required):
            holds = _past_last_step_with(block, required.slice(place, 1)) > first
            past = np.where(holds, past, first)
        return block.over(self.items, first, past)

    def _items_with(self, role: int) -> pa.Array:
        return self.items.filter(pa.array(self.roles & role != 0))


def filter_items(scope: Scope, item_type: pa.DataType) -> dict[str, pa.Array]:
    """The items of each filter that was given, in the type of the data."""
    return {
        name: pc.unique(pa.concat_arrays([as_value(name, item, item_type) for item in items]))
        for name in ITEM_FILTERS
        if (items := getattr(scope, name))
    }


def watched_items(scope: Scope, item_type: pa.DataType) -> pa.Array:
    return pa.concat_arrays([pa.array([], item_type), *filter_items(scope, item_type).values()])


def warn_of_absent_items(scope: Scope, census: Census) -> None:
    for name, items in filter_items(scope, census.items.type).items():
        for item in items.filter(pc.invert(pc.is_in(items, value_set=census.items))).to_pylist():
            warn(f"{name} names {item!r}, which never occurs. Check its spelling.")


def as_value(name: str, item: Any, item_type: pa.DataType) -> pa.Array:
    """The value of an option, which may be text, as an array of one in the type of a column."""
    try:
        given = pa.array([item])
        if pa.types.is_timestamp(item_type) and isinstance(item, str):
            given = pa.array([datetime.fromisoformat(item)])
        return given.cast(item_type)
    except (ValueError, NotImplementedError, OverflowError):
        raise OptionError(
            f"{name} names {item!r}, but the column has type {item_type}. Give such a value."
        ) from None


def _steps_with(block: Block, items: pa.Array) -> Array:
    """The steps that hold one of the items, ascending, between two that lie outside every sequence."""
    wanted = pc.is_in(block.items, value_set=items).to_numpy(False)
    events = np.flatnonzero(wanted.take(block.codes)).astype(np.uint32)
    steps = np.searchsorted(block.step_offsets, events, "right") - 1
    return np.concatenate([[-1], steps, [len(block.step_offsets) - 1]])


def _first_step_with(block: Block, items: pa.Array) -> Array:
    steps = _steps_with(block, items)
    return steps[np.searchsorted(steps, block.sequence_offsets[:-1])].astype(np.uint32)


def _past_last_step_with(block: Block, items: pa.Array) -> Array:
    steps = _steps_with(block, items)
    return (steps[np.searchsorted(steps, block.sequence_offsets[1:]) - 1] + 1).astype(np.uint32)
