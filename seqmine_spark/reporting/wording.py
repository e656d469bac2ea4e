"""Values as the page shows them. All of this is plain text; the template escapes it."""

import math
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from seqmine_spark.model.percentages import percentage

_SHARES = {"relative_support", "confidence", "conversion", "target_share", "other_share", "min_support"}
_CHANCES = {"p_value", "q_value"}
_DURATIONS = {"median_wait", "p90_wait", "period"}
_COUNTS = {"support", "target_support", "other_support", "count", "repeaters", "min_count", "patterns"}
_COUNTS |= {"length", "rank", "step", "steps"}
_NUMBERS = (
    _SHARES | _CHANCES | _DURATIONS | _COUNTS | {"lift", "growth", "utility", "gain", "expected", "z_score"}
)
_HEADINGS = {
    "relative_support": "share",
    "target_share": "in the target",
    "other_share": "in the others",
    "median_wait": "median wait",
    "p90_wait": "90% wait at most",
    "gain": "bits saved",
    "p_value": "p-value",
    "q_value": "q-value",
    "z_score": "z-score",
}
_UNITS = ((2 * 86_400, 86_400, "days"), (2 * 3600, 3600, "h"), (120, 60, "min"))
_MOST_LETTERS, _MOST_STEPS, _MOST_ITEMS = 200, 12, 36

Steps = list[list[str]]


def abridged(steps: Steps) -> Steps:
    room = _MOST_ITEMS // min(max(len(steps), 3), _MOST_STEPS)
    return [
        [step] if isinstance(step, str) else list(map(cut, _both_ends(step, "items", room + 1)))
        for step in _both_ends(steps, "steps")
    ]


def cut(text: str, most: int = _MOST_LETTERS) -> str:
    """Names such as URLs often differ only at their ends."""
    return text if len(text) <= most else f"{text[: most // 2]}…{text[1 - most // 2 :]}"


def counted(count: int, plural: str) -> str:
    singular = plural.removesuffix("es" if plural.endswith("ches") else "s")
    return f"{count:,} {singular if count == 1 else plural}"


def heading(name: str) -> str:
    return _HEADINGS.get(name, name.replace("_", " ")) if is_number(name) else cut(name)


def is_number(column: str) -> bool:
    return column in _NUMBERS


def cell(column: str, value: Any, is_clock: bool = False) -> str:
    if value is None:
        return "\N{EN DASH}"
    if isinstance(value, list):
        return cut(", ".join(map(str, _both_ends(value, "values"))), 2 * _MOST_LETTERS)
    if not is_number(column) or not isinstance(value, int | float | Decimal):
        return cut(str(value))
    if not math.isfinite(value):
        return str(value).replace("inf", "∞")
    if column in _SHARES:
        return f"{value:.0%}" if value in (0, 1) else percentage(float(value), 1)
    if column in _CHANCES:
        return f"{value:.2g}" if value else "< 1e-300"
    if column in _DURATIONS and is_clock:
        size, unit = next(((size, unit) for least, size, unit in _UNITS if value >= least), (1, "s"))
        return f"{number(float(value) / size)} {unit}"
    if column == "utility" and value >= 1:
        return f"{value:,.2f}".removesuffix(".00")
    return f"{value:,.0f}" if column in _COUNTS else number(float(value))


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def setting(value: Any) -> str:
    if isinstance(value, Mapping):
        text = ", ".join(f"{name}: {setting(part)}" for name, part in value.items())
    elif isinstance(value, list | tuple):
        text = ", ".join(map(setting, _both_ends(list(value), "values")))
    elif isinstance(value, bool):
        text = "yes" if value else "no"
    else:
        text = f"{value:,}" if isinstance(value, int | float) else str(value)
    return cut(text, 2 * _MOST_LETTERS)


def _both_ends(parts: list[Any], noun: str, most: int = _MOST_STEPS) -> list[Any]:
    if len(parts) <= most:
        return parts
    return [*parts[: most - 3], f"… {len(parts) - most + 1:,} more {noun} …", *parts[-2:]]
