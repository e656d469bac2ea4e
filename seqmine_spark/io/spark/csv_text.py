"""CSV as people save it. Every column is text, and a row that does not fit the header is an error."""

import functools
import operator
from collections.abc import Iterable, Sequence

from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from seqmine_spark.errors import InputError, OptionError, warn
from seqmine_spark.executors.spark.failures import refusal
from seqmine_spark.io.csv_header import (
    MARK,
    PADDING,
    STRAY_QUOTE_REMEDY,
    Header,
    column_names,
    find_header,
    folded,
    refuse_stray_quotes,
    swallowed_rows,
)
from seqmine_spark.io.spark.session_settings import CSV_SETTINGS, try_to_set

HEAD_LINES = 100
LINE_LIMIT = 65_536  # characters of a line that the search for the header looks at
MISFIT = "_seqmine_misfit"  # the text of a row with too few or too many fields
UNDECODED = "\ufffd"
NOT_UTF8 = (
    "is not UTF-8. Save it as UTF-8, or give read_option encoding=windows-1252 or its like "
    "(for UTF-16: encoding=UTF-16 and multiLine=true)."
)


def read_csv(spark: SparkSession, path: str, settings: dict[str, str], wanted: Sequence[str]) -> DataFrame:
    if unsupported := settings.keys() & {"mode", "inferschema"}:
        raise OptionError(
            f"read_option {unsupported.pop()} is not taken: CSV is read as text, and no row is dropped. "
            "Leave it out."
        )
    try_to_set(spark, CSV_SETTINGS)
    settings = {{"delimiter": "sep", "charset": "encoding"}.get(key, key): v for key, v in settings.items()}
    has_header = settings.pop("header", "true").lower() != "false"
    lines, partitions = _head(spark, path, settings)
    wanted = [name for name in wanted if name not in partitions]
    separator = settings["sep"].replace("\\t", "\t") if settings.get("sep") else None
    header = find_header(lines if has_header else lines[:1], wanted, separator)
    names = column_names(header, wanted) if has_header else [f"_c{at}" for at in range(len(header.names))]
    if header.line:
        warn(f"Took {header.line} line(s) above the CSV header for a title.")

    checks_quotes = not settings.keys() & {"quote", "unescapedquotehandling"}
    if checks_quotes and "escape" not in settings:
        refuse_stray_quotes(header, lines[header.line + has_header :])
    dialect = _dialect(header, lines, settings.get("quote", '"')) | settings

    fields = {f"_seqmine_{at}": name for at, name in enumerate(names)}
    schema = ", ".join(f"{field} string" for field in [*fields, MISFIT])
    frame = spark.read.options(**dialect).schema(schema).csv(path)
    columns = {name: F.col(field) for field, name in fields.items()}
    used = {name: column for name, column in columns.items() if folded(name) in map(folded, wanted)}
    if "encoding" not in settings and len(used) < len(wanted) and UNDECODED in lines[header.line]:
        raise InputError(f"The input {NOT_UTF8}")
    is_event = _row_check(list(columns.values()), used if has_header else {}, header, lines[: header.line])
    if "encoding" not in settings:
        is_event &= _decoded(used.values())
    if checks_quotes and str(dialect["multiline"]).lower() == "true":
        is_event &= _no_rows_swallowed(list(columns.values()), header)
    named = [column.alias(name) for name, column in columns.items() if name not in partitions]
    return frame.where(is_event).select(*named, *(frame[f"`{name}`"] for name in partitions))


def _head(spark: SparkSession, path: str, settings: dict[str, str]) -> tuple[list[str], list[str]]:
    """The first lines of one file, and the columns that the folder names give."""
    whole_lines = settings | {"sep": "\x1f", "quote": "", "escape": ""}
    frame = spark.read.options(**whole_lines).schema("_seqmine_line string").csv(path)
    lines = [row[0][:LINE_LIMIT].removeprefix("\ufeff") for row in frame.head(HEAD_LINES) if row[0]]
    if not any(map(str.strip, lines)):
        raise InputError("The input is empty. Give CSV files with a header and rows.")
    if "\0" in lines[0]:
        raise InputError(f"The input {NOT_UTF8}")
    return lines, frame.columns[1:]


def _dialect(header: Header, lines: Sequence[str], quote: str) -> dict[str, str | bool]:
    rows = header.split(lines[header.line :], quote[:1])
    return {
        "sep": header.separator,
        "ignoreleadingwhitespace": header.padded,
        "escape": '"',
        "unescapedquotehandling": "RAISE_ERROR",
        "columnnameofcorruptrecord": MISFIT,
        # Only where needed, since Spark cannot split such a file among tasks.
        "multiline": len(rows) < len(lines) - header.line,
    }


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
        other_header = _refuse(F.lit("has other columns, or another order, than the first. Make them equal."))
        check = check.when(is_a_header, F.when(equals(header.names), False).otherwise(other_header))
    misfit = F.format_string(
        f"has a row without the header's {len(fields)} fields: %.200s. Correct the row; "
        "if a quoted field holds a line break, give read_option multiLine=true, "
        "and if quotes are ordinary text, quote= (with nothing after it).",
        MISFIT,
    )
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
