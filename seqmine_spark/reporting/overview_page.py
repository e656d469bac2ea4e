"""The page of a first look at a database, and the few lines that a notebook shows of one."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import PurePath
from typing import Any

import pyarrow as pa

from seqmine_spark.analysis.overview import Overview
from seqmine_spark.executors.source import TableSource
from seqmine_spark.model.schemas import origin_of
from seqmine_spark.plan.snapshot import Summary
from seqmine_spark.reporting import wording
from seqmine_spark.reporting.excerpt import excerpt_of
from seqmine_spark.reporting.page import Head, render, template
from seqmine_spark.reporting.result_kinds import CONTRAST, HIGHLIGHTS, Kind
from seqmine_spark.reporting.section import Section

_SHARES = Kind("", "items", bars=("relative_support",), also=("support",))
_STARTS = replace(_SHARES, title="How sequences start", meaning="The commonest items in their first step.")
_ENDS = replace(_SHARES, title="How they end", meaning="The commonest items in their last step.")
_PATHS = replace(_SHARES, title="The commonest whole paths", if_none="No two sequences take the same path.")
_PAIRS = Kind(
    "What follows what",
    "pairs",
    order=("-support",),
    bars=("support",),
    also=("conversion", "median_wait", "p90_wait"),
    meaning="The commonest steps that come straight after each other. Conversion is the share of those with "
    "the first that go straight on to the second.",
    if_none="No sequence has a second step.",
)


def overview_page(
    overview: Overview, left_out: Mapping[str, int], options: Mapping[str, Any], title: str | None
) -> str:
    name = PurePath(options.get("input") or options.get("input_table") or "").name
    title = title or (f"Overview of {name}" if name else "Overview")
    head = Head(
        title, overview.statistics, options, {"summary": {"left_out": left_out}}, list(_notes(overview))
    )
    excerpts = (
        excerpt_of(TableSource(table), replace(kind, has_table=False)) for kind, table in _parts(overview)
    )
    return render(head, list(map(Section, excerpts)))


def _parts(overview: Overview) -> Iterator[tuple[Kind, pa.Table]]:
    if has_several := overview.statistics["sequences"] > 1:
        distinct = wording.counted(overview.distinct_paths, "distinct paths")
        yield _STARTS, overview.starts
        yield _ENDS, overview.ends
        yield replace(_PATHS, meaning=f"From first step to last. The log has {distinct}."), overview.paths
    yield _PAIRS, overview.pairs
    highlights = HIGHLIGHTS if has_several else replace(HIGHLIGHTS, bars=("gain",), also=())
    yield replace(highlights, ribbons=None), overview.highlights
    for table in overview.contrasts:
        label = wording.cut(str(origin_of(table.schema)["options"]["target"]), 60)
        yield replace(CONTRAST, title=f"What sets the label {label} apart"), table


def _notes(overview: Overview) -> Iterator[str]:
    counted = "the sequences that hold" if overview.statistics["sequences"] > 1 else "the occurrences of"
    yield f"A step is what happens at one time. Support counts {counted} a pattern."
    if overview.unlabelled:
        unlabelled = wording.counted(overview.unlabelled, "sequences")
        yield f"Left out of the comparison: {unlabelled} without a label."
    if overview.labels == 1:
        yield "There is only one label, so there is nothing to compare."
    elif overview.labels > max(2, compared := len(overview.contrasts)):
        yield f"Of {overview.labels:,} labels, the {compared} commonest are compared with the rest."


def database_card(summary: Summary | None, options: Mapping[str, Any]) -> str:
    return template("database.html").render(summary=summary, options=options)
