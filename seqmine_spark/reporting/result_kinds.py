"""The kinds of result: how each is recognised, ranked and explained."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from seqmine_spark.errors import InputError
from seqmine_spark.model.types import is_list, type_name
from seqmine_spark.search.findings.differences import LEVEL

TALLY = "count"
"""The measure of a result with a row for each sequence: how many rows share a path."""
_FAR_FROM_CHANCE = 3


class Listing(NamedTuple):
    """Some of a result's rows, of which the best are drawn with bars."""

    title: str = ""
    holds: Callable[[pa.Table], pa.ChunkedArray] | None = None
    order: tuple[str, ...] = ()
    """If not the kind's own."""


@dataclass(frozen=True)
class Kind:
    title: str
    noun: str
    """What its rows are."""
    marks: tuple[str, ...] = ()
    """A result of this kind has all these columns."""
    path: tuple[str, ...] = ("pattern",)
    """The columns that hold its steps."""
    order: tuple[str, ...] = ()
    """Best first. A minus sign means descending."""
    ranking: str = "that come first"
    bars: tuple[str, ...] = ()
    also: tuple[str, ...] = ()
    """Shown beside the bars."""
    listings: tuple[Listing, ...] = (Listing(),)
    ribbons: str | None = None
    """The measure in its flow, if it has one."""
    meaning: str = ""
    if_none: str = "The result is empty. A lower threshold or looser limits may find something."
    """What it means that the listings are empty."""
    verdict: str = ""
    """Of the number of rows that are listed."""
    has_table: bool = True


def _steps(table: pa.Table) -> pa.ChunkedArray:
    return pc.list_value_length(table["pattern"])


def _differs(table: pa.Table, way: Callable[[pa.ChunkedArray, int], pa.ChunkedArray]) -> pa.ChunkedArray:
    return pc.and_(pc.less_equal(table["q_value"], LEVEL), way(table["growth"], 1))


_RULE = ("antecedent", "consequent")

