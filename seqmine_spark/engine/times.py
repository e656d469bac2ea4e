"""The user's time column as whole ticks, and back."""

from dataclasses import dataclass
from decimal import Decimal

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from seqmine_spark.engine.columns import NUMBER_TEXT, or_refuse, trimmed, without_nan, wrong_type
from seqmine_spark.engine.date_text import TEXT, with_dates
from seqmine_spark.engine.text_survey import NO_DATE, Numbers, survey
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


def read_time(
    frame: DataFrame,
    kind: T.DataType,
    name: str,
    *,
    time_format: str | None = None,
    time_unit: str | None = None,
    fractions: bool = False,
) -> tuple[DataFrame, TimeAxis]:
    """Replace the TIME column, of this kind, by its ticks. With `fractions`, whole numbers get millionths."""
    time = F.col(TIME)
    if isinstance(kind, T.StringType) or (time_format and isinstance(kind, T.IntegralType)):
        return _read_text(frame, name, time_format, time_unit, fractions)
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
    return frame.withColumn(TIME, ticks), axis


def _read_text(
    frame: DataFrame, name: str, time_format: str | None, time_unit: str | None, fractions: bool
) -> tuple[DataFrame, TimeAxis]:
    """Every row is checked again as it is read: the input may have changed since the survey."""
    kept, text = frame.columns, F.col(TEXT)
    frame = frame.withColumn(TEXT, trimmed(F.col(TIME).cast("string")))
    found = survey(frame, name, time_format, time_unit)
    if isinstance(found, Numbers):
        axis = _numeric_axis(T.LongType() if found.are_whole else T.DoubleType(), time_unit, fractions)
        is_number = text.rlike(r"^[+-]?\d+$" if found.are_whole else NUMBER_TEXT)
        number = or_refuse(F.when(is_number, text), text, name, "among numbers. Correct it.")
        ticks = _number_ticks(number, T.StringType(), axis.ticks_per_value, name)
    else:
        axis = TimeAxis(MICROSECONDS, T.TimestampType() if found.are_zoned else T.TimestampNTZType())
        frame = with_dates(frame, time_format)
        ticks = or_refuse(F.unix_micros(found.column), text, name, NO_DATE)
    return frame.withColumn(TIME, ticks).select(*kept), axis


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
