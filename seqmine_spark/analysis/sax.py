"""Numeric series as an event log of symbols: SAX, iSAX and deltas."""

from statistics import NormalDist
from typing import Any

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from seqmine_spark.engine.columns import Columns, as_double
from seqmine_spark.engine.events import ITEM, find_ids
from seqmine_spark.engine.failures import own_errors
from seqmine_spark.engine.times import TIME, read_time
from seqmine_spark.errors import OptionError, warn
from seqmine_spark.options import EventOptions, SaxOptions
from seqmine_spark.options.base import refuse_unknown
from seqmine_spark.options.sax import LETTERS

SERIES_OPTIONS = ["id_col", "time_col", "time_format", "time_unit"]

_VALUE = "value"
# Sums differ in their last bits with the order of adding. That must not move a value across a breakpoint.
_DECIMALS = 9


def sax(df: DataFrame, **options: Any) -> DataFrame:
    """An event log of the id columns, the time column and `item`, for `from_events`.

    Each series is z-normalised, and every `segment` points give one symbol of the `alphabet`, at the
    time of the first. With `deltas`, the symbol is for the change in raw value from the segment before.

    - A value on a breakpoint takes the higher symbol.
    - A constant series has the value 0 throughout: the middle symbol, or the higher of the middle two.
    - A short last segment is the mean of the points it has.
    - A row without an id, a time or a finite value is left out before all else, with a warning.
    - Points at one time are taken in ascending order of value.
    """
    refuse_unknown(options, SERIES_OPTIONS + SaxOptions.names())
    series, symbols = EventOptions.among(options), SaxOptions.among(options)
    if ITEM in (name.casefold() for name in (*series.id_col, series.time_col)):
        raise OptionError(f"sax adds a column named {ITEM}. Rename your column of that name.")

    columns = Columns(df)
    ids, _ = find_ids(columns, series.id_col)
    time, time_type = columns.find("time_col", series.time_col)
    selected = ids | {TIME: time, _VALUE: as_double(columns, "value_col", symbols.value_col)}
    points, axis = read_time(
        columns.frame.select(*(column.alias(name) for name, column in selected.items())),
        time_type,
        series.time_col,
        time_format=series.time_format,
        time_unit=series.time_unit,
    )
    return _symbols(_complete(points), list(ids), symbols).select(
        *(F.col(fixed).alias(name) for fixed, name in zip(ids, series.id_col, strict=True)),
        axis.restore(F.col(TIME)).alias(series.time_col),
        ITEM,
    )


def _complete(points: DataFrame) -> DataFrame:
    points = points.withColumn(_VALUE, F.when(F.abs(_VALUE) < float("inf"), F.col(_VALUE)))
    lacks_something = F.greatest(*(F.isnull(name) for name in points.columns))
    with own_errors():
        left_out = points.where(lacks_something).count()
    if left_out:
        message = f"sax left out {left_out:,} rows without an id, a time or a finite value."
        warn(message)
    return points.where(~lacks_something)


def _symbols(points: DataFrame, ids: list[str], options: SaxOptions) -> DataFrame:
    if options.alphabet is not None:
        segments = _averaged(_normalised(points, ids), ids, options.segment)
        breakpoints = [NormalDist().inv_cdf(n / options.alphabet) for n in range(1, options.alphabet)]
    else:
        segments = _changes(_averaged(points, ids, options.segment), ids)
        breakpoints = [float(cut) for cut in options.deltas or ()]
    level = F.size(F.filter(F.lit(breakpoints), lambda cut: cut <= F.col(_VALUE)))
    segments = segments.withColumn(_VALUE, F.bround(_VALUE, _DECIMALS)).withColumn("level", level)
    return segments.withColumn(ITEM, _named(F.col("level"), len(breakpoints), options.isax))


def _normalised(points: DataFrame, ids: list[str]) -> DataFrame:
    whole = Window.partitionBy(*ids).rowsBetween(Window.unboundedPreceding, Window.unboundedFollowing)
    # Measured from its least value, a constant series is exactly 0, and a large offset costs no precision.
    points = points.withColumn(_VALUE, F.col(_VALUE) - F.min(_VALUE).over(whole))
    mean, deviation = F.avg(_VALUE).over(whole), F.stddev_pop(_VALUE).over(whole)
    return points.withColumn(_VALUE, F.when(deviation > 0, (F.col(_VALUE) - mean) / deviation).otherwise(0.0))


def _averaged(points: DataFrame, ids: list[str], segment: int) -> DataFrame:
    position = F.row_number().over(Window.partitionBy(*ids).orderBy(TIME, _VALUE)) - 1
    return (
        points.withColumn("segment", F.floor(position / segment))
        .groupBy(*ids, "segment")
        .agg(F.min(TIME).alias(TIME), F.avg(_VALUE).alias(_VALUE))
    )


def _changes(segments: DataFrame, ids: list[str]) -> DataFrame:
    before = F.lag(_VALUE).over(Window.partitionBy(*ids).orderBy("segment"))
    return segments.withColumn(_VALUE, F.col(_VALUE) - before).where(F.col("segment") > 0)


def _named(level: Column, highest: int, isax: bool) -> Column:
    if not isax:
        return F.lit(LETTERS).substr(level + 1, F.lit(1))
    width = highest.bit_length()
    bits = F.lpad(F.bin(level), width, "0")
    return F.explode(F.array(*(bits.substr(1, size) for size in range(1, width + 1))))
