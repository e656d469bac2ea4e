"""The sequences that occur most often, whole, in several views of the data."""

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from seqmine_spark.ingest.shards import Shard
from seqmine_spark.kernels.runtime.jit import Array
from seqmine_spark.model.arrays import groups, summed_by
from seqmine_spark.model.block import Block
from seqmine_spark.model.hashing import hashes
from seqmine_spark.model.nesting import as_lists
from seqmine_spark.plan.snapshot import Snapshot

_SHARDS_FOR_A_TASK = 8
_Counts = tuple[Array, Array]
"""Distinct hashes, and how often each occurs."""


class View(NamedTuple):
    block_of: Callable[[Shard], Block]
    least: int = 1
    """How often a sequence must occur."""


class Commonest(NamedTuple):
    sequences: list[list[list[Any]]]
    counts: list[int]
    distinct: int
    total: int


def commonest(snapshot: Snapshot, views: list[View], most: int) -> list[Commonest]:
    """Only hashes are shuffled. A second pass spells the winners."""
    tasks = math.ceil(snapshot.size / _SHARDS_FOR_A_TASK)

    def counted(shard: Shard) -> Iterator[tuple[int, _Counts]]:
        for number, view in enumerate(views):
            keys, counts = np.unique(_hashes(view.block_of(shard)), return_counts=True)
            for task, rows in groups(keys % np.uint64(tasks)):
                yield number * tasks + task, (keys[rows], counts[rows])

    def summed(key: int, parts: Iterator[_Counts]) -> tuple[int, list[tuple[int, int]], int, int]:
        keys, counts = summed_by(*map(np.concatenate, zip(*parts, strict=True)))
        best = np.argsort(-counts, kind="stable")[:most]
        best = best[counts[best] >= views[key // tasks].least]
        return key // tasks, [(-int(counts[at]), int(keys[at])) for at in best], len(keys), int(counts.sum())

    sums = snapshot.shards.flat_map(counted).group(tasks, summed).collect()
    by_view = [[each[1:] for each in sums if each[0] == number] for number in range(len(views))]
    winners = [sorted(each for best, _, _ in parts for each in best)[:most] for parts in by_view]

    def spelt(shard: Shard) -> Iterator[tuple[tuple[int, int], list[list[Any]]]]:
        for number, view in enumerate(views):
            own = _hashes(block := view.block_of(shard))
            rows = np.flatnonzero(np.isin(own, np.array([key for _, key in winners[number]], np.uint64)))
            rows = rows[np.unique(own[rows], return_index=True)[1]]
            for key, sequence in zip(own[rows].tolist(), as_lists(block.take(rows)).to_pylist(), strict=True):
                yield (number, key), sequence

    spellings = dict(snapshot.shards.flat_map(spelt).pipe(lambda each: dict(each).items()).collect())
    return [
        Commonest(
            [spellings[number, key] for _, key in best],
            [-count for count, _ in best],
            sum(distinct for _, distinct, _ in parts),
            sum(total for _, _, total in parts),
        )
        for number, (best, parts) in enumerate(zip(winners, by_view, strict=True))
    ]


def _hashes(block: Block) -> Array:
    """64 bits for each sequence, whatever its shard."""
    return hashes([block.as_binary(hashes([block.items])[block.codes])])
