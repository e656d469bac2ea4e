"""The kinds of result: how each is recognised, ranked and explained."""

from dataclasses import dataclass

from seqmine_spark.errors import InputError

# The measure of a result with one row for each sequence: how many rows share a path.
TALLY = "sequences"


@dataclass(frozen=True)
class Kind:
    title: str
    noun: str  # what its rows are
    marks: tuple[str, ...]  # a result of this kind has all these columns
    path: tuple[str, ...]  # the columns that hold its steps
    order: tuple[str, ...]  # best first; a minus sign means descending
    ranking: str  # that order in words
    measure: str  # what the bars and ribbons show
    also: tuple[str, ...] = ()  # shown beside the measure
    meaning: str = ""


_PATTERN, _RULE = ("pattern",), ("antecedent", "consequent")

KINDS = (
    Kind(
        title="Predictions",
        noun="predictions",
        marks=(*_RULE, "confidence", "rank"),
        path=_RULE,
        order=("rank", "-confidence"),
        ranking="of best rank and confidence",
        measure=TALLY,
        meaning="The last step is the one expected next. Bars count the sequences it is predicted for.",
    ),
    Kind(
        title="Sequential rules",
        noun="rules",
        marks=(*_RULE, "support", "confidence", "lift"),
        path=_RULE,
        order=("-confidence", "-support"),
        ranking="of highest confidence",
        measure="confidence",
        also=("lift", "support"),
        meaning="Confidence is the share of sequences with the first steps that go on to the last. "
        "Lift compares that with the last step's share of all sequences.",
    ),
    Kind(
        title="Contrasting patterns",
        noun="patterns",
        marks=(*_PATTERN, "target_support", "other_support", "growth", "p_value", "q_value"),
        path=_PATTERN,
        order=("q_value", "p_value", "-target_support"),
        ranking="of lowest q value",
        measure="target_support",
        also=("other_support", "growth", "q_value"),
        meaning="Growth above 1 is more common in the target group, below 1 less. "
        "Of the patterns up to a q value of 0.05, at most 5% are expected to be chance.",
    ),
    Kind(
        title="High-utility patterns",
        noun="patterns",
        marks=(*_PATTERN, "utility", "support"),
        path=_PATTERN,
        order=("-utility", "-support"),
        ranking="of highest utility",
        measure="utility",
        also=("support",),
        meaning="Utility is the worth of a pattern's best match in each sequence, summed over sequences.",
    ),
    Kind(
        title="Pattern matches",
        noun="matches",
        marks=(*_PATTERN, "times"),
        path=_PATTERN,
        order=(),
        ranking="that were read first",
        measure=TALLY,
        meaning="Bars count the sequences that hold each pattern.",
    ),
    Kind(
        title="Sequential patterns",
        noun="patterns",
        marks=(*_PATTERN, "support", "relative_support"),
        path=_PATTERN,
        order=("-support",),
        ranking="of highest support",
        measure="support",
        also=("relative_support",),
        meaning="Support counts the sequences that hold these steps in this order.",
    ),
    Kind(
        title="Pattern features",
        noun="sequences",
        marks=("features",),
        path=(),
        order=(),
        ranking="that were read first",
        measure="",
    ),
    Kind(
        title="Profile",
        noun="thresholds",
        marks=("min_support", "min_count", "patterns"),
        path=(),
        order=("-min_count",),
        ranking="that are highest",
        measure="",
        meaning="The numbers of patterns are estimates. The last may be far too low.",
    ),
)


def kind_of(columns: list[str]) -> Kind:
    for kind in KINDS:
        if set(kind.marks) <= set(columns):
            return kind
    raise InputError(
        f"The columns {', '.join(columns)} are not those of a result. Give report what patterns, rules, "
        "contrast, high_utility, support, match, predict, features or profile returned, with all its columns."
    )
