"""From a command's options to its database."""

import dataclasses

from pyspark.sql import SparkSession

import seqmine_spark as sm
from seqmine_spark.analysis.sax import SERIES_OPTIONS
from seqmine_spark.cli.options import Checked
from seqmine_spark.cli.series import SeriesFlags, sax_options
from seqmine_spark.errors import OptionError
from seqmine_spark.io.options import InputOptions
from seqmine_spark.io.spark.reading import Rows, read_rows
from seqmine_spark.options import EventOptions, Options, SequenceOptions
from seqmine_spark.options.sax import SaxOptions


def open_database(spark: SparkSession, checked: Checked) -> "sm.SequenceDatabase":
    source = checked[InputOptions]
    if SequenceOptions in checked:
        sequences = checked[SequenceOptions]
        return sm.from_sequences(read_rows(spark, source, _columns(sequences)).frame, **sequences.given())
    if SeriesFlags in checked:
        return _from_series(spark, source, checked[EventOptions], sax_options(checked[SeriesFlags]))
    rows = read_rows(spark, source, _columns(checked[EventOptions]))
    return sm.from_events(rows.frame, **_with_unit(checked[EventOptions], rows).given())


def _from_series(
    spark: SparkSession, source: InputOptions, events: EventOptions, symbols: SaxOptions
) -> "sm.SequenceDatabase":
    rows = read_rows(spark, source, [*events.id_col, *events.time_col, symbols.value_col])
    events = _with_unit(events, rows)
    series = {name: getattr(events, name) for name in SERIES_OPTIONS}
    frame = sm.sax(rows.frame, **series, **symbols.given())
    return sm.from_events(
        frame, **dataclasses.replace(events, time_col=events.time_col[:1], time_format=None).given()
    )  # sax has read the text


def _with_unit(events: EventOptions, rows: Rows) -> EventOptions:
    if len(events.time_col) > 1 or events.time_col[0].lower() not in map(str.lower, rows.nanosecond_columns):
        return events
    if events.time_format or events.time_unit not in (None, "ns"):
        raise OptionError(f"{events.time_col[0]} holds timestamps. Leave time_format and time_unit out.")
    return dataclasses.replace(events, time_unit="ns")


def _columns(options: Options) -> list[str]:
    named = [value for name, value in vars(options).items() if name.endswith("_col") and value]
    return [column for value in named for column in ([value] if isinstance(value, str) else value)]
