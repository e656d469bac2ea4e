"""One pass over a time column of text, to learn what it holds or to show the value that is wrong."""

import re
from typing import NamedTuple

from pyspark.errors import IllegalArgumentException, SparkRuntimeException, SparkUpgradeException
from pyspark.sql import DataFrame, Row
from pyspark.sql import functions as F

from seqmine_spark.engine.columns import NUMBER_TEXT
from seqmine_spark.engine.date_text import DAY_FIRST, IS_ZONED, MONTH_FIRST, TEXT, with_dates
from seqmine_spark.engine.failures import own_errors
from seqmine_spark.errors import InputError, warn

NO_DATE = "which is not a date in a known spelling. Correct it, or set time_format, such as dd/MM/yy HH:mm."


class Numbers(NamedTuple):
    are_whole: bool


class Dates(NamedTuple):
    column: str  # the one of `with_dates` that reads them all
    are_zoned: bool


def survey(frame: DataFrame, name: str, time_format: str | None, time_unit: str | None) -> Numbers | Dates:
    """What the TEXT column holds. `name` is the user's name for it."""
    seen = _examples(frame if time_format else _likenesses(frame), name, time_format)
    if time_format is None and _is_amiss(seen, time_unit):
        seen = _examples(frame, name, time_format)  # a message has to show the user's own values
    if time_unit is not None and seen.no_number is not None:
        raise InputError(
            f"Column {name!r} holds {seen.no_number!r}, but time_unit reads numbers. "
            "Correct it, or leave time_unit out if the column holds dates."
        )
    if time_format is None and seen.no_number is None and (seen.number is not None or time_unit):
        return Numbers(are_whole=seen.no_whole_number is None)
    if seen.no_date is not None:
        raise InputError(_unreadable(seen, name, time_format))
    if seen.zoned is not None and seen.zoneless is not None:
        warn(
            f"Column {name!r} mixes times with an offset ({seen.zoned!r}) and without ({seen.zoneless!r}). "
            "Those without are read as UTC."
        )
    return Dates(_order(seen, name), are_zoned=seen.zoned is not None)


def _likenesses(frame: DataFrame) -> DataFrame:
    """Far fewer texts of the same kinds: the digits of a number, or of a time after its hour, are zeros."""
    text, zeroed = F.col(TEXT), F.translate(TEXT, "123456789", "0" * 9)
    up_to_hour = F.substring_index(text, ":", 1)
    rest = zeroed.substr(F.length(up_to_hour) + 1, F.length(text))
    likeness = F.when(text.rlike(NUMBER_TEXT), zeroed).otherwise(F.concat(up_to_hour, rest))
    return frame.select(likeness.alias(TEXT)).distinct()


def _is_amiss(seen: Row, time_unit: str | None) -> bool:
    if seen.no_number is None:
        return False
    is_mixed = seen.zoned is not None and seen.zoneless is not None
    orders = (seen.only_day_first is not None) + (seen.only_month_first is not None)
    is_ambiguous = orders == 2 or (orders == 0 and seen.either_order is not None)
    return is_mixed or is_ambiguous or time_unit is not None or seen.no_date is not None


def _examples(frame: DataFrame, name: str, time_format: str | None) -> Row:
    """For each kind of text, the least example or None."""
    text, day_first, month_first = F.col(TEXT), F.col(DAY_FIRST), F.col(MONTH_FIRST)
    is_no_date = day_first.isNull() & month_first.isNull()
    is_number = is_no_date & text.rlike(NUMBER_TEXT)
    kinds = {
        "number": is_number,
        "no_number": ~is_number,
        "no_whole_number": is_number & ~text.rlike(r"^[+-]?\d+$"),
        "date": ~is_no_date,
        "no_date": is_no_date,
        "neither": is_no_date & ~is_number,
        "only_day_first": month_first.isNull() & day_first.isNotNull(),
        "only_month_first": day_first.isNull() & month_first.isNotNull(),
        "either_order": day_first != month_first,
        "zoned": F.col(IS_ZONED),
        "zoneless": ~F.col(IS_ZONED),
    }
    examples = [F.min(F.when(is_kind, text)).alias(kind) for kind, is_kind in kinds.items()]
    try:
        with own_errors():
            return with_dates(frame.select(TEXT), time_format).agg(*examples).collect()[0]
    except (IllegalArgumentException, SparkRuntimeException, SparkUpgradeException) as failure:
        # Even try_to_timestamp raises on a bad pattern, and on text that only Spark 2 would have read.
        if time_format is None:
            raise
        complaint = re.sub(r"^.*Spark >= 3.0:\s*", "", str(failure)).splitlines()[0].split(". ")[0]
        raise InputError(
            f"Column {name!r} cannot be read with time_format {time_format!r}: {complaint.rstrip('.')}. "
            "Give a Spark datetime pattern that fits every value, such as d/M/yyyy H:mm."
        ) from failure


def _unreadable(seen: Row, name: str, time_format: str | None) -> str:
    if time_format is not None:
        return (
            f"Column {name!r} holds {seen.no_date!r}, which does not fit time_format {time_format!r}. "
            "Correct the one or the other."
        )
    if seen.date is None and seen.number is not None:
        return f"Column {name!r} holds {seen.neither!r} among numbers. Correct it, or filter such rows out."
    return f"Column {name!r} holds {seen.neither or seen.no_date!r}, {NO_DATE}"


def _order(seen: Row, name: str) -> str:
    """One value such as 25/03/2024 settles the order for the whole column."""
    if seen.only_day_first is not None and seen.only_month_first is not None:
        raise InputError(
            f"Column {name!r} holds both day-first dates ({seen.only_day_first!r}) and month-first dates "
            f"({seen.only_month_first!r}). Write them all one way."
        )
    if seen.only_month_first is not None:
        return MONTH_FIRST
    if seen.only_day_first is None and seen.either_order is not None:
        raise InputError(
            f"Column {name!r} holds {seen.either_order!r}, which could be day-first or month-first. "
            "Say which with time_format, such as d/M/yyyy or M/d/yyyy H:mm."
        )
    return DAY_FIRST
