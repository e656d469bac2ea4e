"""Find the header of a CSV file, and name its columns."""

import contextlib
import csv
import itertools
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from seqmine_spark.errors import InputError

SEPARATORS = ",;\t|"
PADDING = ' \t"\ufeff'  # what may stand around a name without being part of it


@dataclass(frozen=True)
class Header:
    line: int  # position among the lines that are not empty
    separator: str
    padded: bool  # a space follows each separator
    names: list[str]

    def split(self, lines: Sequence[str]) -> list[list[str]]:
        return _split(lines, self.separator, self.padded)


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


def _as_header(position: int, line: str, separator: str | None) -> Header:
    sniffed, padded = ",", False
    with contextlib.suppress(csv.Error):  # a line of one field has no dialect
        dialect = csv.Sniffer().sniff(line, separator or SEPARATORS)
        sniffed, padded = dialect.delimiter, dialect.skipinitialspace
    separator = separator or sniffed
    return Header(position, separator, padded, _split([line], separator, padded)[0])


def _split(lines: Sequence[str], separator: str, padded: bool) -> list[list[str]]:
    mark = "\x1f"  # Python takes a separator of one character, Spark of several
    marked = (line.replace(separator, mark) + "\n" for line in lines)
    rows = csv.reader(marked, delimiter=mark, skipinitialspace=padded)
    return [[field.replace(mark, separator) for field in row] for row in rows]
