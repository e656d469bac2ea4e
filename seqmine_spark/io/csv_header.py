"""Find the header of a CSV file, name its columns, and spot stray quotes."""

import contextlib
import csv
import itertools
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from seqmine_spark.errors import InputError

SEPARATORS = ",;\t|"
PADDING = ' \t"\ufeff'  # what may stand around a name without being part of it
MARK = "\x1f"  # stands in for the separator, which may be several characters
STRAY_QUOTE_REMEDY = (
    "Give read_option quote= (with nothing after it) if quotes are ordinary text, or correct the row. "
    'If the quoting is right as it is, give read_option quote=".'
)

_FIELD = re.compile(rf'"(?P<quoted>(?:[^"]|"")*+)"?(?P<after>[^{MARK}\n]*)|[^{MARK}\n]*')


@dataclass(frozen=True)
class Header:
    line: int  # position among the lines that are not empty
    separator: str
    padded: bool  # a space follows each separator
    names: list[str]

    def split(self, lines: Sequence[str], quote: str = '"') -> list[list[str]]:
        return _split(lines, self.separator, self.padded, quote)


def folded(name: str) -> str:
    return name.strip(PADDING).lower()


def find_header(lines: Sequence[str], wanted: Sequence[str], separator: str | None) -> Header:
    """The first line that names most of the wanted columns. What stands above it is a title."""
    names = set(map(folded, wanted))
    headers = [_as_header(position, line, separator) for position, line in enumerate(lines)]
    return max(
        headers, key=lambda header: (len(names & set(map(folded, header.names))), len(header.names) > 1)
    )


def column_names(header: Header, wanted: Sequence[str]) -> list[str]:
    """As in Spark, a repeated or empty name gains its position."""
    keys = [folded(name) for name in header.names]
    repeats = Counter(keys)
    names = [
        name.strip(PADDING) if key and repeats[key] == 1 else f"{name.strip() or '_c'}{at}"
        for at, (key, name) in enumerate(zip(keys, header.names, strict=True))
    ]
    for name in wanted:
        if repeats[key := folded(name)] > 1:
            choices = " or ".join(itertools.compress(names, (other == key for other in keys)))
            raise InputError(f"The header has {repeats[key]} columns named {name}. Ask for {choices}.")
    return names


def swallowed_rows(header: Header, column: int) -> str:
    """A regex, for Python and Java, of a quoted field that is really the end of one row and further rows.

    A stray quote runs to the next one in its column, or to the end. Either way each line of the
    field has just the separators that a row has there, which true text hardly ever does.
    """

    def line(separators: int) -> str:
        return rf"(?:[^{MARK}\r\n]*+{MARK}){{{separators}}}[^{MARK}\r\n]*+"

    last = len(header.names) - 1
    whole_row = rf"[\r\n]++{line(last)}(?![^\r\n])"
    return rf"\A{line(last - column)}(?=[\r\n])(?:{whole_row})*+(?:[\r\n]++{line(column)})?[\r\n]*+\Z"


def refuse_stray_quotes(header: Header, rows: Sequence[str]) -> None:
    """Look in the first rows for a quote that does not enclose one field."""
    text = "\n".join(rows).replace(header.separator, MARK)
    at = row_start = column = 0
    while at < len(text):
        while header.padded and text.startswith(" ", at):
            at += 1
        field = _FIELD.match(text, at)
        assert field  # it may be empty
        if field["quoted"] is not None and (
            field["after"].strip()
            or (column < len(header.names) and re.match(swallowed_rows(header, column), field["quoted"]))
        ):
            row = text[row_start:].partition("\n")[0].replace(MARK, header.separator)
            raise InputError(f"The input has a row with a stray quote: {row[:200]}. {STRAY_QUOTE_REMEDY}")
        at, column = field.end() + 1, column + 1
        if text.startswith("\n", field.end()):
            row_start, column = at, 0


def _as_header(position: int, line: str, separator: str | None) -> Header:
    sniffed, padded = ",", False
    with contextlib.suppress(csv.Error):  # a line of one field has no dialect
        dialect = csv.Sniffer().sniff(line, separator or SEPARATORS)
        sniffed, padded = dialect.delimiter, dialect.skipinitialspace
    separator = separator or sniffed
    return Header(position, separator, padded, _split([line], separator, padded)[0])


def _split(lines: Sequence[str], separator: str, padded: bool, quote: str = '"') -> list[list[str]]:
    marked = (line.replace(separator, MARK) + "\n" for line in lines)
    rows = csv.reader(marked, delimiter=MARK, skipinitialspace=padded, quotechar=quote or None)
    return [[field.replace(MARK, separator) for field in row] for row in rows]
