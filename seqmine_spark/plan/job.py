"""The mining job, stage by stage."""

import dataclasses
from collections.abc import Callable
from typing import NamedTuple

import pyarrow as pa

from seqmine_spark.errors import TooManyPatternsError
from seqmine_spark.executors.in_process import LocalExecutor
from seqmine_spark.executors.interface import Distributed
from seqmine_spark.ingest.shards import Shard
from seqmine_spark.model.block import Block
from seqmine_spark.model.item_counts import ItemCounts
from seqmine_spark.model.tree import Tree
from seqmine_spark.options import Query
from seqmine_spark.plan import large, tasks, together
from seqmine_spark.plan.gsp import level_by_level
from seqmine_spark.plan.picking import of_kind
from seqmine_spark.plan.snapshot import Snapshot
from seqmine_spark.plan.stream_supports import in_the_whole
from seqmine_spark.search import top
from seqmine_spark.search.filters import warn_of_absent_items
from seqmine_spark.search.measure import Measure
from seqmine_spark.search.problem import Problem
from seqmine_spark.search.sizing import guessing
from seqmine_spark.search.sizing.utility_floors import from_outliers
from seqmine_spark.stages import stage

BlockOf = Callable[[Shard], Block]


class Found(NamedTuple):
    trees: Distributed[Tree]
    items: pa.Array
    threshold: int
    item_counts: ItemCounts
    expected: float = 0
    is_empty: bool = True
    """Known to hold no pattern before it is computed."""


