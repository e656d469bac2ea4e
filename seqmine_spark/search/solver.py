"""A whole query on one block: what `sm.local` runs."""

import dataclasses
import math
import threading
from collections.abc import Callable
from typing import TypeVar

from seqmine_spark.model.block import Block
from seqmine_spark.model.census import SEQUENCES, Census
from seqmine_spark.model.tree import Tree
from seqmine_spark.options import Query
from seqmine_spark.search import kinds, top
from seqmine_spark.search import levels as gsp
from seqmine_spark.search.counting import aligned
from seqmine_spark.search.estimate import LEAST_SAMPLE_FOR_UTILITY, estimate
from seqmine_spark.search.guard import GuardedSearch, guard
from seqmine_spark.search.index import Index
from seqmine_spark.search.measure import Measure
from seqmine_spark.search.modes import prepare
from seqmine_spark.search.probes import from_outliers
from seqmine_spark.search.problem import Problem
from seqmine_spark.search.reach import Reach
from seqmine_spark.search.runner import Search
from seqmine_spark.search.threads import search_on_threads
from seqmine_spark.search.workspace import Mode

Result = TypeVar("Result")

# A search is only estimated once it has proved large, which spares small ones the cost.
_ROWS_BEFORE_AN_ESTIMATE = 3_000_000
_MOST_NEIGHBOURS = 30_000_000
_SAMPLE_STRIDE = 16
_LEAST_SAMPLE = 250


class _TooLargeToHold(Exception):
    pass


def solve(block: Block, problem: Problem, finish: Callable[[Tree], Result], threads: int) -> list[Result]:
    """Mine at the problem's threshold, and pass each tree of the result to `finish`."""
    block, kind = problem.restrict(block), problem.query.kind
    index, mode = prepare(block, problem)
    if problem.query.algorithm == "gsp":
        guard(index, problem, mode)
        return [finish(gsp.level_by_level(block, problem))]
    if kind == "all":
        return _search(index, problem, mode, finish, threads)
    if index.hereditary:
        try:
            complete = Tree.concatenate(
                _search(index, problem, mode, lambda tree: tree, threads, _require_room)
            )
            return [finish(kinds.by_neighbours(complete, kind))]
        except _TooLargeToHold:
            pass
    index, mode = prepare(kinds.signed(block, seed=0), problem, absorbs=True)
    candidates = _search(index, problem, mode, lambda tree: kinds.without_parents(tree, kind), threads)
    found = kinds.by_signature(Tree.concatenate(candidates), problem.items, kind)
    if kind == "maximal":
        containing = kinds.containing(found.spell(found.reported, problem.items), found, problem)
        found = kinds.maximal(found, aligned(containing, found))
    return [finish(found)]


def solve_top(
    block: Block, query: Query, reach: Reach, floor: int, threads: int, utility: Measure | None = None
) -> tuple[Tree, Problem]:
    """The query's top_k among the patterns that reach `floor`, and the problem that has their items."""
    assert query.top_k is not None
    census, k = Census.of(block), query.top_k
    if utility:
        floor = max(floor, from_outliers(block, query, reach))
        utility = utility._replace(floor=floor)

    def attempt(threshold: int) -> tuple[tuple[Tree, Problem], int]:
        problem = Problem.of(query, reach, threshold, census, utility)
        leaders = top.Leaders(k)
        solve(block, problem, leaders.add, threads)
        return (leaders.tree, problem), len(leaders.tree.reported)

    if query.kind == "maximal":
        start = floor
    elif _is_worth_sampling(block, utility):
        start = guess_top_threshold(block, query, reach, len(block), utility)
    elif utility and block.utilities is not None:
        start = int(block.utilities.sum()) // 2
    else:
        start = int(census.counts[SEQUENCES].to_numpy().max(initial=0))
    return top.lowering(attempt, k, start, floor)


def _is_worth_sampling(block: Block, utility: Measure | None) -> bool:
    return len(block) >= _SAMPLE_STRIDE * (LEAST_SAMPLE_FOR_UTILITY if utility else _LEAST_SAMPLE)


def guess_top_threshold(
    block: Block, query: Query, reach: Reach, sequences: int, utility: Measure | None = None
) -> int:
    """A threshold that probably gives top_k patterns in all the sequences, and not many more."""
    sample = block.take(slice(None, None, _SAMPLE_STRIDE)) if _is_worth_sampling(block, utility) else block
    share = len(sample) / sequences
    plain, floor = (
        dataclasses.replace(query, kind="all"),
        utility.floor if utility else query.threshold(sequences),
    )
    found, _ = solve_top(sample, plain, reach, math.ceil(floor * share), 1, utility)
    least = int(min(found.nodes["support"][found.reported], default=0))
    if share == 1:
        return least
    # Lowered by what chance may have added: a deviation of a count, or three for a sum of uneven worths.
    if utility and least:
        support = found.tallies[found.reported, 0].mean()
        return int(least * max(1 - 3 / math.sqrt(support), 0.5) / share)
    return int((least - math.sqrt(least)) / share)


def _search(
    index: Index,
    problem: Problem,
    mode: Mode,
    finish: Callable[[Tree], Result],
    threads: int,
    check: Callable[[Index, Problem, Mode], object] = guard,
) -> list[Result]:
    searches: list[Search] = []
    unchecked = threading.Lock()

    def check_once(*_: object) -> None:
        if unchecked.acquire(blocking=False):
            check(index, problem, mode)

    def new_search() -> Search:
        searches.append(search := GuardedSearch(index, problem, mode, check_once, is_whole=True))
        return search

    def watched(tree: Tree) -> Result:
        visited = sum(search.visited for search in searches)
        is_large = visited > min(_ROWS_BEFORE_AN_ESTIMATE, problem.query.max_patterns)
        if is_large and not mode.top_k:
            check_once()
        return finish(tree)

    return search_on_threads(new_search, watched, threads)


def _require_room(index: Index, problem: Problem, mode: Mode) -> None:
    room = min(_MOST_NEIGHBOURS, problem.query.max_patterns / 5)
    if estimate(index, problem, mode, room).visited > room:
        raise _TooLargeToHold
