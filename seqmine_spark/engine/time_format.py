"""Dates in a spelling that the user gives as a Spark datetime pattern."""

import re

from pyspark.errors import IllegalArgumentException, SparkRuntimeException, SparkUpgradeException
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from seqmine_spark.engine.columns import or_refuse
from seqmine_spark.engine.failures import own_errors
from seqmine_spark.errors import InputError


def is_zoned(time_format: str) -> bool:
    return bool(re.search("[VzOXxZ]", re.sub("'[^']*'", "", time_format)))


def formatted_ticks(text: Column, time_format: str, name: str) -> Column:
    """Text with no offset is given UTC, where a wall clock never jumps."""
    zoned = text if is_zoned(time_format) else F.concat(text, F.lit(" +00"))
    pattern = F.lit(time_format if is_zoned(time_format) else f"{time_format} x")
    # try_to_timestamp only tests: under spark.sql.timestampType=TIMESTAMP_NTZ it would drop the offset.
    date = F.when(F.try_to_timestamp(zoned, pattern).isNotNull(), F.to_timestamp_ltz(zoned, pattern))
    complaint = f"which does not fit time_format {time_format!r}. Correct the one or the other."
    return or_refuse(F.unix_micros(date), text, name, complaint)


def checked_count(frame: DataFrame, ticks: Column, time_format: str, name: str) -> int:
    """The number of rows, once all their times have been read."""
    try:
        with own_errors():
            return int(frame.agg(F.count("*"), F.count(ticks)).collect()[0][0])
    except (IllegalArgumentException, SparkRuntimeException, SparkUpgradeException) as failure:
        # Even try_to_timestamp raises on a bad pattern, and on text that only Spark 2 would have read.
        complaint = re.sub(r"^.*Spark >= 3.0:\s*", "", str(failure)).splitlines()[0].split(". ")[0]
        raise InputError(
            f"Column {name!r} cannot be read with time_format {time_format!r}: {complaint.rstrip('.')}. "
            "Give a Spark datetime pattern that fits every value, such as d/M/yyyy H:mm."
        ) from failure
