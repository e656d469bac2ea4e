"""From an excerpt to the text of the page."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

import jinja2

from seqmine_spark.reporting import wording
from seqmine_spark.reporting.excerpt import Excerpt, Row
from seqmine_spark.reporting.flow import Flow, Path, flow_of, packed_library

SIGNATURE = '<meta name="generator" content="seqmine report">'

_LEADING = 10
_NOT_OF_THE_RUN = ("options", "statistics", "tool", "format_version")
_PALETTE = (
    *("#2f6fd0", "#e07b1a", "#1f9d74", "#c8405a", "#8257c9"),
    *("#1499b5", "#b39412", "#cf5ba8", "#6a9a23", "#96623c"),
)
_GREY = "#7d8796"


class Line(NamedTuple):
    steps: wording.Steps
    row: Row


def render(excerpt: Excerpt, record: Mapping[str, Any], title: str | None) -> str:
    kind = excerpt.kind
    paths = _lines(excerpt, excerpt.paths) if kind.path else []
    # Single steps always lead by support, and say nothing of order.
    ordered = [line for line in paths if len(line.steps) > 1]
    leading = (ordered or paths)[:_LEADING]
    colours = _colours(ordered or paths)
    flow = _flow(excerpt, ordered, colours)
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("page.html").render(
        signature=SIGNATURE,
        title=title or kind.title,
        kind=kind,
        total=excerpt.total,
        figures=_figures(excerpt, record),
        options={**excerpt.origin.get("options", {}), **record.get("options", {})},
        run={name: value for name, value in record.items() if name not in _NOT_OF_THE_RUN},
        leading=leading,
        skips_single_steps=0 < len(ordered) < len(paths),
        highest=max((line.row[kind.measure] or 0 for line in leading), default=0) or 1,
        flow=flow,
        library=packed_library() if flow else "",
        columns=[name for name in excerpt.columns if name not in kind.path[1:]],
        lines=_lines(excerpt, excerpt.rows),
        palette=_PALETTE,
        colours=colours,
        wording=wording,
    )


def _lines(excerpt: Excerpt, rows: list[Row]) -> list[Line]:
    kind = excerpt.kind
    return [Line(wording.abridged(wording.steps_of(row, kind)) if kind.path else [], row) for row in rows]


def _colours(lines: list[Line]) -> dict[str, str]:
    """The items that are most seen near the top get a colour each, the same all over the page."""
    seen = Counter(item for line in lines[: 6 * _LEADING] for step in line.steps for item in step)
    commonest = [item for item, _ in seen.most_common()]
    return defaultdict(lambda: _GREY, zip(commonest, _PALETTE, strict=False))


def _flow(excerpt: Excerpt, lines: list[Line], colours: dict[str, str]) -> Flow | None:
    kind = excerpt.kind
    measure = "support" if kind.measure == "confidence" else kind.measure
    paths = [
        Path(line.steps, float(line.row[measure] or 0), wording.cell(measure, line.row[measure]))
        for line in lines
        if all(line.steps)
    ]
    starts, ends = ({tuple(path.steps[at]) for path in paths} for at in (0, -1))
    return flow_of(paths, colours, wording.heading(measure), by_their_ends=len(ends) < len(starts))


def _figures(excerpt: Excerpt, record: Mapping[str, Any]) -> dict[str, int]:
    if "statistics" in record:
        return dict(record["statistics"])
    summary = record.get("summary", {})
    figures = {
        "sequences": summary.get("sequences", excerpt.origin.get("sequences")),
        "events": summary.get("events"),
        "distinct items": summary.get("items"),
        "least support": record.get("threshold", excerpt.origin.get("threshold")),
    }
    noun = "row" if excerpt.total == 1 else excerpt.kind.noun
    return {noun: excerpt.total} | {name: n for name, n in figures.items() if n is not None}
