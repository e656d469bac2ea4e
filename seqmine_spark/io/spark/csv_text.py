"""CSV as people save it. Every column is text, and a row that does not fit the header is an error."""

import functools
import operator
from collections.abc import Iterable, Sequence

from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from seqmine_spark.complaints import MISFIT_ROW, NOT_UTF8, OTHER_HEADER
from seqmine_spark.executors.source import Habits
from seqmine_spark.executors.spark.failures import refusal
from seqmine_spark.io.csv_header import (
    MARK,
    PADDING,
    STRAY_QUOTE_REMEDY,
    Header,
    folded,
    swallowed_rows,
)
from seqmine_spark.io.csv_layout import HEAD_LINES, UNDECODED, csv_layout
from seqmine_spark.io.spark.session_settings import CSV_SETTINGS, try_to_set

MISFIT = "_seqmine_misfit"  # the text of a row with too few or too many fields


def read_csv(
    spark: SparkSession, path: str, settings: dict[str, str], wanted: Sequence[str]
) -> tuple[DataFrame, Habits]:
    try_to_set(spark, CSV_SETTINGS)
    own = {key: value for key, value in settings.items() if key not in ("header", "mode")}
    lines = _lines(spark, path, own, "_line")
    partitions = lines.columns[1:]
    layout = csv_layout([row[0] or "" for row in lines.head(HEAD_LINES)], wanted, settings, partitions)
    dialect: dict[str, str | bool] = {
        "sep": layout.header.separator,
        "ignoreleadingwhitespace": layout.header.padded,
        "escape": '"',
        "unescapedquotehandling": "RAISE_ERROR",
        "columnnameofcorruptrecord": MISFIT,
        "multiline": layout.is_multiline,
    }
    names = [f"_seqmine_{at}" for at in range(len(layout.names))]
    frame = (
        spark.read.options(**dialect | own)
        .schema(", ".join(f"{n} string" for n in [*names, MISFIT]))
        .csv(path)
    )
    fields = list(map(F.col, names))
    used = {layout.names[at]: fields[at] for at in layout.used}
    is_event = _row_check(fields, used if layout.has_header else {}, layout.header, layout.title)
    if "encoding" not in settings:
        is_event &= _decoded(used.values())
    if layout.checks_quotes and layout.is_multiline:
        is_event &= _no_rows_swallowed(fields, layout.header)
    named = [
        field.alias(name) for field, name in zip(fields, layout.names, strict=True) if name not in partitions
    ]
    return frame.where(is_event).select(*named, *(frame[f"`{name}`"] for name in partitions)), layout.habits


def read_lines(spark: SparkSession, path: str, settings: dict[str, str], name: str) -> DataFrame:
    """The lines that are not blank, as the column of this name."""
    lines, line = _lines(spark, path, settings, name), F.col(name)
    return lines.where(line.rlike(r"\S") & _decoded([F.replace(line, F.lit("\0"), F.lit(UNDECODED))]))


def _lines(spark: SparkSession, path: str, settings: dict[str, str], name: str) -> DataFrame:
    """Spark's reader of text knows no encodings."""
    return (
        spark.read.options(**settings | {"sep": MARK, "quote": "", "escape": ""})
        .schema(f"{name} string")
        .csv(path)
    )


def _row_check(
    fields: Sequence[Column], used: dict[str, Column], header: Header, title: Sequence[str]
) -> Column:
    """True for an event, false for a header, title or empty row, and an error for anything else."""

    def equals(row: Sequence[str]) -> Column:
        padded = [*row, *[""] * len(fields)]
        return _all(map(_reads, fields, padded))

    is_blank = _all(field.isNull() | (F.trim(field) == "") for field in fields)
    is_layout = _any([is_blank, *(equals(header.split([line])[0]) for line in title)])
    check = F.when(is_layout, False)
    if used:
        is_a_header = _all(_any(_reads(field, name) for field in fields) for name in used)
        other_header = _refuse(F.lit(OTHER_HEADER))
        check = check.when(is_a_header, F.when(equals(header.names), False).otherwise(other_header))
    misfit = F.format_string(MISFIT_ROW, F.lit(len(fields)), MISFIT)
    return check.when(F.col(MISFIT).isNotNull(), _refuse(misfit)).otherwise(True)


def _no_rows_swallowed(fields: Sequence[Column], header: Header) -> Column:
    """Where a field may hold line breaks, a stray quote can take in rows anywhere in the file."""
    swallows = _any(
        field.contains("\n")
        & F.replace(field, F.lit(header.separator), F.lit(MARK)).rlike(swallowed_rows(header, at))
        for at, field in enumerate(fields)
    )
    row = F.substring_index(F.concat_ws(header.separator, *fields), "\n", 1)
    complaint = F.format_string(f"has a row with a stray quote: %.200s. {STRAY_QUOTE_REMEDY}", row)
    return F.when(swallows, _refuse(complaint)).otherwise(True)


def _reads(field: Column, text: str) -> Column:
    """Equal but for letter case and padding. The quick test comes first, since this runs on every row."""
    lower = F.lower(F.coalesce(field, F.lit("")))
    return lower.contains(folded(text)) & (F.btrim(lower, F.lit(PADDING)) == folded(text))


def _decoded(used: Iterable[Column]) -> Column:
    """Spark reads every stray byte as one character, which would merge different items."""
    return F.when(_any(field.contains(UNDECODED) for field in used), _refuse(F.lit(NOT_UTF8))).otherwise(True)


def _refuse(complaint: Column) -> Column:
    return refusal(F.concat_ws(" ", F.lit("The file"), F.col("_metadata.file_name"), complaint))


def _all(conditions: Iterable[Column]) -> Column:
    return ~_any(~condition for condition in conditions)


def _any(conditions: Iterable[Column]) -> Column:
    """As a balanced tree, since a chain over hundreds of columns overflows Spark's stack."""
    parts = list(conditions) or [F.lit(False)]
    while len(parts) > 1:
        parts = [functools.reduce(operator.or_, parts[at : at + 2]) for at in range(0, len(parts), 2)]
    return parts[0]
