"""Plans the search of projections that each fit one task, and runs it."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from seqmine_spark.executors.interface import Distributed
from seqmine_spark.model.block import Block
from seqmine_spark.model.tree import Tree
from seqmine_spark.search import kinds
from seqmine_spark.search.balance import ROW_WORK, plan
from seqmine_spark.search.estimate import WORK_PER_SECOND, Estimate, estimate, rough_if_under
from seqmine_spark.search.guard import GuardedSearch, guard, refuse_past_limit
from seqmine_spark.search.index import Index
from seqmine_spark.search.modes import prepare
from seqmine_spark.search.problem import Problem
from seqmine_spark.search.runner import Search
from seqmine_spark.search.trie import Trie
from seqmine_spark.search.workspace import Mode
from seqmine_spark.stages import log, stage

NumberedBlocks = Distributed[tuple[int, Block]]

_SHORTEST_TASK = 0.05 * WORK_PER_SECOND
_LONGEST_TASK = 20 * WORK_PER_SECOND
_MOST_WAVES = 8
_FEW = 100
_TOP_WORK_PER_EVENT = 100  # only sets the number of tasks: a second one from 1.5 million events


class Projection(NamedTuple):
    """Every sequence that holds one of some prefixes. Without prefixes, it is the whole database."""

    number: int
    block: Block
    prefixes: Tree | None = None


class Plan(NamedTuple):
    number: int
    tries: list[Trie]
    expected: Estimate
    by_signature: bool
    is_empty: bool


class Candidates(NamedTuple):
    """The patterns of every kind, or enough of them to pick those of the query's kind."""

    trees: Distributed[Tree]
    expected: float
    by_signature: bool
    is_empty: bool = False


def kept(blocks: NumberedBlocks) -> NumberedBlocks:
    return blocks.keep(key=lambda numbered: numbered[0])


def in_order(parts: Iterable[tuple[int, Block]]) -> Block:
    """Numbered blocks as one, the same whatever order they arrive in."""
    return Block.concatenate([block for _, block in sorted(parts, key=lambda part: part[0])])


def whole(parts: Iterable[tuple[int, Block]]) -> Projection:
    return Projection(0, in_order(parts))


def search(projections: Distributed[Projection], count: int, problem: Problem) -> Candidates:
    projections, cores = projections.keep(), projections.executor.cores
    with stage("plan"):
        plans = projections.map(lambda projection: _plan(projection, problem, cores, count)).collect()
    expected = sum(plan.expected.visited for plan in plans)
    refuse_past_limit(expected if count > 1 else 0, problem)
    by_signature = any(plan.by_signature for plan in plans)
    tasks: dict[int, list[tuple[int, Trie]]] = {}
    total = 0
    for each in plans:
        tasks[each.number] = list(enumerate(each.tries, start=total))
        total += len(each.tries)
    log.info(
        f"{len(problem.items):,} frequent items; about {expected:,.0f} patterns to visit; tasks: {total:,}"
    )

    work = projections.flat_map(lambda each: ((task, (each, trie)) for task, trie in tasks[each.number]))
    # Many tiny projections, as a tiny task_memory makes, share a partition.
    partitions = max(1, min(total, max(_MOST_WAVES * cores, total * problem.query.task_memory >> 28)))
    trees = work.group(partitions, lambda _, one: next(one)).flat_map(
        lambda task: _mine(*task, problem, by_signature)
    )
    return Candidates(trees, expected, by_signature, all(plan.is_empty for plan in plans))


def _plan(projection: Projection, problem: Problem, cores: int, projections: int) -> Plan:
    query, is_whole = problem.query, projection.prefixes is None
    prefixes = Tree.of_items(len(problem.items)) if projection.prefixes is None else projection.prefixes
    index, mode = prepare(projection.block, problem)
    by_signature = query.kind != "all" and not (is_whole and _fits_one_task(index, problem, mode))
    if by_signature:
        index, mode = prepare(projection.block, problem, scans_back=True)
    if mode.top_k:  # the bar rises as the search goes, so a sample says little
        expected = Estimate(
            mode.top_k, mode.top_k, _TOP_WORK_PER_EVENT * len(index.block.codes), is_floor=True
        )
    elif is_whole:
        expected = guard(index, problem, mode)
    else:
        expected = estimate(
            index, problem, mode._replace(sample_size=1), query.max_patterns, Trie.below(prefixes)
        )
    work = expected.work + ROW_WORK * expected.reported
    tasks = min(max(cores / projections, work / _LONGEST_TASK), work / _SHORTEST_TASK, _MOST_WAVES * cores)
    is_empty = (
        is_whole
        and not mode.top_k
        and expected.reported < _FEW
        and work < _LONGEST_TASK
        and _finds_nothing(index, problem, mode)
    )
    if not is_whole and expected.is_floor and not mode.top_k:
        guard(index, problem, mode)  # whatever reaches the threshold in a projection does so in the whole
    tries = plan(index, problem, mode, prefixes, max(1, math.ceil(tasks)))
    return Plan(projection.number, tries, expected, by_signature, is_empty)


def _fits_one_task(index: Index, problem: Problem, mode: Mode) -> bool:
    room = min(kinds.room_for_candidates(problem), problem.query.max_patterns) / 2
    if not index.hereditary:
        return False
    expected = rough_if_under(index, problem, mode, room / 2) or estimate(index, problem, mode, room)
    return expected.visited <= room


def _finds_nothing(index: Index, problem: Problem, mode: Mode) -> bool:
    return not any(len(batch.reported) for batch in Search(index, problem, mode).steps(eager=True) if batch)


def _mine(projection: Projection, trie: Trie, problem: Problem, by_signature: bool) -> Iterator[Tree]:
    block = projection.block
    if by_signature and projection.prefixes is None:
        block = kinds.signed(block, seed=0)
    index, mode = prepare(block, problem, scans_back=by_signature)
    return GuardedSearch(index, problem, mode, check=None).batches(trie)  # the plan has estimated it
