"""Ranges of a stream that were built apart, mended so that one after another they are its steps."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from seqmine_spark.executors.interface import Distributed
from seqmine_spark.ingest.shards import Shard
from seqmine_spark.ingest.stepping import Stepping
from seqmine_spark.model.block import Block


class _Edges(NamedTuple):
    number: int
    first: pa.Array
    last: pa.Array
    steps: int
    first_departure: int


def stitched(
    shards: Distributed[Shard], size: int, stepping: Stepping, marks_ends: bool
) -> Distributed[Shard]:
    def as_part(shard: Shard) -> Shard:
        number = shard.facts.number
        shard = shard.with_marks(number == 0, number == size - 1) if marks_ends else shard
        return replace(shard, facts=shard.facts._replace(sequences=int(number == 0)))

    parts = shards.map(as_part)
    return _with_whole_runs(parts.keep()) if stepping.collapse_repeats else parts


def _with_whole_runs(shards: Distributed[Shard]) -> Distributed[Shard]:
    """A run of equal itemsets belongs to the range in which it starts. That may leave a range empty."""
    head, *others = sorted(shards.map(_edges).collect(), key=lambda edges: edges.number)
    goes_on, departures = set(), {}
    for each in others:
        if each.first.equals(head.last):
            goes_on.add(each.number)
            departures[head.number] = each.first_departure
        if each.number not in goes_on or each.steps > 1:
            head = each

    def mended(shard: Shard) -> Shard:
        block, number = shard.block, shard.facts.number
        assert block.last_times is not None
        if number in departures:
            block = replace(block, last_times=np.append(block.last_times[:-1], departures[number]))
        if number in goes_on:
            block = block.over(block.items, np.ones(1, np.uint32))
        return replace(shard, block=block)

    return shards.map(mended)


def _edges(shard: Shard) -> _Edges:
    block, steps = shard.block, shard.block.steps
    assert block.last_times is not None
    return _Edges(
        shard.facts.number, _itemset(block, 0), _itemset(block, steps - 1), steps, block.last_times[0]
    )


def _itemset(block: Block, step: int) -> pa.Array:
    return block.items.take(block.codes[block.step_offsets[step] : block.step_offsets[step + 1]])
