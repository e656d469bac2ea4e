"""How a CSV file is laid out, as its first lines and the reader's options tell."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from seqmine_spark.complaints import NOT_UTF8
from seqmine_spark.errors import InputError, OptionError, warn
from seqmine_spark.executors.source import Habits
from seqmine_spark.io.csv_header import Header, column_names, find_header, folded, refuse_stray_quotes

HEAD_LINES = 100
UNDECODED = "\ufffd"
_LINE_LIMIT = 65_536  # characters of a line that the search for the header looks at


class CsvLayout(NamedTuple):
    header: Header
    title: list[str]
    names: list[str]
    has_header: bool
    used: list[int]
    """The positions of the wanted columns."""
    is_multiline: bool
    checks_quotes: bool

    @property
    def habits(self) -> Habits:
        return Habits(decimal_commas=self.header.separator != ",")


def csv_layout(
    head: Sequence[str], wanted: Collection[str], settings: dict[str, str], partitions: Collection[str]
) -> CsvLayout:
    """`head` has the first lines of the first file."""
    if unsupported := settings.keys() & {"mode", "inferschema"}:
        raise OptionError(
            f"read_option {unsupported.pop()} is not taken: CSV is read as text, and no row is dropped. "
            "Leave it out."
        )
    lines = [line[:_LINE_LIMIT].removeprefix("\ufeff") for line in head if line.strip()]
    if not any(map(str.strip, lines)):
        raise InputError("The input is empty. Give CSV files with a header and rows.")
    if "\0" in lines[0]:
        raise InputError(f"The input {NOT_UTF8}")
    wanted = [name for name in wanted if name not in partitions]
    has_header = settings.get("header", "true").lower() != "false"
    separator = settings["sep"].replace("\\t", "\t") if settings.get("sep") else None
    header = find_header(lines if has_header else lines[:1], wanted, separator)
    names = column_names(header, wanted) if has_header else [f"_c{at}" for at in range(len(header.names))]
    used = [at for at, name in enumerate(names) if folded(name) in map(folded, wanted)]
    if "encoding" not in settings and len(used) < len({*wanted}) and UNDECODED in lines[header.line]:
        raise InputError(f"The input {NOT_UTF8}")
    used = used or [*range(len(names))]
    if header.line:
        warn(f"Took {header.line} line(s) above the CSV header for a title.")
    checks_quotes = not settings.keys() & {"quote", "unescapedquotehandling"}
    if checks_quotes and "escape" not in settings:
        refuse_stray_quotes(header, lines[header.line + has_header :])
    # Only where needed, since such a file cannot be split among tasks.
    breaks_lines = (
        len(header.split(lines[header.line :], settings.get("quote", '"')[:1])) < len(lines) - header.line
    )
    is_multiline = settings.get("multiline", str(breaks_lines)).lower() == "true"
    return CsvLayout(header, lines[: header.line], names, has_header, used, is_multiline, checks_quotes)
