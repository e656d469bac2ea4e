"""Values as text for a terminal."""

from decimal import Decimal
from typing import Any

from seqmine_spark.model.percentages import percentage


def printable(text: str) -> str:
    """Spell out control characters, so that data cannot steer the terminal or forge a log line."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def cell_text(column: str, value: Any) -> str:
    if isinstance(value, list):
        is_pattern = any(isinstance(part, list) for part in value)
        return printable(" -> ".join(map(_itemset_text, value if is_pattern else [value])))
    if isinstance(value, float | Decimal):
        if column in ("relative_support", "confidence"):
            return percentage(float(value), 2)
        return f"{value:,.0f}" if abs(float(value)) >= 1000 else f"{value:.4g}"
    if isinstance(value, int) and not isinstance(value, bool):
        return f"{value:,}"
    return "" if value is None else printable(str(value))


def _itemset_text(items: list[Any]) -> str:
    return str(items[0]) if len(items) == 1 else f"({', '.join(map(str, items))})"
