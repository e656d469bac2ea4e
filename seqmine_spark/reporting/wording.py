"""Values as the page shows them. All of this is plain text; the template escapes it."""

import math
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from seqmine_spark.reporting.excerpt import Row
from seqmine_spark.reporting.views import Kind

_SHARES = ("relative_support", "confidence")
_MEASURES = (*_SHARES, "lift", "growth", "p_value", "q_value", "utility", "min_support")
_COUNTS = (
    "support",
    "target_support",
    "other_support",
    "sequences",
    "length",
    "rank",
    "min_count",
    "patterns",
)
_MOST_LETTERS, _MOST_PARTS = 80, 12

Steps = list[list[str]]


def steps_of(row: Row, kind: Kind) -> Steps:
    """A pattern, or a rule with its consequent as the last step."""
    itemsets = [*(row[kind.path[0]] or []), *(row[name] for name in kind.path[1:])]
    return [[str(item) for item in itemset or []] for itemset in itemsets]


def abridged(steps: Steps) -> Steps:
    return [
        [step] if isinstance(step, str) else list(map(cut, _both_ends(step, "items")))
        for step in _both_ends(steps, "steps")
    ]


def cut(text: str, most: int = _MOST_LETTERS) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"


def heading(name: str) -> str:
    return name.replace("_", " ") if is_number(name) else name


def is_number(column: str) -> bool:
    return column in _MEASURES or column in _COUNTS


def cell(column: str, value: Any) -> str:
    if value is None:
        return "\N{EN DASH}"
    if isinstance(value, list):
        return ", ".join(cut(str(part)) for part in _both_ends(value, "values"))
    if not is_number(column) or not isinstance(value, int | float | Decimal):
        return cut(str(value), 3 * _MOST_LETTERS)
    if math.isinf(value):
        return "∞"
    if column in _SHARES:
        return f"{value:.1%}" if value >= 0.01 else f"{value * 100:.2g}%"
    return f"{value:,.0f}" if column in _COUNTS or value >= 100 else f"{value:.3g}"


def setting(value: Any) -> str:
    if isinstance(value, Mapping):
        return ", ".join(f"{name}: {setting(part)}" for name, part in value.items())
    if isinstance(value, list | tuple):
        return ", ".join(map(setting, _both_ends(list(value), "values")))
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:g}"
    return f"{value:,}" if isinstance(value, int) else cut(str(value), 5 * _MOST_LETTERS)


def _both_ends(parts: list[Any], noun: str) -> list[Any]:
    if len(parts) <= _MOST_PARTS:
        return parts
    return [*parts[: _MOST_PARTS - 3], f"… {len(parts) - _MOST_PARTS + 1:,} more {noun} …", *parts[-2:]]
