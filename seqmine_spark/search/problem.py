"""A query translated for one database: items as codes, durations as ticks, the threshold as a count."""

import dataclasses
import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from seqmine_spark.kernels.runtime.jit import Array
from seqmine_spark.kernels.search.state import ENDS, REQUIRED, STARTS
from seqmine_spark.model.block import Block
from seqmine_spark.model.hierarchy import Hierarchy
from seqmine_spark.model.item_counts import ItemCounts
from seqmine_spark.options import Query
from seqmine_spark.search.constraints import Constraints
from seqmine_spark.search.filters import filter_items, first_step_with, past_last_step_with
from seqmine_spark.search.measure import UNITS, Measure

BYTES_PER_EVENT = 64
"""What a task needs for each event, in the block, the index and the search."""
_BYTES_PER_EVENT_WITH_UTILITY = 160


@dataclass(frozen=True)
class Problem:
    query: Query
    constraints: Constraints
    threshold: int
    items: pa.Array
    """The items that a pattern may hold, ascending."""
    roles: Array
    required: int
    utility: Measure | None = None

    @property
    def least_sequences(self) -> int:
        """The fewest sequences that can hold a wanted pattern."""
        return 1 if self.utility or self.constraints.support_counts_events else max(self.threshold, 1)

    @property
    def capacity(self) -> int:
        """The most events that one task searches at a time."""
        return self.query.task_memory // (_BYTES_PER_EVENT_WITH_UTILITY if self.utility else BYTES_PER_EVENT)

    @cached_property
    def hierarchy(self) -> Hierarchy:
        return Hierarchy.of(self.items, self.constraints.has_hierarchy)

    def describe(self, threshold: float) -> str:
        return f"min_utility={threshold / UNITS:.6g}" if self.utility else f"min_count={math.ceil(threshold)}"

    @staticmethod
    def of(
        query: Query,
        constraints: Constraints,
        threshold: int,
        item_counts: ItemCounts,
        utility: Measure | None = None,
    ) -> "Problem":
        filters = filter_items(query, item_counts.items.type)
        items = item_counts.at_least(
            1 if utility else threshold, by_events=constraints.support_counts_events
        ).items
        if "exclude" in filters:
            items = items.filter(pc.invert(pc.is_in(items, value_set=filters["exclude"])))
        items = items.take(pc.sort_indices(items))
        roles = np.zeros(len(items), np.uint32)
        for name, role in (("starts_with", STARTS), ("ends_with", ENDS), ("must_contain", REQUIRED)):
            if name in filters:
                roles[pc.is_in(items, value_set=filters[name]).to_numpy(False)] |= role
            elif role != REQUIRED:
                roles |= role
        return Problem(
            query, constraints, threshold, items, roles, len(filters.get("must_contain", ())), utility
        )

    @staticmethod
    def counting(items: pa.Array, constraints: Constraints, task_memory: int | None = None) -> "Problem":
        """The problem in which every pattern over these items counts, for following a trie."""
        roles = np.full(len(items), STARTS | ENDS, np.uint32)
        constraints = constraints._replace(has_hierarchy=False)
        return Problem(
            Query.of({"min_count": 1, "task_memory": task_memory}), constraints, 1, items, roles, 0
        )

    def at(self, threshold: int) -> "Problem":
        return dataclasses.replace(self, threshold=threshold)

    def unfiltered(self) -> "Problem":
        """The same problem without the conditions that a longer pattern may still come to meet."""
        query, roles = dataclasses.replace(self.query, min_length=1), np.full_like(self.roles, STARTS | ENDS)
        utility = self.utility and self.utility._replace(is_bound=True)
        return dataclasses.replace(self, query=query, roles=roles, required=0, utility=utility)

    def restrict(self, block: Block) -> Block:
        """The block without the items, steps and sequences that no wanted pattern can match."""
        block = self.constraints.prepare(
            block if self.utility else dataclasses.replace(block, utilities=None)
        )
        if (self.roles == STARTS | ENDS).all() and not self.required:
            return block.over(self.items)
        first, past = block.sequence_offsets[:-1], block.sequence_offsets[1:]
        if self.query.starts_with:
            first = first_step_with(block, self._items_with(STARTS))
        if self.query.ends_with:
            past = past_last_step_with(block, self._items_with(ENDS))
        required = self._items_with(REQUIRED)
        for place in range(self.required):
            holds = past_last_step_with(block, required.slice(place, 1)) > first
            past = np.where(holds, past, first)
        return block.over(self.items, first, past)

    def _items_with(self, role: int) -> pa.Array:
        return self.items.filter(pa.array(self.roles & role != 0))
