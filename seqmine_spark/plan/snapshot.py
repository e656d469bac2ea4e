"""One reading of the input, as shards, on which every later pass runs."""

import math
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pyarrow as pa

from seqmine_spark.errors import InputError, warn
from seqmine_spark.executors.interface import Distributed, Executor
from seqmine_spark.ingest import scattering
from seqmine_spark.ingest.log import EventLog
from seqmine_spark.ingest.look_alikes import warn_of_look_alikes
from seqmine_spark.ingest.shards import SESSION, Facts, Shard, assemble
from seqmine_spark.ingest.stepping import Stepping
from seqmine_spark.ingest.time_ranges import in_ranges
from seqmine_spark.ingest.timing.ticks import TimeAxis
from seqmine_spark.model.block import Block
from seqmine_spark.model.item_counts import ItemCounts
from seqmine_spark.options import Limits, Query
from seqmine_spark.plan.halos import as_windows, too_long
from seqmine_spark.plan.item_counting import count_parts, count_whole, sum_parts
from seqmine_spark.search.constraints import Constraints
from seqmine_spark.search.filters import typed_barriers
from seqmine_spark.stages import log, stage

_SHARDS_FOR_A_COUNTER = 16
COUNTS = -1
_CHANGED = (
    "Spark lost part of the snapshot, and the input no longer gives the same rows. "
    "Run again, with checkpoint_dir if the input changes or is not deterministic."
)


@dataclass(frozen=True)
class Summary:
    sequences: int
    events: int
    """One for each item of a row that was kept, before equal events are merged."""
    items: int
    left_out: dict[str, int]
    """Events by cause: null id, null time or null item."""


