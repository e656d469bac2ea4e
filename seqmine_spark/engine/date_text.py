"""Dates written as text, read with no help from the machine's zone or locale.

Every spelling is rewritten as ISO text with an offset, which Spark then casts. Text with no offset is
given UTC, where a wall clock never jumps.
"""

import re

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

# The columns that `with_dates` reads (TEXT) and adds.
TEXT, IS_ZONED, DAY_FIRST, MONTH_FIRST = "text", "is_zoned", "day_first", "month_first"

_MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_YEAR, _MONTH, _DAY = r"(?<year>\d{4})", r"(?<month>\d\d?)", r"(?<day>\d\d?)"
_NAMED = rf"(?<month>{'|'.join(f'{name}|{name[:3]}' for name in _MONTHS)}|sept)"
_NTH = rf"{_DAY}(?:st|nd|rd|th)?"
_APART = r"[-/., ]{1,2}"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*[., ]+)?"
_ZONE = r"z|utc|gmt|(?:utc|gmt)?[+-]\d\d(?::?\d\d)?"
_SECOND = r"(?<second>\d\d(?:[.,]\d{1,9})?)"
_REST = rf"\h*(?<half>[ap]m)?\h*(?<zone>{_ZONE})?"
_CLOCK = rf"(?:(?:[t:]|,?\h+(?:at )?)(?<hour>\d\d?):(?<minute>\d\d)(?::{_SECOND})?{_REST})?"

_EITHER_ORDER = rf"{_DAY}[-/.]{_MONTH}[-/.]{_YEAR}{_CLOCK}"
_SPELLINGS = (
    rf"{_YEAR}[-/.]{_MONTH}[-/.]{_DAY}{_CLOCK}",
    _EITHER_ORDER,
    rf"{_NTH}{_APART}{_NAMED}{_APART}{_YEAR}{_CLOCK}",
    rf"{_NAMED}{_APART}{_NTH}{_APART}{_YEAR}{_CLOCK}",
    rf"{_YEAR}{_APART}{_NAMED}{_APART}{_DAY}{_CLOCK}",
    rf"{_YEAR}(?<month>\d\d)(?<day>\d\d)[t ](?<hour>\d\d)(?<minute>\d\d){_SECOND}?{_REST}",
)
_FIELDS = ("year", "month", "day", "hour", "minute", "second", "half", "zone")
_PLAIN_ISO = r"^\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(\.\d{1,9})?(Z|[+-]\d\d:\d\d)?$"


def with_dates(frame: DataFrame, time_format: str | None) -> DataFrame:
    """Add TEXT as a timestamp, read day-first and month-first; null where it is no date."""
    return _by_spelling(frame) if time_format is None else _by_format(frame, time_format)


def _by_format(frame: DataFrame, time_format: str) -> DataFrame:
    is_zoned = bool(re.search("[VzOXxZ]", re.sub("'[^']*'", "", time_format)))
    text = F.col(TEXT) if is_zoned else F.concat(F.col(TEXT), F.lit(" +00"))
    pattern = F.lit(time_format if is_zoned else f"{time_format} x")
    # try_to_timestamp only tests: under spark.sql.timestampType=TIMESTAMP_NTZ it would drop the offset.
    date = F.when(F.try_to_timestamp(text, pattern).isNotNull(), F.to_timestamp_ltz(text, pattern))
    return frame.withColumns({DAY_FIRST: date, IS_ZONED: F.lit(is_zoned)}).withColumn(
        MONTH_FIRST, F.col(DAY_FIRST)
    )


def _by_spelling(frame: DataFrame) -> DataFrame:
    """Each step is a column of its own, so that Spark works it out once for a row."""
    text, fields = F.col(TEXT), F.col("fields")
    frame = frame.withColumns(
        {"fields": F.when(~text.rlike(_PLAIN_ISO), _fields(text)), "is_plain": text.rlike(_PLAIN_ISO)}
    )
    plain_zone = text.endswith("Z") | F.substring(text, -6, 1).isin("+", "-")
    plain = F.when(plain_zone, text).otherwise(F.concat(text, F.lit("Z")))
    field = {name: fields[at] for at, name in enumerate(_FIELDS)}
    swapped = field | {"day": field["month"], "month": field["day"]}
    can_swap = fields[len(_FIELDS)] == "either"
    frame = frame.withColumns(
        {
            IS_ZONED: F.when(F.col("is_plain"), plain_zone).otherwise(field["zone"] != ""),
            "iso": F.when(F.col("is_plain"), plain).otherwise(_iso(field)),
            "swapped": F.when(can_swap, _iso(swapped)),
        }
    ).withColumn(DAY_FIRST, F.expr("try_cast(iso AS timestamp_ltz)"))
    return frame.withColumn(
        MONTH_FIRST,
        F.when(can_swap, F.expr("try_cast(swapped AS timestamp_ltz)")).otherwise(F.col(DAY_FIRST)),
    )


def _fields(text: Column) -> Column:
    """The _FIELDS of the first spelling that fits, and whether day and month could trade places."""
    listed = []
    for spelling in _SPELLINGS:
        whole = rf"(?i)^{_WEEKDAY}{spelling}$"
        template = "".join(f"${{{name}}}|" for name in _FIELDS) + (
            "either" if spelling == _EITHER_ORDER else ""
        )
        listed.append(F.when(text.rlike(whole), F.regexp_replace(text, whole, template)))
    return F.split(F.lower(F.coalesce(*listed)), r"\|")


def _iso(field: dict[str, Column]) -> Column:
    def given(name: str, default: str) -> Column:
        return F.when(field[name] == "", default).otherwise(field[name])

    short_names = F.lit(" ".join(name[:3] for name in _MONTHS))
    month = F.when(F.length(field["month"]) <= 2, field["month"]).otherwise(
        F.ceil(F.position(F.substring(field["month"], 1, 3), short_names) / 4).cast("string")
    )
    hour = given("hour", "0").cast("int")
    hour = F.when(field["half"] == "", hour).when(
        hour <= 12, hour % 12 + (field["half"] == "pm").cast("int") * 12
    )
    return F.concat(
        *(field["year"], F.lit("-"), month, F.lit("-"), field["day"], F.lit(" ")),
        *(hour.cast("string"), F.lit(":"), given("minute", "0"), F.lit(":")),
        *(F.translate(given("second", "0"), ",", "."), F.upper(given("zone", "z"))),
    )
