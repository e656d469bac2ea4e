"""Refuses a search that would enumerate more than `max_patterns`, with advice."""

import dataclasses
import math
from collections.abc import Callable, Iterator

from seqmine_spark.errors import TooManyPatternsError
from seqmine_spark.kernels.search.children import END_WORK, NODE_WORK
from seqmine_spark.model.tree import Tree
from seqmine_spark.search.index import Index
from seqmine_spark.search.problem import Problem
from seqmine_spark.search.runner import Search
from seqmine_spark.search.sizing.estimate import WORK_PER_SECOND, Estimate, estimate, rough_if_under
from seqmine_spark.search.sizing.utility_floors import from_beam, kth_found
from seqmine_spark.search.trie import Trie
from seqmine_spark.search.workspace import Mode

# The estimate is trusted when it is this far from the limit. Closer to it, the patterns are counted.
_MARGIN = 5
_WORK_TO_COUNT = 6 * WORK_PER_SECOND
_CHEAP_TO_COUNT = 1_000_000
_WORK_BEFORE_A_CHECK = 4 * WORK_PER_SECOND
_WORK_ON_A_TRIAL = WORK_PER_SECOND
_LENGTHS_TO_ADVISE = 4
# Utility is bounded loosely without a max_length, and each pattern costs a hundred times the usual.
_MOST_WORK = 300 * WORK_PER_SECOND
# Picking the best of a batch goes through it in Python, one length at a time.
_LEVEL_WORK = 3e-5 * WORK_PER_SECOND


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


class GuardedSearch(Search):
    """A search that looks where it is headed once it has proved slow, and stops if that is past the limit."""

    def __init__(
        self,
        index: Index,
        problem: Problem,
        mode: Mode,
        check: Callable[[Index, Problem, Mode], object] | None = guard,
        is_whole: bool = False,
    ) -> None:
        """`check` judges a search without top_k; None if that has been done.

        `is_whole` says that the top_k of this very index are wanted, so a lower threshold may follow.
        """
        super().__init__(index, problem, mode)
        self._check, self._is_whole = check, is_whole
        self._next_check, self._margin, self._handling = _WORK_BEFORE_A_CHECK, _MARGIN, 0.0

    def steps(self, trie: Trie | None = None, eager: bool = False) -> Iterator[Tree | None]:
        for batch in super().steps(trie, eager):
            if batch:
                self._handling += _LEVEL_WORK * int(batch.nodes["length"].max())
            yield batch

    def pause(self) -> None:
        refuse_past_limit(self.visited, self.problem)
        if self.work + self._handling <= self._next_check:
            return
        if self.mode.top_k:
            # The bar may yet rise, so the first look gives it the benefit of the doubt.
            self._check_top(self._margin * self.problem.query.max_patterns)
            self._next_check, self._margin = 3 * self._next_check, 1
        else:
            self._next_check = math.inf
            if self._check:
                self._check(self.index, self.problem, self.mode)

    def _check_top(self, ceiling: float) -> None:
        problem, bar = self.problem.at(self.threshold), kth_found(self)
        if problem.utility and self._is_whole and not bar:
            # Nothing may be worth this much, and then the search that matters is still to come.
            assured = max(from_beam(self.index, problem, self.mode.top_k), problem.utility.floor)
            problem = problem.at(assured or self.threshold)
        expected = estimate(self.index, problem, self.mode, ceiling, budget=self._next_check, bar=bar)
        if expected.visited > ceiling:
            fate = f"enumerate more than max_patterns ({problem.query.max_patterns:,})"
        elif (
            problem.utility and self._is_whole and not problem.query.max_length and expected.work > _MOST_WORK
        ):
            fate = f"take over {_MOST_WORK / WORK_PER_SECOND / 60:.0f} minutes without a max_length"
        else:
            return
        length = _workable_length(self.index, problem, self.mode)
        raise TooManyPatternsError(
            f"The search for the top {self.mode.top_k:,} has only reached "
            f"{problem.describe(problem.threshold)}, where it would {fate}. Narrow the query with "
            f"max_length{f' ({length} would do)' if length else ''}, a limit or a filter."
        )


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
        expected = estimate(index, problem.at(middle), mode, limit, budget=_trial_budget(index))
        if expected.is_floor or expected.visited > limit:
            low = middle
        else:
            high, patterns = middle, expected.reported
    return high, patterns


def _workable_length(index: Index, problem: Problem, mode: Mode) -> int | None:
    """The longest of the short max_lengths whose search stays safely under the limit, if any does."""
    query, limit, workable = problem.query, problem.query.max_patterns / _MARGIN, None
    for length in range(query.min_length, query.min_length + _LENGTHS_TO_ADVISE):
        shorter = dataclasses.replace(problem, query=dataclasses.replace(query, max_length=length))
        if problem.utility:  # shorter patterns may be worth less
            shorter = shorter.at(from_beam(index, shorter, mode.top_k))
        expected = estimate(index, shorter, mode, limit, budget=_trial_budget(index))
        if expected.is_floor or expected.visited > limit or expected.work > _MOST_WORK / _MARGIN:
            break
        workable = length
    return workable


def _trial_budget(index: Index) -> float:
    """For one estimate on the way to advice. It covers a pass over the data, so that some trial succeeds."""
    return max(
        _WORK_ON_A_TRIAL, 2 * END_WORK * len(index.block.codes) + 2 * NODE_WORK * len(index.block.items)
    )


def _rounded(count: float) -> str:
    return f"{float(f'{count:.2g}'):,.0f}" if count < 1e15 else f"10^{math.floor(math.log10(count))}"
