"""Which question a result answers."""

from typing import Any

import pyarrow as pa

from seqmine_spark.errors import InputError
from seqmine_spark.model.schemas import origin_of
from seqmine_spark.options import ContrastQuery, Query, RuleQuery, UtilityQuery

Question = Query | UtilityQuery

# The columns that a result must have, and those that are checked if it has them.
_COLUMNS: dict[type[Question], tuple[list[str], list[str]]] = {
    RuleQuery: (["antecedent", "consequent", "support"], ["relative_support", "confidence", "lift"]),
    ContrastQuery: (
        ["pattern", "target_support", "other_support"],
        ["target_share", "other_share", "growth", "p_value", "q_value"],
    ),
    UtilityQuery: (["pattern", "utility"], ["support", "length"]),
    Query: (["pattern", "support"], ["relative_support", "length"]),
}


def question_of(schema: pa.Schema, given: dict[str, Any]) -> Question:
    """With the options that the result remembers, and the given ones in their place."""
    remembered = origin_of(schema).get("options", {})
    if "min_support" in given or "min_count" in given:
        remembered = remembered | {"min_support": None, "min_count": None}
    for question, (needed, _) in _COLUMNS.items():
        if set(needed) <= set(schema.names):
            return question.of(
                {name: each for name, each in remembered.items() if name in question.names()} | given
            )
    raise InputError(
        "verify takes a result of patterns, rules, contrast or high_utility, with its supports or "
        f"utilities. This one has the columns {', '.join(schema.names)}."
    )


def columns_to_check(question: Question, schema: pa.Schema) -> list[str]:
    needed, derived = _COLUMNS[type(question)]
    return [name for name in needed + derived if name in schema.names]
