"""GSP: each level's candidates are counted in every block and summed. No sequence moves."""

import functools
import itertools

from seqmine_spark.errors import TooManyPatternsError
from seqmine_spark.model.block import Block
from seqmine_spark.model.tree import Tree
from seqmine_spark.plan import large, tasks
from seqmine_spark.plan.snapshot import Snapshot
from seqmine_spark.plan.summing import summed
from seqmine_spark.plan.tasks import Candidates
from seqmine_spark.search import candidate_generation as gsp
from seqmine_spark.search import kinds
from seqmine_spark.search.matching.counting import total
from seqmine_spark.search.problem import Problem
from seqmine_spark.stages import stage


def level_by_level(numbered: tasks.NumberedBlocks, problem: Problem, snapshot: Snapshot) -> Candidates:
    room = kinds.room_for_candidates(problem)
    if (expected := large.expect(numbered, problem, snapshot.facts)) > room:
        raise TooManyPatternsError(
            f"algorithm gsp holds all of its about {expected:,.0f} patterns in one task, where {room:,} fit. "
            "Leave algorithm at auto, or raise task_memory."
        )
    blocks = numbered.map(lambda pair: pair[1])
    known = blocks.map(lambda _: Tree.concatenate([])).gather(total).keep()
    size = 0
    for length in itertools.count(1):
        counts = blocks.pairs(known).map(functools.partial(_count_level, problem, length))
        frequent = summed(counts, snapshot.size).map(lambda tree: tree.at_least(problem.threshold))
        known = known.union(frequent).gather(total).keep()
        with stage(f"level {length}"):
            before, size = size, sum(known.map(len).collect())
        if size == before:
            break
    return Candidates(known.map(lambda tree: gsp.wanted(tree, problem)), size, False, not size)


def _count_level(problem: Problem, length: int, pair: tuple[Block, Tree]) -> Tree:
    return gsp.count_level(pair[0], problem, pair[1], length)
