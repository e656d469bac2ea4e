"""The mining job, stage by stage."""

import dataclasses
from collections.abc import Callable
from typing import NamedTuple

import pyarrow as pa

from seqmine_spark.executors.spark.executor import Distributed
from seqmine_spark.ingest.shards import Shard
from seqmine_spark.model.block import Block
from seqmine_spark.model.census import Census
from seqmine_spark.model.tree import Tree
from seqmine_spark.options import Query
from seqmine_spark.plan import large, tasks
from seqmine_spark.plan.gsp import level_by_level
from seqmine_spark.plan.picking import of_kind
from seqmine_spark.plan.snapshot import Snapshot
from seqmine_spark.plan.tasks import Projection
from seqmine_spark.search import top
from seqmine_spark.search.filters import warn_of_absent_items
from seqmine_spark.search.measure import Measure
from seqmine_spark.search.problem import Problem
from seqmine_spark.search.reach import Reach
from seqmine_spark.search.solver import guess_top_threshold
from seqmine_spark.stages import stage

BlockOf = Callable[[Shard], Block]


class Found(NamedTuple):
    trees: Distributed[Tree]
    items: pa.Array
    threshold: int
    expected: float
    is_empty: bool
    """Known to hold no pattern before it is computed."""


def find(
    snapshot: Snapshot,
    query: Query,
    block_of: BlockOf = lambda shard: shard.block,
    utility: Measure | None = None,
) -> Found:
    """The query's patterns. `block_of` may give the sequences keys, whose sums come back as tallies."""
    if query.top_k is not None:
        return _top(snapshot, query, query.top_k, block_of, utility)
    census = _census(snapshot, query)
    warn_of_absent_items(query, census)
    threshold = utility.floor if utility else query.threshold(census.sequences)
    return _frequent(
        snapshot,
        Problem.of(query, Reach.of(query, snapshot.rows.scale), threshold, census, utility),
        census,
        block_of,
    )


def _frequent(snapshot: Snapshot, problem: Problem, census: Census, block_of: BlockOf) -> Found:
    query, threshold = problem.query, problem.threshold
    if not len(problem.items):
        return Found(snapshot.shards.flat_map(lambda _: []), problem.items, threshold, 0, is_empty=True)
    blocks = snapshot.shards.map(lambda shard: (shard.facts.number, problem.restrict(block_of(shard))))
    if query.algorithm == "gsp":
        candidates = level_by_level(tasks.kept(blocks), problem, snapshot)
    elif census.events <= problem.capacity:
        whole = blocks.gather(lambda parts: Projection(0, tasks.in_order(parts)))
        candidates = tasks.search(whole, 1, problem, snapshot.cores)
    else:
        candidates = large.mine(blocks, problem, snapshot.facts, snapshot.cores)
    return Found(
        of_kind(candidates, problem), problem.items, threshold, candidates.expected, candidates.is_empty
    )


def _census(snapshot: Snapshot, query: Query) -> Census:
    if census := snapshot.census(query):
        return census
    return Census.of(Block.empty(snapshot.rows.arrow_item_type))


def _top(snapshot: Snapshot, query: Query, k: int, block_of: BlockOf, utility: Measure | None) -> Found:
    """Guess the threshold from a sample, let each task raise it, and lower it if too few are found."""
    floor, reach = (
        utility.floor if utility else query.threshold(snapshot.sequences),
        Reach.of(query, snapshot.rows.scale),
    )
    start, sequences = floor, snapshot.sequences
    if query.kind != "maximal" and sequences:
        with stage("estimate"):
            (start,) = snapshot.sample.map(
                lambda shard: guess_top_threshold(block_of(shard), query, reach, sequences, utility)
            ).collect()

    def attempt(threshold: int) -> tuple[tuple[Found, Census], int]:
        census = _census(
            snapshot, dataclasses.replace(query, min_support=None, min_count=1 if utility else threshold)
        )
        found = _frequent(snapshot, Problem.of(query, reach, threshold, census, utility), census, block_of)
        best = (
            found.trees.pipe(lambda trees: [top.best_of(trees, k)])
            .gather(lambda trees: top.best_of(trees, k))
            .keep()
        )
        with stage("mine"):
            size = sum(best.map(lambda tree: len(tree.reported)).collect())
        return (Found(best, found.items, threshold, size, is_empty=not size), census), size

    found, census = top.lowering(attempt, k, start, floor)
    warn_of_absent_items(query, census)
    return found
