"""The user's time column as whole ticks, and back."""

from dataclasses import dataclass
from decimal import Decimal

import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from seqmine_spark.engine.columns import or_refuse, without_nan, wrong_type
from seqmine_spark.engine.number_text import NUMBER_TEXT, WHOLE_NUMBER_TEXT, number_text, trimmed
from seqmine_spark.engine.parcels import Parcels, tables_of
from seqmine_spark.engine.storage import Storage
from seqmine_spark.engine.text_survey import Dates, survey
from seqmine_spark.engine.time_format import checked_count, formatted_ticks, is_zoned
from seqmine_spark.errors import OptionError
from seqmine_spark.options import TimeScale
from seqmine_spark.options.time_scale import FRACTIONS, MICROSECONDS, MILLION, WHOLE_NUMBERS
from seqmine_spark.options.values import Duration

TIME = "time"

_DAY = 86_400 * MILLION
_NANOSECONDS = TimeScale(1000 * MILLION, is_clock=True)
_EPOCH_UNITS = {
    "s": (MICROSECONDS, MILLION),
    "ms": (MICROSECONDS, 1000),
    "us": (MICROSECONDS, 1),
    "ns": (_NANOSECONDS, 1),
}
_MOST_TICKS = 9.2e18  # just inside a long
_OUT_OF_RANGE = "which is out of range for a time. Check time_unit, or count time from a later start."
_ZONELESS_EPOCH = "TIMESTAMP_NTZ '1970-01-01 00:00:00'"


@dataclass(frozen=True)
class TimeAxis:
    """What ticks mean."""

    scale: TimeScale
    type: T.DataType  # of a restored time
    ticks_per_value: int = 1  # where that type is a number

    def restore(self, ticks: Column) -> Column:
        match self.type:
            case T.TimestampType():
                return F.timestamp_micros(ticks)
            case T.TimestampNTZType():
                return F.expr(_ZONELESS_EPOCH) + F.expr("INTERVAL '0.000001' SECOND") * ticks
            case T.DateType():
                return _date(ticks)
        return (ticks.cast("decimal(19,0)") / F.lit(Decimal(self.ticks_per_value))).cast(self.type)

    def bucket(self, ticks: Column, width: Duration | str, name: str) -> Column:
        """Ticks rounded down by time_bucket."""
        if isinstance(width, str):
            return self._calendar_bucket(ticks, width)
        step = self.scale.ticks("time_bucket", width)
        if not 1 <= step < _MOST_TICKS:
            raise OptionError(
                f"time_bucket is {width}, which is out of range. Give one that suits the times."
            )
        floor = F.when(ticks >= int(step) - 2**63, ticks - F.pmod(ticks, F.lit(int(step))))
        return or_refuse(floor, ticks, name, _OUT_OF_RANGE)

    def _calendar_bucket(self, ticks: Column, unit: str) -> Column:
        if not self.scale.is_clock:
            raise OptionError(
                f"time_bucket is {unit}, but time here is a plain number. "
                "Give a number, or set time_unit if the numbers count from 1970."
            )
        if isinstance(self.type, T.TimestampNTZType | T.DateType):
            day = _date(ticks)
            return F.unix_date(day if unit == "day" else F.trunc(day, unit)).cast("long") * _DAY
        per_microsecond = self.scale.ticks_per_unit // MILLION
        instant = F.timestamp_micros(_floor_divide(ticks, per_microsecond))
        return F.unix_micros(F.date_trunc(unit, instant)) * per_microsecond


@dataclass(frozen=True)
class Timed:
    """Rows with TIME in ticks. Run jobs inside `own_errors`: a time that cannot be read fails them."""

    source: DataFrame
    axis: TimeAxis
    count: int | None = None
    """The number of rows, if a pass over them was needed anyway."""
    dates: Dates | None = None
    """If given, TIME is still text in `source`: a task reads it many times faster than Spark."""

    def tables(self, storage: Storage | None = None) -> Parcels[pa.Table]:
        tables, dates, at = tables_of(self.source, storage), self.dates, self.source.columns.index(TIME)
        if dates is None:
            return tables
        return tables.map(lambda table: table.set_column(at, TIME, dates.ticks(table[at].combine_chunks())))

    @property
    def frame(self) -> DataFrame:
        if self.dates is None:
            return self.source
        schema = self.source.withColumn(TIME, F.lit(None).cast("long")).schema
        return self.tables().to_rows(pa.Table.to_batches, schema)


