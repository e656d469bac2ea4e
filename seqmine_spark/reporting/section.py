"""What a page says and draws of one result."""

import itertools
import json
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from seqmine_spark.reporting import wording
from seqmine_spark.reporting.digests import MOST_ROWS
from seqmine_spark.reporting.excerpt import Excerpt, Row
from seqmine_spark.reporting.flow import Flow, flow_of
from seqmine_spark.reporting.result_kinds import FUNNEL, Kind

_MOST_BARS, _MOST_FUNNELS, _MOST_COLUMNS, _MOST_SEARCHED = 10, 12, 30, 10_000


class Line(NamedTuple):
    steps: wording.Steps
    row: Row


class Chart(NamedTuple):
    title: str
    lines: list[Line]
    total: int
    longest: float
    """The value of a full bar."""
    steps: wording.Steps | None = None
    """Of a funnel."""


@dataclass(frozen=True)
class Section:
    excerpt: Excerpt
    record: Mapping[str, Any] = field(default_factory=dict)
    room: int = MOST_ROWS
    """The most rows in its table, and in any other view."""

    @property
    def kind(self) -> Kind:
        return self.excerpt.kind

    @property
    def options(self) -> dict[str, Any]:
        return {**self.excerpt.origin.get("options", {}), **self.record.get("options", {})}

    @property
    def figures(self) -> dict[str, Any]:
        origin, summary = self.excerpt.origin, self.record.get("summary", {})
        figures = self.record.get("statistics") or {
            "sequences": summary.get("sequences", origin.get("sequences")),
            "events": summary.get("events"),
            "distinct items": summary.get("items"),
            "least support": self.record.get("threshold", origin.get("threshold")),
        }
        total, noun = self.excerpt.rows.total, self.kind.noun
        own = {} if "statistics" in self.record else {wording.counted(total, noun).split()[-1]: total}
        return {name: figure for name, figure in {**figures, **own}.items() if figure is not None}

    @property
    def verdict(self) -> str:
        found = sum(listed.total for listed in self.excerpt.listed)
        if not (found if self.kind.listings else self.excerpt.rows.total):
            return self.kind.if_none
        return self.kind.verdict.format(wording.counted(found, self.kind.noun))

    @property
    def meaning(self) -> str:
        counts_occurrences = self.options.get("count") == "occurrences"
        return self.kind.meaning + " Here every occurrence counts, not every sequence." * counts_occurrences

    @property
    def groups(self) -> str:
        """The sizes of a contrast's groups. A frame that has lost its notes still has the shares."""
        origin = self.excerpt.origin
        if "targets" in origin:
            sizes = [origin["targets"], origin["sequences"] - origin["targets"]]
        else:
            sizes = [
                round(row[f"{group}_support"] / row[f"{group}_share"])
                for group in ("target", "other")
                for row in [row for row in self.excerpt.rows.best if row.get(f"{group}_share")][:1]
            ]
        if len(sizes) < 2:
            return ""
        return f"The target group has {wording.counted(sizes[0], 'sequences')}, against {sizes[1]:,} others."

    @cached_property
    def charts(self) -> list[Chart]:
        if self.kind is FUNNEL:
            return self._funnels[: min(self.room, _MOST_FUNNELS)]
        shown = [listed.best[: min(self.room, _MOST_BARS)] for listed in self.excerpt.listed]
        longest = max((row[bar] or 0 for rows in shown for row in rows for bar in self.kind.bars), default=0)
        return [
            Chart(listing.title, self._lines(rows), listed.total, float(longest) or 1)
            for listing, listed, rows in zip(self.kind.listings, self.excerpt.listed, shown, strict=True)
            if rows
        ]

    @property
    def funnels_left_out(self) -> bool:
        return self.kind is FUNNEL and sum(chart.total for chart in self.charts) < self.excerpt.rows.total

    @property
    def flow(self) -> Flow | None:
        if not (measure := self.kind.ribbons):
            return None
        rows = self.excerpt.listed[0].best[: self.room]
        return flow_of([(self._steps(row), float(row[measure] or 0)) for row in rows])

    @cached_property
    def columns(self) -> list[tuple[str, str, bool]]:
        """Of the table: each one's name, its heading, and whether it holds numbers."""
        names = [name for name in self.excerpt.columns if name not in self.kind.path[1:]][:_MOST_COLUMNS]
        return [(name, wording.heading(name), wording.is_number(name)) for name in names]

    @property
    def lines(self) -> list[Line]:
        return self._lines(self.excerpt.rows.best[: self.room]) if self.kind.has_table else []

    def cell(self, column: str, row: Row) -> str:
        return wording.cell(column, row[column], self.excerpt.origin.get("is_clock", False))

    def searched(self, row: Row) -> str:
        """The row's steps, and its other texts, as JSON and not abridged."""
        others = [name for name, _, is_number in self.columns if not (is_number or name in self.kind.path)]
        steps, texts = self._steps(row), [str(row[name])[:_MOST_SEARCHED] for name in others]
        sizes = itertools.accumulate(len(item) + 1 for step in steps for item in step)
        if any(size > _MOST_SEARCHED for size in sizes):
            texts, steps = [*texts, " ".join(dict.fromkeys(itertools.chain(*steps)))], []
        return json.dumps(
            [steps, " ".join(texts)[:_MOST_SEARCHED]], ensure_ascii=False, separators=(",", ":")
        )

    @cached_property
    def _funnels(self) -> list[Chart]:
        by_funnel: dict[str, list[Row]] = defaultdict(list)
        for row in self.excerpt.rows.best:
            by_funnel[repr((row["pattern"], row.get("label")))].append(row)
        charts = []
        for rows in by_funnel.values():
            rows.sort(key=lambda row: row["step"])
            first = rows[0]
            label = (
                "No label" if first.get("label") is None else f"Labelled {wording.cut(str(first['label']))}"
            )
            lines = [
                Line(wording.abridged([list(map(str, row["itemset"]))]), row) for row in rows[: self.room]
            ]
            steps = wording.abridged(self._steps(first))
            charts.append(Chart(label * ("label" in first), lines, len(rows), first["support"] or 1, steps))
        return charts

    def _lines(self, rows: list[Row]) -> list[Line]:
        return [Line(wording.abridged(self._steps(row)), row) for row in rows]

    def _steps(self, row: Row) -> wording.Steps:
        """A pattern, or a rule with its consequent as the last step."""
        path = self.kind.path
        itemsets = [*(row[path[0]] or []), *(row[name] for name in path[1:])] if path else []
        return [list(map(str, itemset or [])) for itemset in itemsets]
