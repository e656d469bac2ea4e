"""An event log: a source's rows as events whose times are ticks. The source is evaluated once."""

from collections import Counter
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from seqmine_spark.executors.interface import Distributed
from seqmine_spark.executors.source import ROW_BITS, Source
from seqmine_spark.ingest.columns import Columns
from seqmine_spark.ingest.layout import ID, ROW, Layout
from seqmine_spark.ingest.ticks import TimeAxis
from seqmine_spark.ingest.time_text import Examples
from seqmine_spark.ingest.times import TIME, Settling
from seqmine_spark.options import EventOptions, SequenceOptions
from seqmine_spark.stages import stage


class _Survey(NamedTuple):
    """What one table of events tells of the whole."""

    events: int
    examples: Examples
    rows: Counter[int]
    """Of each partition, where rows are numbered."""


class _Pass(NamedTuple):
    tables: Distributed[pa.Table]
    events: int
    axis: TimeAxis
    rows: int = 0


class EventLog:
    def __init__(self, source: Source, columns: Columns, layout: Layout, fractions: bool = False) -> None:
        """With `fractions`, positions that serve as times get millionths."""
        self.source, self.layout, self._paths = source, layout, columns.paths
        self._positions = TimeAxis.of(
            layout.items[0].name if layout.items else "", pa.int32(), None, fractions
        )
        self.id_fields = [pa.field(each.name, each.type) for each in layout.ids] or [
            pa.field("sequence_id", pa.int64())
        ]

    @staticmethod
    def of(source: Source, options: EventOptions | SequenceOptions) -> "EventLog":
        columns = Columns(source.schema)
        if isinstance(options, EventOptions):
            return EventLog(source, columns, Layout.of_events(columns, options, source.time_zone))
        return EventLog(source, columns, Layout.of_sequences(columns, options), options.splits_whole_numbers)

    @cached_property
    def axis(self) -> TimeAxis:
        """Reads the source if the times are text."""
        time = self.layout.time
        return self._pass.axis if time and time.text else self._settled({})[0]

    @property
    def rows(self) -> int:
        """Of whole sequences without ids, the empty ones too. Ask before `take`."""
        return self._pass.rows

    def take(self) -> tuple[Distributed[pa.Table], int]:
        """The events, and about how many they are. They are held only by the one who takes them."""
        _ = self.axis
        tables, events, *_ = self._pass
        del self._pass
        return tables, events

    @cached_property
    def _pass(self) -> _Pass:
        layout = self.layout
        tables, rows = self.source.read(self._paths, numbered=layout.time is None)
        has_baskets = any(pa.types.is_list(each.type) for each in layout.items)
        if rows is not None and layout.time and not layout.time.text and not has_baskets:
            events = rows * max(1, len(layout.items))
            return _Pass(tables.map(lambda table: layout.events(table)[0]), events, self.axis)
        with stage("survey"):
            surveyed = tables.map(lambda table: _surveyed(layout, table)).keep()
            surveys = surveyed.map(lambda pair: pair[1]).collect()
        axis, settle = self._settled(
            {kind: text for each in surveys[::-1] for kind, text in each.examples.items()}
        )
        settled = surveyed.map(lambda pair: settle(pair[0]))
        partitions = sum((each.rows for each in surveys), Counter[int]())
        settled = settled if layout.ids else settled.map(_numbering(partitions))
        return _Pass(settled, sum(each.events for each in surveys), axis, partitions.total())

    def _settled(self, seen: Examples) -> tuple[TimeAxis, Settling]:
        if self.layout.time:
            return self.layout.time.settled(seen)
        axis = self._positions
        return axis, lambda table: table.drop_columns(TIME).append_column(TIME, axis.ticks(table[TIME]))


def _surveyed(layout: Layout, table: pa.Table) -> tuple[pa.Table, _Survey]:
    events, examples = layout.events(table)
    partitions = () if layout.ids else np.unique(table[-1].to_numpy() >> ROW_BITS, return_counts=True)
    rows = Counter(dict(zip(*(each.tolist() for each in partitions), strict=True)))
    return events, _Survey(len(events), examples, rows)


def _numbering(rows: Counter[int]) -> Callable[[pa.Table], pa.Table]:
    """Whole sequences without ids count from 0, however they were partitioned."""
    starts = np.cumsum([0, *(rows[partition] for partition in range(max(rows, default=0)))])

    def numbered(table: pa.Table) -> pa.Table:
        partitions, places = np.divmod(table[ROW].to_numpy(), 1 << ROW_BITS)
        return table.drop_columns(ROW).append_column(f"{ID}0", pa.array(starts[partitions] + places))

    return numbered
