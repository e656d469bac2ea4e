"""From a frame or a path to a database, or to a log of symbols."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from seqmine_spark.analysis.sax import check_names, symbols
from seqmine_spark.contents import Contents
from seqmine_spark.database import SequenceDatabase
from seqmine_spark.ingest.log import EventLog
from seqmine_spark.io.frames import opened
from seqmine_spark.io.options import PathOptions
from seqmine_spark.options import EventOptions, SaxOptions, SequenceOptions
from seqmine_spark.options.signatures import (
    Frame,
    Names,
    Number,
    PathLike,
    Session,
    Settings,
    Span,
    TimeUnit,
    takes,
)


@takes(EventOptions, PathOptions)
def from_events(
    data: Frame | PathLike,
    *,
    id_col: Names = "sequence_id",
    time_col: Names = "time",
    item_col: Names = "item",
    single_stream: bool = False,
    time_format: str | None = None,
    time_unit: TimeUnit | None = None,
    hierarchy_col: Names | None = None,
    tie_col: Names | None = None,
    utility_col: str | None = None,
    separator: str | None = None,
    session_gap: Span | None = None,
    time_bucket: Span | None = None,
    collapse_repeats: bool = False,
    mark_ends: bool = False,
    label_col: str | None = None,
    checkpoint_dir: PathLike | None = None,
    input_format: str | None = None,
    read_option: Settings | None = None,
    derive: Settings | None = None,
    where: str | None = None,
    time_zone: str | None = None,
    spark: Session = None,
) -> SequenceDatabase:
    """Sequences from a log with one row for each event.

    A Spark DataFrame is mined on Spark. A pandas or Polars frame, a pyarrow Table or any Arrow stream is
    mined in this process, and so is a path, unless `spark` gives a session to read and mine it.
    """
    typed = locals()
    return _database(data, EventOptions.among(typed), typed)


@takes(SequenceOptions, PathOptions)
def from_sequences(
    data: Frame | PathLike,
    *,
    sequence_col: str = "sequence",
    id_col: Names | None = None,
    separator: str | None = None,
    session_gap: Span | None = None,
    time_bucket: Span | None = None,
    collapse_repeats: bool = False,
    mark_ends: bool = False,
    label_col: str | None = None,
    checkpoint_dir: PathLike | None = None,
    input_format: str | None = None,
    read_option: Settings | None = None,
    derive: Settings | None = None,
    where: str | None = None,
    time_zone: str | None = None,
    spark: Session = None,
) -> SequenceDatabase:
    """Sequences from a column of `array<array<T>>`, of `array<T>` with one item a step, or of text.

    Text is split at `separator`, and without one holds lists as JSON or Python write them.
    Time is the position. `data` and `spark` are as for `from_events`.
    """
    typed = locals()
    return _database(data, SequenceOptions.among(typed), typed)


@takes(EventOptions, SaxOptions, PathOptions)
def sax(
    data: Frame | PathLike,
    *,
    id_col: Names = "sequence_id",
    time_col: Names = "time",
    time_format: str | None = None,
    time_unit: TimeUnit | None = None,
    value_col: str = "value",
    segment: int = 1,
    alphabet: int | None = None,
    isax: bool = False,
    deltas: Number | list[Number] | None = None,
    input_format: str | None = None,
    read_option: Settings | None = None,
    derive: Settings | None = None,
    where: str | None = None,
    time_zone: str | None = None,
    spark: Session = None,
) -> Frame:
    """Numeric series as an event log of the id columns, the time column and `item`, for `from_events`.

    Each series is z-normalised, and every `segment` points give one symbol of the `alphabet`, at the time of
    the first. With `deltas`, the symbol is for the change in raw value from the segment before. `data` and
    `spark` are as for `from_events`.
    """
    typed = locals()
    series, cuts = EventOptions.among(typed), SaxOptions.among(typed)
    check_names(series)
    columns = [*series.id_col, *series.time_col, cuts.value_col]
    with opened(data, columns, PathOptions.among(typed), spark) as rows:
        return rows.present(symbols(rows.source, series, cuts))


def _database(
    data: Any, options: EventOptions | SequenceOptions, typed: Mapping[str, Any]
) -> SequenceDatabase:
    spark = typed["spark"]
    with opened(data, options.columns, PathOptions.among(typed), spark, options.checkpoint_dir) as rows:
        database = SequenceDatabase(Contents(EventLog.of(rows.source, options), options), rows.present)
        if rows.is_fleeting:
            _ = database.summary
        return database
