"""Refuses a search that would enumerate more than `max_patterns`, with advice."""

import math

from seqmine_spark.errors import TooManyPatternsError
from seqmine_spark.mining.estimate import WORK_PER_SECOND, Estimate, estimate, rough_if_under
from seqmine_spark.mining.index import Index
from seqmine_spark.mining.problem import Problem
from seqmine_spark.mining.search import Search
from seqmine_spark.mining.workspace import Mode

# The estimate is trusted when it is this far from the limit. Closer to it, the patterns are counted.
_MARGIN = 5
_WORK_TO_COUNT = 6 * WORK_PER_SECOND
_CHEAP_TO_COUNT = 1_000_000
_WORK_BEFORE_A_CHECK = 5 * WORK_PER_SECOND


class GuardedSearch(Search):
    """A search that stops itself if its estimate was wrong or, with top_k, if the bar stays too low."""

    _next_check = _WORK_BEFORE_A_CHECK

    def pause(self) -> None:
        refuse_past_limit(self.visited, self.problem)
        if self.mode.top_k and self.work > self._next_check:
            self._next_check *= 4
            # Patterns that tie with the bar may yet be cut off by their length.
            limit, problem = self.problem.query.max_patterns, self.problem.at(self.threshold + 1)
            if estimate(self.index, problem, self.mode, _MARGIN * limit).visited > _MARGIN * limit:
                raise TooManyPatternsError(
                    f"The search for the top {self.mode.top_k:,} has only reached "
                    f"{problem.describe(self.threshold)}, where it would enumerate more than max_patterns "
                    f"({limit:,}). "
                    "Narrow the query with max_length, a limit or a filter."
                )


def guard(index: Index, problem: Problem, mode: Mode, share: float = 1.0) -> Estimate:
    """Estimate the search, and refuse it if it would pass `max_patterns`.

    The index may hold only a `share` of the sequences, if the problem's threshold is scaled to match.
    """
    limit = problem.query.max_patterns
    if rough := rough_if_under(index, problem, mode, limit / _MARGIN**2):
        return rough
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
            f"The search has passed max_patterns ({problem.query.max_patterns:,}) "
            f"at {problem.describe(problem.threshold)}. "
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
    """About the lowest threshold whose estimate is safely under the limit, and that estimate."""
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