CONTRAST = Kind(
    "What sets the group apart",
    "patterns",
    marks=("pattern", "target_share", "other_share", "target_support", "growth", "p_value", "q_value"),
    order=("q_value", "p_value", "-target_support"),
    ranking="of lowest q-value",
    bars=("target_share", "other_share"),
    also=("growth", "q_value"),
    listings=(
        Listing("More common in the target group", lambda table: _differs(table, pc.greater)),
        Listing("Less common in the target group", lambda table: _differs(table, pc.less)),
    ),
    meaning="Growth is the one share over the other. Only patterns with a q-value of at most 0.05 count as "
    "differences, and up to 5% of those may be chance.",
    verdict="The groups differ in {}.",
    if_none="Nothing differs: no pattern tells the groups apart by more than chance would.",
)
_SURPRISE = Kind(
    "Does the order matter?",
    "patterns",
    marks=("pattern", "support", "expected", "z_score"),
    order=("-z_score",),
    ranking="of highest z-score",
    bars=("support", "expected"),
    also=("z_score",),
    listings=(
        Listing("More often in this order", lambda table: pc.greater(table["z_score"], _FAR_FROM_CHANCE)),
        Listing(
            "Less often in this order",
            lambda table: pc.less(table["z_score"], -_FAR_FROM_CHANCE),
            ("z_score",),
        ),
    ),
    meaning="Expected is the support when each sequence's steps are shuffled. A z-score between "
    f"-{_FAR_FROM_CHANCE} and {_FAR_FROM_CHANCE} means that the items only go together.",
    verdict="The order matters in {}.",
    if_none="The order makes no difference: shuffled sequences hold these about as often.",
)
FUNNEL = Kind(
    "Funnel",
    "steps",
    marks=("pattern", "step", "itemset", "support", "conversion", "median_wait", "p90_wait"),
    bars=("support",),
    also=("conversion", "median_wait", "p90_wait"),
    listings=(),
    meaning="Support counts those who get as far as a step. Conversion and waits are from the step before.",
)
HIGHLIGHTS = Kind(
    "Highlights",
    "patterns",
    marks=("pattern", "support", "relative_support", "rank", "gain"),
    order=("rank",),
    bars=("relative_support",),
    also=("support", "gain"),
    ribbons="support",
    meaning="The few patterns that describe the data best, in that order. Each adds to those above it. "
    "Other events may lie between their steps.",
    if_none="No pattern stands out from chance.",
)
KINDS = (
    _SURPRISE,
    replace(_SURPRISE, noun="rules", marks=(*_RULE, *_SURPRISE.marks[1:]), path=_RULE),
    Kind(
        "Predictions",
        "predictions",
        marks=(*_RULE, "confidence", "rank"),
        path=_RULE,
        ranking="that come first for each rule",
        bars=(TALLY,),
        ribbons=TALLY,
        meaning="The last step is the one expected next. Bars count the sequences that it is predicted for.",
    ),
    Kind(
        "Sequential rules",
        "rules",
        marks=(*_RULE, "support", "confidence", "lift"),
        path=_RULE,
        order=("-confidence", "-support"),
        ranking="of highest confidence",
        bars=("confidence",),
        also=("lift", "support"),
        ribbons="support",
        meaning="Confidence is the share of sequences with the first steps that go on to the last. "
        "Lift compares that with the last step's share of all sequences.",
    ),
    CONTRAST,
    # Version 0.1.0 stored no shares.
    replace(
        CONTRAST,
        marks=("pattern", "other_support", *CONTRAST.marks[3:]),
        bars=("target_support", "other_support"),
    ),
    FUNNEL,
    HIGHLIGHTS,
    Kind(
        "Periodic patterns",
        "patterns",
        marks=("pattern", "support", "repeaters", "period"),
        order=("-support",),
        ranking="of highest support",
        bars=("support", "repeaters"),
        also=("period",),
        meaning="Repeaters are the sequences that repeat a pattern. Support counts the steady ones.",
    ),
    Kind(
        "High-utility patterns",
        "patterns",
        marks=("pattern", "utility", "support"),
        order=("-utility", "-support"),
        ranking="of highest utility",
        bars=("utility",),
        also=("support",),
        ribbons="utility",
        meaning="Utility is the worth of a pattern's best match in each sequence, summed over sequences.",
    ),
    Kind(
        "Pattern matches",
        "matches",
        marks=("pattern", "times"),
        ranking="that come first for each pattern",
        bars=(TALLY,),
        ribbons=TALLY,
        meaning="Bars count the matches of each pattern.",
    ),
    Kind(
        "Sequences",
        "sequences",
        marks=("path", "start", "end", "steps"),
        path=("path",),
        ranking="that come first for each path",
        bars=(TALLY,),
        ribbons=TALLY,
        meaning="Bars count the sequences that take exactly this path.",
    ),
    Kind(
        "Sequential patterns",
        "patterns",
        marks=("pattern", "support", "relative_support"),
        order=("-support",),
        ranking="of highest support",
        bars=("support",),
        also=("relative_support",),
        # Single steps always lead by support, and would hide the others.
        listings=(
            Listing("Patterns of several steps", lambda table: pc.greater(_steps(table), 1)),
            Listing("Patterns of one step", lambda table: pc.less_equal(_steps(table), 1)),
        ),
        ribbons="support",
        meaning="Support counts the sequences that hold these steps in this order.",
    ),
    Kind("Pattern features", "sequences", marks=("features",), path=(), listings=()),
    Kind(
        "Profile",
        "thresholds",
        marks=("min_support", "min_count", "patterns"),
        path=(),
        order=("-min_count",),
        listings=(),
        meaning="The numbers of patterns are estimates. The last may be far too low.",
    ),
)


def kind_of(schema: pa.Schema) -> Kind:
    columns = schema.names
    for kind in KINDS:
        if set(kind.marks) <= set(columns) and len(set(columns)) == len(columns):
            for name in kind.path:
                if not (is_list(found := schema.field(name).type) or pa.types.is_null(found)):
                    raise InputError(
                        f"Column {name} holds {type_name(found)}, not lists. Store results as Parquet."
                    )
            return kind
    raise InputError(
        f"The columns {', '.join(columns)} are not those of a result. "
        "Give report what a question returned, with all its columns."
    )
