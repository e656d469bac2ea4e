"""An Arrow table as the events that the ingest makes of it."""

import pyarrow as pa

from seqmine_spark.executors.source import TableSource
from seqmine_spark.ingest.columns import Columns
from seqmine_spark.ingest.layout import Layout
from seqmine_spark.options import EventOptions


def read(table, zone=None, **options):
    """The events, and the axis of their times."""
    columns, source = Columns(table.schema), TableSource(table)
    source.time_zone = zone
    layout = Layout.of_events(columns, EventOptions(**options), source)
    events, examples = layout.events(table.select([path[0] for path in columns.paths]))
    axis, settle = layout.time.settled(examples)
    return settle(events), axis


def log_of(**columns):
    """Columns that are not given hold 1."""
    ones = [1] * len(next(iter(columns.values())))
    return pa.table({"sequence_id": ones, "time": ones, "item": ones} | columns)