class Snapshot:
    def __init__(
        self,
        shards: Distributed[Shard],
        size: int,
        axis: TimeAxis,
        item_type: pa.DataType,
        ids: list[pa.Field],
        has_hierarchy: bool = False,
        is_cut: bool = False,
    ) -> None:
        """With `is_cut`, the shards are consecutive parts of one sequence."""
        self.has_hierarchy, self.is_cut = has_hierarchy, is_cut
        self._windows: dict[tuple[int | None, int | None], Snapshot] = {}
        self.executor, self.size = shards.executor, size
        self.axis, self.scale, self.item_type, self.id_fields = axis, axis.scale, item_type, ids
        self._read, self._distinct = shards, 0
        self._facts: list[Facts] | None = None

    @staticmethod
    def of(events: EventLog, stepping: Stepping) -> "Snapshot":
        (tables, count), layout = events.take(), events.layout
        marks_ends = layout.marks_ends
        if layout.is_stream:
            shards, size, is_cut = in_ranges(tables, count, stepping, marks_ends)
        else:
            size, is_cut = tables.executor.shards_for(count), False
            piles = scattering.piled(tables, size, scattering.MAX_EVENTS_OF_AN_ID)
            shards = piles.map(lambda pile: assemble(pile, stepping, marks_ends))
        shards = shards if tables.executor.shares_memory else shards.map(_fingerprinted)
        ids = [*events.id_fields, *[pa.field(SESSION, pa.int32())] * (stepping.session_gap is not None)]
        return Snapshot(shards, size, events.axis, layout.item_type, ids, bool(layout.parents), is_cut)

    @staticmethod
    def of_block(block: Block, axis: TimeAxis, executor: Executor, has_hierarchy: bool = False) -> "Snapshot":
        """Sequences that have no ids."""
        shard = Shard(Facts(0, len(block), len(block.codes), Counter()), block, pa.table({}))
        snapshot = Snapshot(executor.spread([shard]), 1, axis, block.items.type, [], has_hierarchy)
        snapshot._facts = [shard.facts]
        return snapshot

    @cached_property
    def _kept(self) -> Distributed[Any]:
        """The shards under their numbers and, if there are several, their item counts under `COUNTS`."""
        counters = self._counters if self.size > 1 else 0
        values = self._read.flat_map(lambda shard: [shard, *count_parts(shard, counters)])
        del self._read  # and with it the events
        return values.keep(lambda value: value.facts.number if isinstance(value, Shard) else COUNTS)

    @property
    def _counters(self) -> int:
        return math.ceil(self.size / _SHARDS_FOR_A_COUNTER)

    @property
    def shards(self) -> Distributed[Shard]:
        """Each has whole sequences."""
        if self.is_cut:
            raise too_long(
                "This question needs it whole. Build the database with session_gap, id_col or fewer rows."
            )
        return self.parts

    def windows(self, limits: Limits) -> "Snapshot":
        """Of a cut stream: overlapping sequences, so that every match lies within one. The last are kept."""
        reach = (constraints := self.constraints(limits)).max_span, constraints.max_gap
        if reach not in self._windows:
            shards = as_windows(self.parts, self.size, *reach)
            kinds = self.axis, self.item_type, self.id_fields, self.has_hierarchy
            self._windows = {reach: _Windows(shards, self.size, *kinds)}
        return self._windows[reach]

    @property
    def parts(self) -> Distributed[Shard]:
        """Spark rebuilds a lost shard from the input. If that has changed since, the task fails."""
        known = {facts.number: facts.fingerprint for facts in self.facts}
        return self._kept.only(0, self.size - 1).map(lambda shard: _unchanged(shard, known))

    @property
    def sample(self) -> Distributed[Shard]:
        """One shard. Ids are hashed to shards, so this is a random sample."""
        return self.shards.only(largest(self.facts).number)

    @property
    def facts(self) -> list[Facts]:
        if self._facts is None:
            self.item_counts(Query.of({"min_support": 1}))
        return self._facts or []

    @property
    def sequences(self) -> int:
        return sum(facts.sequences for facts in self.facts)

    @property
    def summary(self) -> Summary:
        left_out = sum((facts.left_out for facts in self.facts), Counter[str]())
        events = sum(facts.events for facts in self.facts)
        return Summary(self.sequences, events, self._distinct, dict(left_out))

    def constraints(self, limits: Limits) -> Constraints:
        barriers = tuple(typed_barriers(limits, self.item_type).to_pylist())
        return Constraints.of(limits, self.scale)._replace(
            has_hierarchy=self.has_hierarchy, not_between=barriers
        )

    def item_counts(self, query: Query) -> ItemCounts:
        """The items that reach the query's threshold or that its filters name."""
        is_first = self._facts is None
        with stage("read" if is_first else "count"):
            if self.size == 1:
                shards = self._kept if is_first else self.shards
                counts = shards.map(lambda shard: count_whole(shard, query)).collect()
            else:
                parts = self._kept.only(COUNTS)
                if self._counters == 1:
                    sums = parts.gather(lambda all_: sum_parts((part for _, part in all_), query))
                else:
                    sums = parts.group(self._counters, lambda _, parts: sum_parts(parts, query))
                counts = sums.collect()
        if is_first:
            self._facts = sorted(facts for count in counts for facts in count.facts)
            self._distinct = sum(count.distinct for count in counts)
            self._tell()
        elif sorted(facts for count in counts for facts in count.facts) != self._facts:
            raise InputError(_CHANGED)
        parts_counted = [count.item_counts for count in counts] or [
            ItemCounts.of(Block.empty(self.item_type))
        ]
        return ItemCounts(self.sequences, ItemCounts.total(parts_counted).counts)

    def _tell(self) -> None:
        summary = self.summary
        log.info(
            f"{summary.sequences:,} sequences, {summary.events:,} events, {summary.items:,} distinct items"
        )
        if summary.left_out:
            causes = ", ".join(f"{count:,} with a {cause}" for cause, count in summary.left_out.items())
            warn(f"Events were left out: {causes}.")
        warn_of_look_alikes(name for facts in self.facts for name in facts.suspects)


class _Windows(Snapshot):
    def _tell(self) -> None:
        log.info(f"The stream is searched in {self.size:,} windows")


def largest(facts: list[Facts]) -> Facts:
    return max(facts, key=lambda shard: (shard.sequences, shard.events))


def _fingerprinted(shard: Shard) -> Shard:
    return replace(shard, facts=shard.facts._replace(fingerprint=shard.fingerprint()))


def _unchanged(shard: Shard, fingerprints: dict[int, int]) -> Shard:
    if fingerprints.get(shard.facts.number) != shard.facts.fingerprint:
        raise InputError(_CHANGED)
    return shard
