"""Dates written as text, read with no help from the machine's zone or locale.

A text's shape is the text with each digit as 0. A column has few shapes, and all the texts of one have their
fields in the same places, so a spelling is matched once for a shape and the rest is arithmetic:

    25/03/2024 9:05 PM    has the shape    00/00/0000 0:00 PM

Text with no offset is given UTC, where a wall clock never jumps.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from seqmine_spark.engine.number_text import SPACE
from seqmine_spark.kernels.jit import Array
from seqmine_spark.mining.arrays import groups

_MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_YEAR, _MONTH, _DAY = "(?P<year>0000)", "(?P<month>00?)", "(?P<day>00?)"
_NAMED = rf"(?P<name>{'|'.join(f'{name}|{name[:3]}' for name in _MONTHS)}|sept)"
_NTH = rf"{_DAY}(?:st|nd|rd|th)?"
_APART = "[-/., ]{1,2}"
_WEEKDAY = "(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*[., ]+)?"
_ZONE = "z|utc|gmt|(?:utc|gmt)?(?P<sign>[+-])(?P<zone_hour>00)(?::?(?P<zone_minute>00))?"
_SECOND = "(?P<second>00)(?:[.,](?P<fraction>0{1,6})0{0,3})?"
_REST = rf"\s*(?P<half>[ap]m)?\s*(?P<zone>{_ZONE})?"
_CLOCK = rf"(?:(?:[t:]|,?\s+(?:at )?)(?P<hour>00?):(?P<minute>00)(?::{_SECOND})?{_REST})?"
_SPELLINGS = [
    re.compile(rf"\s*{_WEEKDAY}{spelling}\s*", re.IGNORECASE)
    for spelling in (
        rf"{_YEAR}[-/.]{_MONTH}[-/.]{_DAY}{_CLOCK}",
        rf"(?P<either_order>{_DAY}[-/.]{_MONTH})[-/.]{_YEAR}{_CLOCK}",
        rf"{_NTH}{_APART}{_NAMED}{_APART}{_YEAR}{_CLOCK}",
        rf"{_NAMED}{_APART}{_NTH}{_APART}{_YEAR}{_CLOCK}",
        rf"{_YEAR}{_APART}{_NAMED}{_APART}{_DAY}{_CLOCK}",
        rf"{_YEAR}(?P<month>00)(?P<day>00)[t ](?P<hour>00)(?P<minute>00)(?:{_SECOND})?{_REST}",
    )
]
_DIGITS_AS_ZERO = bytes.maketrans(b"123456789", b"0" * 9)
_MOST_MINUTES_OFF = 18 * 60
_NEVER = np.datetime64("NaT", "us")


class Alike(NamedTuple):
    """The rows of a column whose texts have one shape."""

    shape: str
    rows: Array
    column: pa.Array


class Readings(NamedTuple):
    """Each text as a moment, or NaT. The two differ only where day and month could trade places."""

    day_first: Array
    month_first: Array
    are_zoned: bool


def by_shape(column: pa.Array) -> Iterator[Alike]:
    """All the texts but the null and the blank."""
    texts = column.cast(pa.large_binary()).fill_null(b"")
    _, offsets, content = texts.buffers()
    zeroed = pa.py_buffer(content.to_pybytes().translate(_DIGITS_AS_ZERO))
    shapes = pa.Array.from_buffers(texts.type, len(texts), [None, offsets, zeroed], offset=texts.offset)
    shapes = shapes.dictionary_encode()
    for number, rows in groups(shapes.indices.to_numpy()):
        if (shape := shapes.dictionary[number].as_py().decode(errors="replace")).strip(SPACE):
            yield Alike(shape, rows, texts)


def readings(alike: Alike) -> Readings | None:
    """None if the shape is no date's."""
    found = next(filter(None, (spelling.fullmatch(alike.shape) for spelling in _SPELLINGS)), None)
    if found is None:
        return None
    fields, size = found.groupdict(), len(alike.rows)
    content = np.frombuffer(alike.column.take(alike.rows).buffers()[2], np.uint8)
    letters = content[: size * len(alike.shape.encode())].reshape(size, -1)

    def number(name: str) -> Array:
        start = len(alike.shape[: found.start(name)].encode())
        value = np.zeros(size, np.int64)
        for at in range(start, start + len(fields[name] or "")):
            value = 10 * value + (letters[:, at] - ord("0"))
        return value

    hour, minute, second, zone_minute = map(number, ("hour", "minute", "second", "zone_minute"))
    minutes_off = (60 * number("zone_hour") + zone_minute) * (-1 if fields["sign"] == "-" else 1)
    is_clock = (hour <= (12 if fields["half"] else 23)) & (abs(minutes_off) <= _MOST_MINUTES_OFF)
    is_clock &= (minute < 60) & (second < 60) & (zone_minute < 60)
    if fields["half"]:
        hour = hour % 12 + 12 * (fields["half"].lower() == "pm")
    microseconds = number("fraction") * 10 ** (6 - len(fields["fraction"] or ""))
    clock = (((60 * hour + minute - minutes_off) * 60 + second) * 10**6 + microseconds).view("m8[us]")

    def moments(month: Array | int, day: Array) -> Array:
        return np.where(is_clock, _dates(number("year"), month, day) + clock, _NEVER)

    day, month = number("day"), _month_named(fields["name"]) if "name" in fields else number("month")
    day_first = moments(month, day)
    month_first = moments(day, np.asarray(month)) if "either_order" in fields else day_first
    return Readings(day_first, month_first, fields["zone"] is not None)


def _month_named(name: str) -> int:
    return [month[:3] for month in _MONTHS].index(name[:3].casefold()) + 1


def _dates(year: Array, month: Array | int, day: Array) -> Array:
    months = (12 * (year - 1970) + month - 1).view("M8[M]")
    dates = months.astype("M8[D]") + (day - 1).view("m8[D]")
    exists = (year >= 1) & (month >= 1) & (month <= 12) & (dates.astype("M8[M]") == months)
    return np.where(exists, dates, _NEVER)