def read_time(
    frame: DataFrame,
    kind: T.DataType,
    name: str,
    *,
    time_format: str | None = None,
    time_unit: str | None = None,
    fractions: bool = False,
) -> Timed:
    """Read the TIME column, of this kind. With `fractions`, whole numbers get millionths."""
    time = F.col(TIME)
    if time_format and isinstance(kind, T.StringType | T.IntegralType):
        return _read_formatted(frame, name, time_format)
    if isinstance(kind, T.StringType):
        return _read_text(frame, name, time_unit, fractions)
    misfit = "time_format" if isinstance(kind, T.NumericType) else "time_unit"
    if {"time_format": time_format, "time_unit": time_unit}[misfit]:
        raise OptionError(
            f"{misfit} does not apply to column {name!r}, a {kind.simpleString()}. Leave it out."
        )
    axis = TimeAxis(MICROSECONDS, kind)
    match kind:
        case T.TimestampType():
            ticks = F.unix_micros(time)
        case T.TimestampNTZType():
            # A cast to timestamp would pass through the session's zone.
            ticks = ((time - F.expr(_ZONELESS_EPOCH)).cast("decimal(19,6)") * MILLION).cast("long")
        case T.DateType():
            ticks = or_refuse(_whole_ticks(F.unix_date(time), _DAY), time, name, _OUT_OF_RANGE)
        case T.NumericType():
            axis = _numeric_axis(kind, time_unit, fractions)
            ticks = _number_ticks(without_nan(time, kind), kind, axis.ticks_per_value, name)
        case _:
            raise wrong_type("time_col", name, kind, "timestamps, dates, numbers or date text")
    return Timed(frame.withColumn(TIME, ticks), axis)


def _read_formatted(frame: DataFrame, name: str, time_format: str) -> Timed:
    ticks = formatted_ticks(trimmed(F.col(TIME).cast("string")), time_format, name)
    count = checked_count(frame, ticks, time_format, name)
    return Timed(frame.withColumn(TIME, ticks), _date_axis(is_zoned(time_format)), count)


def _read_text(frame: DataFrame, name: str, time_unit: str | None, fractions: bool) -> Timed:
    found, count = survey(frame.select(TIME), name, time_unit)
    if isinstance(found, Dates):
        return Timed(frame, _date_axis(found.are_zoned), count, found)
    axis = _numeric_axis(T.LongType() if found.are_whole else T.DoubleType(), time_unit, fractions)
    number = number_text(F.col(TIME), WHOLE_NUMBER_TEXT if found.are_whole else NUMBER_TEXT, name)
    ticks = _number_ticks(F.col(TIME), T.StringType(), axis.ticks_per_value, name)
    return Timed(frame.withColumn(TIME, number).withColumn(TIME, ticks), axis, count)


def _date_axis(are_zoned: bool) -> TimeAxis:
    return TimeAxis(MICROSECONDS, T.TimestampType() if are_zoned else T.TimestampNTZType())


def _numeric_axis(kind: T.DataType, time_unit: str | None, fractions: bool) -> TimeAxis:
    if time_unit is not None:
        scale, ticks_per_value = _EPOCH_UNITS[time_unit]
        return TimeAxis(scale, kind, ticks_per_value)
    if not (isinstance(kind, T.IntegralType) or (isinstance(kind, T.DecimalType) and kind.scale == 0)):
        return TimeAxis(FRACTIONS, kind, MILLION)
    return TimeAxis(FRACTIONS, T.DoubleType(), MILLION) if fractions else TimeAxis(WHOLE_NUMBERS, kind)


def _number_ticks(number: Column, kind: T.DataType, factor: int, name: str) -> Column:
    if isinstance(kind, T.IntegralType):
        if factor == 1:
            return number.cast("long")
        return or_refuse(_whole_ticks(number, factor), number, name, _OUT_OF_RANGE)
    # Through its text, the float 1000.4 stays 1000.4 and does not become 1000.400024.
    value = number.cast("string") if isinstance(kind, T.FloatType) else number
    roughly = value.cast("double") * factor
    exactly = F.when(
        F.abs(roughly) < _MOST_TICKS, F.bround(value.cast("decimal(29,9)") * factor).cast("long")
    )
    # A double is the quicker way while it still tells single ticks apart.
    ticks = F.when(F.abs(roughly) < 2**51, F.rint(roughly).cast("long")).otherwise(exactly)
    return or_refuse(ticks, number, name, _OUT_OF_RANGE)


def _whole_ticks(number: Column, factor: int) -> Column:
    most = int(_MOST_TICKS) // factor
    return F.when(number.between(-most, most), number.cast("long") * factor)


def _floor_divide(ticks: Column, divisor: int) -> Column:
    return F.call_function("div", ticks - F.pmod(ticks, F.lit(divisor)), F.lit(divisor))


def _date(ticks: Column) -> Column:
    return F.date_from_unix_date(_floor_divide(ticks, _DAY).cast("int"))
