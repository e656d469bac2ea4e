"""One pass over a time column of text, to learn what it holds or to show the value that is wrong."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame

from seqmine_spark.engine.columns import holds
from seqmine_spark.engine.date_text import Alike, by_shape, readings
from seqmine_spark.engine.number_text import NO_NUMBER, NUMBER_TEXT, SPACE, WHOLE_NUMBER_TEXT
from seqmine_spark.engine.parcels import tables_of
from seqmine_spark.errors import InputError, warn
from seqmine_spark.kernels.jit import Array

_NO_DATE = "which is not a date in a known spelling. Correct it, or set time_format, such as dd/MM/yy HH:mm."
_CHANGED = "which is unlike the dates that it held at first. Run again on input that does not change."
_SHAPES_FOR_A_COMPLAINT = 1000  # which is the better for knowing what else the column holds

Examples = dict[str, str]
"""A text of each kind that occurs."""


class Numbers(NamedTuple):
    are_whole: bool


@dataclass(frozen=True)
class Dates:
    name: str
    are_month_first: bool
    are_zoned: bool

    def ticks(self, column: pa.Array) -> pa.Array:
        ticks, is_missing = np.zeros(len(column), np.int64), np.ones(len(column), bool)
        for alike in by_shape(column):
            read = readings(alike)
            moments = read and (read.month_first if self.are_month_first else read.day_first)
            if moments is None or np.isnat(moments).any():
                is_wrong = True if moments is None else np.isnat(moments)
                raise InputError(holds(self.name, _example(alike, is_wrong), _CHANGED))
            ticks[alike.rows], is_missing[alike.rows] = moments.view(np.int64), False
        return pa.array(ticks, mask=is_missing)


def survey(texts: DataFrame, name: str, time_unit: str | None) -> tuple[Numbers | Dates, int]:
    """What the one column holds, and its number of rows. `name` is the user's name for it."""
    parts = tables_of(texts).pipe(lambda tables: [_examples(tables)]).collect()
    seen = {kind: text for examples, _ in reversed(parts) for kind, text in examples.items()}
    return _judged(seen, name, time_unit), sum(rows for _, rows in parts)


def _examples(tables: Iterable[pa.Table]) -> tuple[Examples, int]:
    seen: Examples = {}
    rows = 0
    for table in tables:
        rows += len(table)
        for shapes, alike in enumerate(by_shape(table[0].combine_chunks())):
            for kind, is_kind in _kinds(alike):
                if kind not in seen and np.any(is_kind):
                    seen[kind] = _example(alike, is_kind)
            if "neither" in seen and shapes > _SHAPES_FOR_A_COMPLAINT:
                break
        if "neither" in seen:
            break
    return seen, rows


def _kinds(alike: Alike) -> Iterator[tuple[str, Array | bool]]:
    if re.match(NUMBER_TEXT, alike.shape, re.ASCII):
        yield "number", True
        yield "fraction", not re.match(WHOLE_NUMBER_TEXT, alike.shape)
    elif read := readings(alike):
        no_day_first, no_month_first = np.isnat(read.day_first), np.isnat(read.month_first)
        yield "neither", no_day_first & no_month_first
        yield "date", ~(no_day_first & no_month_first)
        yield "only_day_first", no_month_first & ~no_day_first
        yield "only_month_first", no_day_first & ~no_month_first
        yield "either_order", ~no_day_first & ~no_month_first & (read.day_first != read.month_first)
        yield "zoned" if read.are_zoned else "zoneless", True
    else:
        yield "neither", True


def _example(alike: Alike, is_wanted: Array | bool) -> str:
    return str(alike.column[alike.rows[np.argmax(is_wanted)]].as_py().decode(errors="replace").strip(SPACE))


def _judged(seen: Examples, name: str, time_unit: str | None) -> Numbers | Dates:
    no_number = seen.get("neither", seen.get("date"))
    if no_number is None and ("number" in seen or time_unit):
        return Numbers(are_whole="fraction" not in seen)
    if no_number is not None and time_unit:
        complaint = (
            "but time_unit reads numbers. Correct it, or leave time_unit out if the column holds dates."
        )
        raise InputError(holds(name, no_number, complaint))
    if "number" in seen and "date" not in seen:
        raise InputError(holds(name, seen["neither"], NO_NUMBER))
    if no_date := seen.get("neither", seen.get("number")):
        raise InputError(holds(name, no_date, _NO_DATE))
    if "zoned" in seen and "zoneless" in seen:
        warn(
            f"Column {name!r} mixes times with an offset ({seen['zoned']!r}) and without "
            f"({seen['zoneless']!r}). Those without are read as UTC."
        )
    return Dates(name, _are_month_first(seen, name), are_zoned="zoned" in seen)


def _are_month_first(seen: Examples, name: str) -> bool:
    """One value such as 25/03/2024 settles the order for the whole column."""
    day_first, month_first = seen.get("only_day_first"), seen.get("only_month_first")
    if day_first and month_first:
        raise InputError(
            f"Column {name!r} holds both day-first dates ({day_first!r}) and month-first dates "
            f"({month_first!r}). Write them all one way."
        )
    if not (day_first or month_first) and "either_order" in seen:
        complaint = (
            "which could be day-first or month-first. "
            "Say which with time_format, such as d/M/yyyy or M/d/yyyy H:mm."
        )
        raise InputError(holds(name, seen["either_order"], complaint))
    return bool(month_first)
