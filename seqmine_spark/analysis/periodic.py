"""Patterns that recur at a steady period."""

import dataclasses
from collections import defaultdict
from collections.abc import Iterable, Iterator
from fractions import Fraction

import numpy as np
import pyarrow as pa

from seqmine_spark.analysis.fields import BY_SUPPORT, pattern_field
from seqmine_spark.executors.interface import Distributed
from seqmine_spark.executors.source import Result
from seqmine_spark.ingest.shards import Shard
from seqmine_spark.kernels.runtime.jit import Array
from seqmine_spark.model.nesting import as_lists
from seqmine_spark.model.quantiles import Distribution
from seqmine_spark.model.results import LENGTH, PATTERN, SUPPORT
from seqmine_spark.model.tree import Tree
from seqmine_spark.options import PeriodicQuery, Query
from seqmine_spark.plan.job import Job
from seqmine_spark.plan.snapshot import Snapshot
from seqmine_spark.plan.stream_matching import to_match
from seqmine_spark.plan.summing import as_tries
from seqmine_spark.search.matching.matches import NewMatcher
from seqmine_spark.search.matching.periods import periods, steady
from seqmine_spark.search.trie import Trie

REPEATERS, PERIOD = "repeaters", "period"
_NONE = (
    "No pattern is periodic in that many sequences. Lower the threshold or min_repeats, or raise tolerance."
)

_Seen = tuple[Tree, list[tuple[int, int, Distribution]]]
"""A tree and, for each node that some sequences repeat, their number and their steady periods."""
_Starts = dict[int, Array]


def periodic(snapshot: Snapshot, asked: PeriodicQuery) -> Result:
    """The patterns that enough sequences repeat are mined first, since a periodic one may start with any."""
    query = Query.among(vars(asked))
    threshold = query.threshold(snapshot.sequences)
    if snapshot.is_cut:
        query = dataclasses.replace(query, count="occurrences", min_support=None, min_count=asked.min_repeats)
    found = Job(snapshot, query, least_repeats=asked.min_repeats).find()
    items, constraints, ticks = found.items, snapshot.constraints(asked), snapshot.scale.ticks_per_unit
    tries, groups = as_tries(found.trees, found.expected)
    field = pattern_field(
        snapshot,
        asked,
        PATTERN,
        threshold=threshold,
        sequences=snapshot.sequences,
        is_clock=snapshot.scale.is_clock,
    )
    counts = [(SUPPORT, pa.int64()), (REPEATERS, pa.int64())]
    schema = pa.schema([field, *counts, (PERIOD, pa.float64()), (LENGTH, pa.int32())])

    def seen(pair: tuple[Shard, tuple[int, Trie]]) -> tuple[int, _Seen]:
        shard, (group, trie) = pair
        nodes = periods(shard.block, trie, items, constraints, asked)
        return group, (trie.tree, [(node, count, Distribution.of(own / ticks)) for node, count, own in nodes])

    def batches(_: int, shards: Iterator[_Seen]) -> list[pa.RecordBatch]:
        found: dict[int, Distribution] = defaultdict(Distribution)
        repeaters: dict[int, int] = defaultdict(int)
        for tree, nodes in shards:  # noqa: B007
            for node, count, own in nodes:
                repeaters[node] += count
                found[node] = found[node].joined(own)
        supports = {node: each.size for node, each in found.items()}
        tree = tree.reporting(
            np.isin(np.arange(len(tree)), [node for node in found if supports[node] >= threshold])
        )
        return [
            pa.record_batch(
                [
                    as_lists(tree.spell(rows, items)),
                    pa.array([supports[node] for node in rows], pa.int64()),
                    pa.array([repeaters[node] for node in rows], pa.int64()),
                    pa.array([found[node].quantile(Fraction(1, 2)) for node in rows], pa.float64()),
                    pa.array(tree.nodes["length"][rows]),
                ],
                schema.names,
            )
            for rows in tree.batches(items)
        ]

    if snapshot.is_cut:
        parts = _seen_in_stream(snapshot, tries, groups, items, query, asked)
    else:
        parts = snapshot.shards.pairs(tries).map(seen)
    rows = parts.group(groups, batches).flat_map(iter)
    return Result(rows, schema, BY_SUPPORT, _NONE, found.is_empty)


def _seen_in_stream(
    stream: Snapshot,
    tries: Distributed[tuple[int, Trie]],
    groups: int,
    items: pa.Array,
    query: Query,
    asked: PeriodicQuery,
) -> Distributed[tuple[int, _Seen]]:
    """The starts of a pattern's occurrences in all the windows meet in one task."""
    constraints, tasks = stream.constraints(query), stream.size

    def starts(
        window: Shard, group: int, trie: Trie, new_matcher: NewMatcher
    ) -> Iterable[tuple[int, _Starts]]:
        matcher = new_matcher(window.block, items, constraints, query.task_memory)
        times = matcher.block.event_times
        by_task: dict[int, _Starts] = defaultdict(dict)
        for matches in matcher.each(trie):
            by_task[group * tasks + matches.node % tasks][matches.node] = times[matches.starts]
        return by_task.items()

    def judged(task: int, parts: Iterator[_Starts | Tree]) -> tuple[int, _Seen]:
        held = list(parts)
        (tree,) = (part for part in held if isinstance(part, Tree))
        windows = [part for part in held if isinstance(part, dict)]
        nodes = []
        for node in {node for window in windows for node in window}:
            times = np.sort(np.concatenate([window[node] for window in windows if node in window]))
            own = steady(np.arange(len(times)) == 0, times, asked)
            nodes.append((node, 1, Distribution.of(own / stream.scale.ticks_per_unit)))
        return task // tasks, (tree, nodes)

    found: Distributed[tuple[int, _Starts | Tree]]
    trees: Distributed[tuple[int, _Starts | Tree]]
    found = to_match(stream, tries, groups, lambda trie: (trie, items), query).flat_map(
        lambda each: starts(*each)
    )
    trees = tries.flat_map(lambda each: ((each[0] * tasks + task, each[1].tree) for task in range(tasks)))
    return found.union(trees).group(tasks, judged)
