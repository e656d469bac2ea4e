"""Patterns typed as commands print them, `cart -> (coupon, purchase)`, or as JSON."""

from collections.abc import Iterable

import pyarrow as pa

from seqmine_spark.errors import OptionError
from seqmine_spark.ingest.cells import Steps, steps_in
from seqmine_spark.options.values import ARROW
from seqmine_spark.search.filters import as_value


def typed_patterns(texts: Iterable[str], item_type: pa.DataType) -> pa.Array:
    """In the type of the data's items."""
    patterns = [
        [[as_value("A pattern", item, item_type)[0] for item in step] for step in _steps(text)]
        for text in texts
    ]
    return pa.array(patterns, pa.list_(pa.list_(item_type)))


def _steps(text: str) -> Steps:
    steps = steps_in(text) if text.lstrip().startswith("[") else None
    if steps is None:
        steps = [_itemset(step.strip()) for step in text.split(ARROW)]
    if not (steps and all(step and all(step) for step in steps)):
        raise OptionError(
            f"The pattern {text[:200]!r} has an empty step or item. "
            'Write it as cart -> (coupon, purchase), or as [["cart"], ["coupon", "purchase"]].'
        )
    return steps


def _itemset(step: str) -> list[str | None]:
    """A lone item is printed without brackets, so `(direct)` is one with brackets in its name."""
    if step.startswith("(") and step.endswith(")") and "," in step:
        return [item.strip() for item in step[1:-1].split(",")]
    return [step]
