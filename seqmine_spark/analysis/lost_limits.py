"""A result that has lost its notes, as in Polars, may have had limits that it no longer names."""

import pyarrow.compute as pc

from seqmine_spark.analysis.contrast import OTHER_SUPPORT
from seqmine_spark.analysis.given import Given, given_groups
from seqmine_spark.analysis.rules import LIFT
from seqmine_spark.errors import OptionError
from seqmine_spark.executors.source import Source
from seqmine_spark.model.results import ANTECEDENT, LENGTH, PATTERN, SUPPORT
from seqmine_spark.options import Matching
from seqmine_spark.plan.snapshot import Snapshot
from seqmine_spark.plan.summing import count_in
from seqmine_spark.search.findings.differences import TARGET_SUPPORT
from seqmine_spark.stages import stage


def require_no_lost_limits(snapshot: Snapshot, given: Source) -> None:
    """Refuses a frame without notes that has a result's columns, unless they show that it had none."""
    names = {*given.schema.names}
    if {ANTECEDENT, LIFT} <= names:  # any limit makes lift null
        had_none = not sum(given.tables([LIFT]).map(lambda table: table[0].null_count).collect())
    elif {PATTERN, TARGET_SUPPORT, OTHER_SUPPORT} <= names:
        had_none = _holds_without_limits(snapshot, given, [TARGET_SUPPORT, OTHER_SUPPORT])
    else:
        had_none = not {PATTERN, SUPPORT, LENGTH} <= names or _holds_without_limits(
            snapshot, given, [SUPPORT]
        )
    if not had_none:
        raise OptionError(
            "This result no longer says under which limits it was mined: Polars drops that note, and so does "
            "a move between pandas and Spark. Give the limits again, such as max_gap. If there were none, "
            "give max_gap=None, or only its pattern column."
        )


def _holds_without_limits(snapshot: Snapshot, given: Source, supports: list[str]) -> bool:
    """On the same data a limit can only lower supports, so their sum tells."""
    stated = given.tables(supports).flat_map(
        lambda table: (pc.sum(each).as_py() or 0 for each in table.columns)
    )
    counted = count_in(snapshot, *given_groups(snapshot, given, warns=False), Given.patterns, Matching())
    with stage("count"):
        totals = counted.map(lambda pair: int(pair[1].nodes["score"][pair[0].nodes].sum())).collect()
    return bool(sum(totals) == sum(stated.collect()))