class Job(NamedTuple):
    snapshot: Snapshot
    query: Query
    block_of: BlockOf = lambda shard: shard.block
    """May give the sequences numbers, whose sums come back as tallies."""
    utility: Measure | None = None
    least_repeats: int = 0
    """If given, support counts the sequences with so many occurrences."""

    def find(self) -> Found:
        """The query's patterns."""
        found = self._top(self.query.top_k) if self.query.top_k else self._frequent()
        warn_of_absent_items(self.query, found.item_counts)
        return found

    def _frequent(self, threshold: int | None = None) -> Found:
        """Count the items, cut the sequences down to the frequent ones, search them, and pick the kind."""
        snapshot, query, block_of, utility, repeats = self
        if snapshot.is_cut and not utility:
            return self._in_stream(self._floor if threshold is None else threshold)
        constraints = snapshot.constraints(query).repeated(repeats)
        least = {"min_support": None, "min_count": 1 if utility else threshold} if threshold else {}
        item_counts = snapshot.item_counts(dataclasses.replace(query, **least))  # type: ignore[arg-type]
        threshold = self._floor if threshold is None else threshold
        problem = Problem.of(query, constraints, threshold, item_counts, utility)
        if not len(problem.items):
            return Found(snapshot.shards.flat_map(lambda _: []), problem.items, threshold, item_counts)
        blocks = snapshot.shards.map(lambda shard: (shard.facts.number, problem.restrict(block_of(shard))))
        if query.algorithm == "gsp":
            candidates = level_by_level(tasks.kept(blocks), problem, snapshot)
        elif item_counts.events > problem.capacity:
            candidates = large.mine(blocks, problem, snapshot.facts)
        elif snapshot.executor.shares_memory:
            candidates = together.search(blocks.gather(tasks.in_order), problem)
        else:
            candidates = tasks.search_whole(blocks, problem, snapshot.facts)
        trees = of_kind(candidates, problem)
        return Found(trees, problem.items, threshold, item_counts, candidates.expected, candidates.is_empty)

    def _in_stream(self, threshold: int) -> Found:
        """Windows overlap, so their supports are too high. What is frequent in them is corrected."""
        snapshot, query = self.snapshot, self.query
        every = dataclasses.replace(query, kind="all", top_k=None, min_support=None, min_count=threshold)
        found = Job(snapshot.windows(query), every)._frequent()
        if found.is_empty:
            return found
        constraints = snapshot.constraints(query)
        with stage("mine"):
            exact = in_the_whole(snapshot, found.trees, found.expected, found.items, query)
        trees = exact.map(lambda tree: tree.at_least(threshold))
        # In one sequence, kinds have only the counts to compare.
        problem = Problem.of(query, constraints, threshold, found.item_counts)
        problem = dataclasses.replace(problem, constraints=constraints._replace(counts_occurrences=True))
        return found._replace(trees=of_kind(tasks.Candidates(trees, found.expected, True), problem))

    def _top(self, k: int) -> Found:
        """Guess the threshold, let each task raise it, and lower it if too few are found."""

        def attempt(threshold: int) -> tuple[Found, int]:
            found = self._frequent(threshold)
            with stage("mine"):
                each_best = found.trees.pipe(lambda trees: [top.best_of(trees, k)])
                best = each_best.gather(lambda trees: top.best_of(trees, k)).keep()
                size = sum(best.map(lambda tree: len(tree.reported)).collect())
            return found._replace(trees=best, expected=size, is_empty=not size), size

        start = 0 if self.query.kind == "maximal" or not self.snapshot.sequences else self._guess()
        # These kinds cannot raise the threshold as they go, so a guess that is too low may be refused.
        return top.lowering(attempt, k, start, self._floor, self.query.kind in ("closed", "generator"))

    @property
    def _floor(self) -> int:
        return self.utility.floor if self.utility else self.query.threshold(self.snapshot.sequences)

    def _guess(self) -> int:
        snapshot, query, block_of, utility, _ = self
        if snapshot.is_cut and not utility:
            return Job(snapshot.windows(query), query)._guess() if query.counts_occurrences else 0
        axis, floor, sequences = snapshot.axis, self._floor, snapshot.sequences
        has_hierarchy = snapshot.has_hierarchy
        # Where an attempt costs no more than its work, small data is as well tried from the top.
        is_direct = snapshot.executor.shares_memory and snapshot.size == 1
        k, constraints = query.top_k or 1, snapshot.constraints(query)

        def estimated(shard: Shard) -> int:
            share = len(shard.block) / sequences
            least = guessing.scaled(floor, share)
            return int(guessing.from_estimates(shard.block, query, constraints, k, least) / share)

        def guess(shard: Shard) -> int:
            sample = guessing.sample_of(block := block_of(shard), utility)
            if is_direct and sample is block:
                return guessing.highest(block, utility, query.counts_occurrences)
            share = len(sample) / sequences
            alone = Snapshot.of_block(sample, axis, LocalExecutor(threads=1), has_hierarchy)
            try:
                best = _top_of_sample(sample, sequences, alone, query, guessing.scaled(floor, share), utility)
            except TooManyPatternsError:
                if utility or share == 1:
                    raise
                # In a sample, two long sequences can share more patterns than the whole data's best.
                return int(guessing.highest(sample, utility, query.counts_occurrences) / share)
            guessed = guessing.from_sample(best, share, utility)
            return estimated(shard) if guessed is None else guessed

        with stage("estimate"):
            is_large = k > guessing.MOST_FROM_A_SAMPLE and not utility
            return snapshot.sample.map(estimated if is_large else guess).collect()[0]


def _top_of_sample(
    sample: Block, sequences: int, alone: Snapshot, query: Query, floor: int, utility: Measure | None
) -> Tree:
    """The same job, inside one task."""
    query = dataclasses.replace(query, kind="all", min_support=None, min_count=1 if utility else floor)
    if len(sample) < sequences:
        query = dataclasses.replace(query, top_k=min(query.top_k or 1, guessing.MOST_FROM_A_SAMPLE))
    if utility:
        utility = utility._replace(floor=max(floor, from_outliers(sample, query, alone.constraints(query))))
    job = Job(alone, query, utility=utility)
    return Tree.concatenate(job._top(query.top_k or 1).trees.collect())
