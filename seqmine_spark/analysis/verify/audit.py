"""A result under test, and what every check asks of it: which rows are due, and which are wrong."""

import dataclasses
import math
from collections.abc import Callable, Iterable
from typing import Any

import pyarrow as pa

from seqmine_spark import reference
from seqmine_spark.analysis.verify import recount
from seqmine_spark.analysis.verify.questions import Question
from seqmine_spark.analysis.verify.recount import Counts, index_of
from seqmine_spark.analysis.verify.rows import Rows, Survey, rank
from seqmine_spark.analysis.verify.verdict import shown
from seqmine_spark.executors.interface import Distributed
from seqmine_spark.options import ContrastQuery, Query, RuleQuery, UtilityQuery
from seqmine_spark.plan.snapshot import Snapshot
from seqmine_spark.reference import Pattern
from seqmine_spark.reference.hierarchy import in_short
from seqmine_spark.search.filters import filter_items
from seqmine_spark.search.measure import UNITS

# The reference mines again if patterns times sequences stay under this: at most about half a minute.
MOST_TESTS_TO_MINE_AGAIN = 3_000_000
_MOST_EVENTS_TO_MINE_AGAIN = 200_000
# The plain miner reads the rest of a sequence again for each occurrence.
_LONGEST_TO_COUNT_AGAIN = 1000
# So many rows miss a fault in 1% of all with a chance of 0.99^600, or 1 in 400.
SAMPLED = 600


Miner = Callable[[Query], Distributed[pa.Table]]


class Audit:
    def __init__(
        self, snapshot: Snapshot, result: Distributed[pa.Table], question: Question, seed: int
    ) -> None:
        typed = filter_items(question, snapshot.item_type)
        filters: dict[str, Any] = {name: items.to_pylist() for name, items in typed.items()}
        self.snapshot, self.question, self.seed = snapshot, dataclasses.replace(question, **filters), seed
        limits = snapshot.constraints(question)._asdict()
        self.bounds = reference.Bounds(**{name: limits[name] for name in reference.Bounds._fields})
        self.kind, self.target = getattr(question, "kind", "all"), getattr(question, "target", None)
        self.by_utility, self.is_rules = isinstance(question, UtilityQuery), isinstance(question, RuleQuery)
        if isinstance(question, UtilityQuery):
            self.threshold = math.ceil((question.min_utility or 0) * UNITS)
        else:
            self.threshold = question.threshold(snapshot.sequences)
        is_small = snapshot.summary.events <= _MOST_EVENTS_TO_MINE_AGAIN and not self.by_utility
        if self.bounds.counts_occurrences:
            is_small &= snapshot.summary.events <= _LONGEST_TO_COUNT_AGAIN * snapshot.sequences
        self.affordable = MOST_TESTS_TO_MINE_AGAIN // max(snapshot.sequences, 100) * is_small
        self.rows, self.survey = read_once(result, max(SAMPLED, self.affordable), seed, bool(question.top_k))
        self.is_a_choice = isinstance(question, ContrastQuery) and bool(question.top_k)
        self.cut = self.survey.last if self.survey.rows == question.top_k and not self.is_a_choice else None

    @property
    def least(self) -> int:
        """The lowest score that a row of the answer can have."""
        return max(self.threshold, -self.cut[0]) if self.cut else self.threshold

    def count(self, patterns: list[Pattern]) -> Counts:
        bounds, by_utility, target = self.bounds, self.by_utility, self.target
        parts = self.snapshot.shards.map(
            lambda shard: recount.recount(shard, index_of(shard.block, bounds, by_utility), patterns, target)
        )
        return recount.summed(parts.collect(), patterns)

    def with_sides(self, patterns: Iterable[Pattern]) -> list[Pattern]:
        return with_sides(patterns, self.is_rules)

    def is_due(self, pattern: Pattern, counts: Counts) -> bool:
        """Whether the pattern belongs in the answer, its kind apart."""
        count = counts[pattern]
        score = count.utility if self.by_utility else count.support
        if not count.support or score < self.threshold or in_short(pattern, self.bounds) != pattern:
            return False
        if isinstance(self.question, RuleQuery) and (
            len(pattern) < 2 or count.support < self.question.min_confidence * counts[pattern[:-1]].support
        ):
            return False
        return reference.is_wanted(pattern, self.question) and not (
            self.cut and rank(pattern, score) > self.cut
        )

    def wrong_rows(self, most: int, counts: Counts) -> list[str]:
        faults, sample = [], self.survey.sample[:most]
        adjusted = {}
        if p_values := [row["p_value"] for _, _, row in sample if "p_value" in row and not self.is_a_choice]:
            adjusted = dict(zip(p_values, recount.q_values(self.survey.p_values, p_values), strict=True))
        for _, pattern, row in sample:
            for column, value in row.items() if counts[pattern].support else ():
                if column == "q_value":
                    truth = adjusted.get(row.get("p_value"), value)
                else:
                    truth = recount.true_value(column, pattern, counts, self.question.limits)
                if not _agree(column, value, truth):
                    faults.append(f"{shown(pattern)} has {column} {truth}, not {value}")
            if not self.is_due(pattern, counts):
                faults.append(f"{shown(pattern)} is extra")
        return faults


def read_once(
    result: Distributed[pa.Table], size: int, seed: int, has_top_k: bool
) -> tuple[Distributed[Rows], Survey]:
    """Evaluate a result once, and keep it in a compact form."""

    def compact(table: pa.Table) -> tuple[Rows, Survey]:
        rows = Rows.of(table)
        return rows, rows.survey(table, size, seed, has_top_k)

    kept = result.pipe(lambda tables: map(compact, filter(len, tables))).keep()
    surveys = kept.pipe(lambda parts: [Survey.total((survey for _, survey in parts), size)])
    return kept.map(lambda part: part[0]), Survey.total(surveys.collect(), size)


def with_sides(patterns: Iterable[Pattern], is_rules: bool) -> list[Pattern]:
    """A rule's measures need the supports of its two sides."""
    return [side for each in patterns for side in ((each, each[:-1], each[-1:]) if is_rules else (each,))]


def _agree(column: str, value: float | None, truth: float | None) -> bool:
    if value is None or truth is None:
        return value is truth
    return math.isclose(value, truth, rel_tol=1e-5 if column == "p_value" else 1e-12, abs_tol=1e-290)
