"""Numeric series as an event log of symbols: SAX, iSAX and deltas."""

from statistics import NormalDist
from typing import Any

from pyspark.sql import Column, DataFrame, Window, WindowSpec
from pyspark.sql import functions as F

from seqmine_spark.engine.columns import Columns
from seqmine_spark.engine.events import ITEM, find_ids
from seqmine_spark.engine.failures import own_errors
from seqmine_spark.engine.number_text import as_double
from seqmine_spark.engine.times import TIME, read_time
from seqmine_spark.errors import OptionError, warn
from seqmine_spark.options import EventOptions, SaxOptions
from seqmine_spark.options.base import refuse_unknown
from seqmine_spark.options.sax import LETTERS

SERIES_OPTIONS = ["id_col", "time_col", "time_format", "time_unit"]

_VALUE = "value"
_PARTS_OF_A_UNIT = 1e9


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
    points = read_time(
        columns.frame.select(*(column.alias(name) for name, column in selected.items())),
        time_type,
        series.time_col,
        time_format=series.time_format,
        time_unit=series.time_unit,
    )
    return _symbols(_complete(points.frame), list(ids), symbols).select(
        *(F.col(fixed).alias(name) for fixed, name in zip(ids, series.id_col, strict=True)),
        points.axis.restore(F.col(TIME)).alias(series.time_col),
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
    # The windows over points share this order, so that Spark sorts once.
    in_order = Window.partitionBy(*ids).orderBy(TIME, _VALUE)
    points = points.withColumn("segment", F.floor((F.row_number().over(in_order) - 1) / options.segment))
    if options.alphabet is not None:
        segments = _averaged(_normalised(points, in_order), ids)
        breakpoints = [NormalDist().inv_cdf(n / options.alphabet) for n in range(1, options.alphabet)]
    else:
        segments = _changes(_averaged(points, ids), ids)
        breakpoints = [float(cut) for cut in options.deltas or ()]
    levels = segments.withColumn(_VALUE, _rounded(F.col(_VALUE))).withColumn("level", _level(breakpoints))
    return levels.withColumn(ITEM, _named(F.col("level"), len(breakpoints), options.isax))


def _normalised(points: DataFrame, in_order: WindowSpec) -> DataFrame:
    whole = in_order.rowsBetween(Window.unboundedPreceding, Window.unboundedFollowing)
    value, least, width, mean, deviation = map(F.col, (_VALUE, "least", "width", "mean", "deviation"))
    points = points.withColumns({"least": F.min(value).over(whole), "most": F.max(value).over(whole)})
    # From 0 to 1, a constant series is exactly 0, an offset costs no precision, and no square overflows.
    points = points.withColumn("width", F.col("most") - least)
    points = points.withColumn("scaled", F.when(width > 0, (value - least) / width).otherwise(0.0))
    points = points.withColumns(
        {"mean": F.avg("scaled").over(whole), "deviation": F.stddev_pop("scaled").over(whole)}
    )
    return points.withColumn(
        _VALUE, F.when(deviation > 0, (F.col("scaled") - mean) / deviation).otherwise(0.0)
    )


def _averaged(points: DataFrame, ids: list[str]) -> DataFrame:
    return points.groupBy(*ids, "segment").agg(F.min(TIME).alias(TIME), F.avg(_VALUE).alias(_VALUE))


def _rounded(value: Column) -> Column:
    """Sums differ in their last bits with the order of adding, which must not cross a breakpoint."""
    return F.when(
        F.abs(value) < 2**53 / _PARTS_OF_A_UNIT, F.rint(value * _PARTS_OF_A_UNIT) / _PARTS_OF_A_UNIT
    ).otherwise(value)


def _level(breakpoints: list[float]) -> Column:
    level = F.when(F.col(_VALUE) < breakpoints[0], 0)
    for number, cut in enumerate(breakpoints[1:], start=1):
        level = level.when(F.col(_VALUE) < cut, number)
    return level.otherwise(len(breakpoints))


def _changes(segments: DataFrame, ids: list[str]) -> DataFrame:
    before = F.lag(_VALUE).over(Window.partitionBy(*ids).orderBy("segment"))
    return segments.withColumn(_VALUE, F.col(_VALUE) - before).where(F.col("segment") > 0)


def _named(level: Column, highest: int, isax: bool) -> Column:
    if not isax:
        return F.lit(LETTERS).substr(level + 1, F.lit(1))
    width = highest.bit_length()
    bits = F.lpad(F.bin(level), width, "0")
    return F.explode(F.array(*(bits.substr(1, size) for size in range(1, width + 1))))
