"""The Sankey diagram of where paths go, drawn by Plotly."""

import base64
import functools
import gzip
import html
from itertools import pairwise
from typing import Any, NamedTuple

from seqmine_spark.reporting.wording import Steps, cut

# Node: the place in the path, and the step's items.
Node = tuple[int, tuple[str, ...]]

_MOST_PATHS, _MOST_NODES_IN_A_COLUMN = 30, 8


class Path(NamedTuple):
    steps: Steps
    weight: float
    weight_text: str


class Flow(NamedTuple):
    trace: dict[str, Any]
    paths: int  # how many were drawn
    measure: str
    height: int


def flow_of(paths: list[Path], colours: dict[str, str], measure: str, by_their_ends: bool) -> Flow | None:
    """Supports overlap and must not be added, so a ribbon is as wide as the heaviest path that uses it."""
    links: dict[tuple[Node, Node], Path] = {}
    nodes: dict[Node, None] = {}
    drawn = 0
    for path in paths:
        start = -len(path.steps) if by_their_ends else 0
        route = [(place, tuple(step)) for place, step in enumerate(path.steps, start)]
        if (
            len(route) < 2
            or path.weight <= 0
            or _tallest(nodes | dict.fromkeys(route)) > _MOST_NODES_IN_A_COLUMN
        ):
            continue
        nodes |= dict.fromkeys(route)
        for link in pairwise(route):
            links[link] = max(links.get(link, path), path, key=lambda each: each.weight)
        drawn += 1
        if drawn == _MOST_PATHS:
            break
    if not links:
        return None
    number = {node: at for at, node in enumerate(nodes)}
    trace = {
        "type": "sankey",
        "node": {
            "label": [_label(cut(" + ".join(items), 32)) for _, items in nodes],
            "color": [colours[items[0]] for _, items in nodes],
            "align": "right" if by_their_ends else "left",
            "pad": 16,
            "thickness": 14,
            "line": {"width": 0},
            "hovertemplate": "%{label}<extra></extra>",
        },
        "link": {
            "source": [number[source] for source, _ in links],
            "target": [number[target] for _, target in links],
            "value": [path.weight for path in links.values()],
            "color": [f"{colours[items[0]]}40" for (_, items), _ in links],
            "customdata": [_hover(path, measure) for path in links.values()],
            "hovertemplate": "%{customdata}<extra></extra>",
        },
    }
    return Flow(trace, drawn, measure, height=120 + 42 * _tallest(nodes))


@functools.cache
def packed_library() -> str:
    """plotly.js at a third of its size; the page unpacks it."""
    from plotly.offline import get_plotlyjs  # slow to import, and only a report needs it

    return base64.b64encode(gzip.compress(get_plotlyjs().encode(), compresslevel=6, mtime=0)).decode()


def _tallest(nodes: dict[Node, None]) -> int:
    places = [place for place, _ in nodes]
    return max(map(places.count, set(places)))


def _hover(path: Path, measure: str) -> str:
    steps = " → ".join(" + ".join(step) for step in path.steps)
    return f"{_label(cut(steps, 120))}<br>{measure} {path.weight_text}"


def _label(text: str) -> str:
    """Plotly reads tags and entities in labels."""
    return html.escape(text, quote=False)
