"""Random walks down the tree of patterns, which find a sample of a query's answer without mining it."""

import itertools
import random
from typing import NamedTuple

from seqmine_spark.options import Scope
from seqmine_spark.reference.containment import Pattern, length
from seqmine_spark.reference.index import Index
from seqmine_spark.reference.mining import is_allowed, is_wanted

_FEWEST_VISITS, _VISITS_FOR_A_FIND = 60, 4
_DEEPEST_CLIMB = 30


class Goal(NamedTuple):
    scope: Scope
    least: float
    """The support, or the utility, that a pattern needs."""
    enough: int
    leaves_under: float | None = None
    """Find only patterns whose extensions all have less than this."""


def walk(index: Index, goal: Goal, seeds: list[Pattern], rng: random.Random) -> list[Pattern]:
    """Walks start beside a seed or at a branch not yet taken, and count every extension on the way."""
    scope, by_utility = goal.scope, index.flat.utilities is not None
    starts = [seed[:-1] if len(seed[-1]) == 1 else (*seed[:-1], seed[-1][:-1]) for seed in seeds]
    branches: list[Pattern] = [()]
    totals: dict[Pattern, float] = {}
    visited: set[Pattern] = set()
    families: list[list[Pattern]] = []
    found = 0

    def visit(node: Pattern) -> list[Pattern]:
        nonlocal found
        visited.add(node)
        # Utility may rise again further down, so no extension is too poor to follow.
        counted = dict(index.extensions(node, 0 if by_utility else goal.least))
        children = [child for child in counted if _may_lead_on(child, scope)]
        family = [child for child in children if counted[child] >= goal.least and is_wanted(child, scope)]
        branches.extend(family if by_utility and node else children)
        if goal.leaves_under is not None:
            is_leaf = all(counted[child] < goal.leaves_under for child in family)
            family = [node] if is_leaf and node and is_wanted(node, scope) else []
        families.append(rng.sample(family, len(family)))
        found += min(len(family), goal.enough // 20)
        totals.clear()
        totals.update(counted)
        return children

    def promise(child: Pattern) -> tuple[int, float]:
        needed = sum(any(item in itemset for itemset in child) for item in scope.must_contain or ())
        return needed, totals[child] * rng.uniform(0.9 if by_utility else 0.2, 1)

    for turn in itertools.count():
        is_content = found >= goal.enough and len(visited) >= _FEWEST_VISITS
        if is_content or len(visited) >= goal.enough * _VISITS_FOR_A_FIND or not (starts or branches):
            break
        if branches and not (starts and turn % 4):
            at = rng.randrange(len(branches))
            branches[at], branches[-1] = branches[-1], branches[at]
            node = branches.pop()
        else:
            node = starts.pop()
        while node not in visited and (children := visit(node)):
            node = max(children, key=promise)
            is_off_course = found and totals[node] < goal.least and turn
            if is_off_course or (by_utility and length(node) > _DEEPEST_CLIMB):
                break
    # One of each family before a second of any, to spread the sample.
    in_turn = itertools.chain.from_iterable(itertools.zip_longest(*filter(None, families)))
    return list(itertools.islice(filter(None, in_turn), goal.enough))


def has_at_most(index: Index, scope: Scope, threshold: int, most: int) -> bool:
    """Whether no more than so many patterns are frequent."""
    waiting: list[Pattern] = [()]
    while waiting and most >= len(waiting) - 1:
        most -= 1
        waiting += (
            child for child, _ in index.extensions(waiting.pop(), threshold) if is_allowed(child, scope)
        )
    return not waiting


def _may_lead_on(pattern: Pattern, scope: Scope) -> bool:
    starts_well = scope.starts_with is None or any(item in pattern[0] for item in scope.starts_with)
    return is_allowed(pattern, scope) and (starts_well or len(pattern) == 1)
