"""How large a search is, from a weighted sample of its nodes, and the refusal of one that is too large."""

import math
from typing import NamedTuple

import numpy as np

from seqmine_spark.errors import TooManyPatternsError
from seqmine_spark.mining.index import Index
from seqmine_spark.mining.problem import Problem
from seqmine_spark.mining.search import Search
from seqmine_spark.mining.tree import Guide
from seqmine_spark.mining.workspace import Mode

WORK_PER_SECOND = 3e9
_SAMPLE_SIZE = 16
_THINNED_THRESHOLD = 64
# The estimate is trusted when it is this far from the limit. Closer to it, the patterns are counted.
_MARGIN = 5
_WORK_TO_COUNT = 6 * WORK_PER_SECOND
_WORK_TO_SAMPLE = 2 * WORK_PER_SECOND
_CHEAP_TO_COUNT = 1_000_000


class Estimate(NamedTuple):
    visited: float
    reported: float
    work: float
    is_floor: bool
    """The sample was cut short, so the search is larger than this."""


def estimate(
    index: Index, problem: Problem, mode: Mode, ceiling: float, guide: Guide | None = None
) -> Estimate:
    """Sample the search, but stop early if it is clear that more than `ceiling` patterns are visited."""
    search = Search(index, problem, mode._replace(sample_size=mode.sample_size or _SAMPLE_SIZE, top_k=0))
    visited = reported = work = 0.0
    for batch in search.steps(guide, eager=True):
        assert batch is not None
        weights = np.minimum(search.weights, 1e100)
        visited, work = visited + weights[:, 0].sum(), work + weights[:, 1].sum()
        reported += weights[batch.reported, 0].sum()
        if visited > ceiling * (1 if search.work > _WORK_TO_SAMPLE / 10 else 1000):
            return Estimate(visited, reported, work, is_floor=True)
    return Estimate(visited, reported, work, is_floor=False)


def thinned(index: Index, problem: Problem) -> tuple[Index, Problem, int]:
    """Every nth sequence, as few as still show what is frequent; the problem scaled to them; and n."""
    stride = problem.least_sequences // _THINNED_THRESHOLD
    if stride < 2:
        return index, problem, 1
    problem = problem.at(problem.threshold // stride)
    return (
        Index(
            index.block.take(slice(None, None, stride)),
            problem.reach,
            problem.threshold // 2 * bool(len(index.giants)),
        ),
        problem,
        stride,
    )


def guard(index: Index, problem: Problem, mode: Mode, share: float = 1.0) -> Estimate:
    """Estimate the search, and refuse it if it would pass `max_patterns`.

    The index may hold only a `share` of the sequences, if the problem's threshold is scaled to match.
    """
    limit = problem.query.max_patterns
    few, scaled, stride = thinned(index, problem)
    if stride > 1:
        # Lowered by two deviations, so that chance hides nothing that is frequent.
        lowered = scaled.at(int(scaled.threshold - 2 * math.sqrt(scaled.threshold)))
        if (
            estimate(few, lowered, mode._replace(sample_size=4), limit / _MARGIN**2).visited
            < limit / _MARGIN**2
        ):
            rough = estimate(few, scaled, mode._replace(sample_size=4), limit)
            return rough._replace(work=rough.work * stride)
    expected = estimate(index, problem, mode, _MARGIN * limit)
    too_many = expected.visited > limit
    if (
        share == 1
        and expected.visited * _MARGIN > limit
        and (not expected.is_floor or limit <= _CHEAP_TO_COUNT)
    ):
        too_many = _counts_past(Search(index, problem, mode), limit, unless_known=too_many)
    if too_many:
        threshold, patterns = _workable(index, problem, mode)
        raise TooManyPatternsError(
            f"At {problem.describe(round(problem.threshold / share))} the search would enumerate "
            f"{'more than' if expected.is_floor or expected.visited < limit else 'about'} "
            f"{_rounded(max(expected.visited, limit))} patterns, and max_patterns is {limit:,}. "
            f"{problem.describe(threshold / share)} would give about {_rounded(patterns)}. "
            "Raise the threshold, or narrow the query with max_length, a limit, a filter or top_k."
        )
    return expected


def refuse_past_limit(visited: float, problem: Problem) -> None:
    """The backstop for a search that its estimate let through. Threads and tasks share a few prefixes."""
    if visited > 1.01 * problem.query.max_patterns + _CHEAP_TO_COUNT:
        raise TooManyPatternsError(
            f"The search has passed max_patterns ({problem.query.max_patterns:,}) at {problem.describe(problem.threshold)}. "
            "Raise the threshold, or narrow the query with max_length, a limit or a filter."
        )


def _counts_past(search: Search, limit: int, unless_known: bool) -> bool:
    for _ in search.steps():
        if search.visited > limit:
            return True
        if search.work > _WORK_TO_COUNT:
            return unless_known
    return False


def _workable(index: Index, problem: Problem, mode: Mode) -> tuple[int, float]:
    """A threshold, within a tenth of the lowest, whose estimate is safely under the limit, and that estimate."""
    limit = problem.query.max_patterns / _MARGIN
    low, high, patterns = problem.threshold, None, 0.0
    while high is None or high - low > max(1, low // 10):
        middle = 2 * low + 1 if high is None else (low + high) // 2
        expected = estimate(index, problem.at(middle), mode, limit)
        if expected.visited > limit:
            low = middle
        else:
            high, patterns = middle, expected.reported
    return high, patterns


def _rounded(count: float) -> str:
    return f"{float(f'{count:.2g}'):,.0f}" if count < 1e15 else f"10^{math.floor(math.log10(count))}"
