"""Parsers of option values. Each takes its own output, a Python value or the text of a flag."""

import contextlib
import numbers
import os
import re
from collections.abc import Callable, Hashable
from datetime import timedelta
from decimal import Decimal, InvalidOperation
from typing import Any

Duration = timedelta | Decimal

MAX_TOP_K = 5_000_000
MOST_FEW = 10_000
CALENDAR_UNITS = ("day", "week", "month")

_MICROSECONDS = {"us": 1, "ms": 10**3, "s": 10**6, "m": 60 * 10**6, "h": 3600 * 10**6, "d": 86400 * 10**6}
_BYTES = {"k": 2**10, "m": 2**20, "g": 2**30}

ARROW = "->"
LEVELS_APART = " > "


def number(value: Any, expected: str = "a number") -> Decimal:
    """The decimal that the user typed: 0.07 is seven hundredths, not the nearest float."""
    if isinstance(value, str | numbers.Real | Decimal):
        with contextlib.suppress(InvalidOperation):
            if (exact := Decimal(str(value))).is_finite():
                return exact
    raise ValueError(expected)


def count(value: Any) -> int:
    expected = "a whole number of at least 1"
    exact = number(value, expected)
    if exact < 1 or exact != exact.to_integral_value():
        raise ValueError(expected)
    return int(exact)


def fraction(value: Any) -> Decimal:
    expected = "a fraction above 0 and at most 1, such as 0.01 for 1%"
    exact = number(value, expected)
    if not 0 < exact <= 1:
        raise ValueError(expected)
    return exact


def probability(value: Any) -> Decimal:
    expected = "a fraction from 0 to 1"
    if not 0 <= (exact := number(value, expected)) <= 1:
        raise ValueError(expected)
    return exact


def positive(value: Any) -> Decimal:
    expected = "a number above 0"
    if (exact := number(value, expected)) <= 0:
        raise ValueError(expected)
    return exact


def top_k(value: Any) -> int:
    if (k := count(value)) > MAX_TOP_K:
        raise ValueError(f"at most {MAX_TOP_K:,}; for more patterns, give a threshold instead")
    return k


def few(value: Any) -> int:
    if (number_given := count(value)) > MOST_FEW:
        raise ValueError(f"at most {MOST_FEW:,}")
    return number_given


def duration(value: Any) -> Duration:
    expected = 'a duration such as "90s", "10m", "2h" or "7d", or a number on numeric time, and not negative'
    if isinstance(value, str) and (match := re.fullmatch(r"(\d+\.?\d*) *(us|ms|[smhd])", value.strip())):
        try:
            return timedelta(microseconds=round(Decimal(match[1]) * _MICROSECONDS[match[2]]))
        except OverflowError:
            raise ValueError(f"at most {timedelta.max.days} days") from None
    if isinstance(value, timedelta) and value >= timedelta(0):
        return value
    if (exact := number(value, expected)) < 0:
        raise ValueError(expected)
    return exact


def duration_text(value: Duration) -> str:
    """The shortest text that `duration` reads back as this value."""
    if isinstance(value, Decimal):
        return str(value)
    micros = value // timedelta(microseconds=1)
    return next(
        f"{micros // size}{unit}" for unit, size in reversed(_MICROSECONDS.items()) if micros % size == 0
    )


def bucket(value: Any) -> Duration | str:
    if value in CALENDAR_UNITS:
        return str(value)
    with contextlib.suppress(ValueError):
        if width := duration(value):
            return width
    raise ValueError('day, week, month, or a duration above 0 such as "10m"')


def size(value: Any) -> int:
    """Bytes."""
    if isinstance(value, str) and (match := re.fullmatch(r"(\d+\.?\d*) *([kmg])i?b?", value.strip().lower())):
        value = int(Decimal(match[1]) * _BYTES[match[2]])
    if isinstance(value, int) and value >= _BYTES["k"]:
        return value
    raise ValueError('a size of at least 1k, such as "512m" or "2g"')


def switch(value: Any) -> bool:
    if not isinstance(value, bool):
        raise ValueError("true or false")
    return value


def text(value: Any) -> str:
    value = value.__fspath__() if hasattr(value, "__fspath__") else value
    if not isinstance(value, str) or not value:
        raise ValueError("text that is not empty")
    return value


def path(value: Any) -> str:
    """No shell expands the ~ in a keyword, a config file or --output=~/paths."""
    return os.path.expanduser(text(value))  # noqa: PTH111 - Path would spoil a URL


def is_typed_pattern(text: str) -> bool:
    """Whether this is clearly a pattern, and no path or lone item."""
    return ARROW in text or bool(re.fullmatch(r"\s*(\[.*\]|\(.*,.*\))\s*", text, re.DOTALL))


def item(value: Any) -> Any:
    if value is None or isinstance(value, tuple | frozenset) or not isinstance(value, Hashable):
        raise ValueError("an item or a list of items")
    return value


def one_of(*choices: str) -> Callable[[Any], str]:
    def parse(value: Any) -> str:
        if value not in choices:
            raise ValueError(f"one of {', '.join(choices)}")
        return str(value)

    return parse
