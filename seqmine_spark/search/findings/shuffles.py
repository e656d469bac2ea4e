"""Copies of a block in which each sequence's itemsets lie in random order over its own times."""

import dataclasses
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from seqmine_spark.kernels.runtime.jit import Array
from seqmine_spark.kernels.shuffling import shuffle
from seqmine_spark.model.arrays import ascending_union, offsets_of, ranges
from seqmine_spark.model.block import Block
from seqmine_spark.search.constraints import Constraints
from seqmine_spark.search.filters import as_values


def shuffled(
    block: Block,
    lots: Array,
    items: pa.Array,
    constraints: Constraints,
    copies: int,
    is_fixed: Array | None = None,
) -> Iterator[Block]:
    """Each has only these items, and what the limits read. `lots` seed the sequences; fixed steps stay."""
    block, states = constraints._replace(not_between=()).prepare(block), lots.copy()
    barriers = as_values("not_between", constraints.not_between, items.type)
    wanted, items = items, ascending_union([items, barriers])
    places = np.arange(block.steps, dtype=np.int32)
    kept = dataclasses.replace(block, positions=places, utilities=None).over(items)
    # At each place, its step in `kept`, or -1 for one that has none of the items.
    steps = np.full(len(places), -1, np.int32)
    steps[kept.positions] = places[: kept.steps]
    moves = slice(None) if is_fixed is None else ~is_fixed
    offsets = block.sequence_offsets if is_fixed is None else offsets_of(~is_fixed)[block.sequence_offsets]
    moving = steps[moves]
    for _ in range(copies):
        shuffle(offsets, states, moving)
        steps[moves] = moving
        filled = np.flatnonzero(steps >= 0)
        order = steps.take(filled)
        if len(kept.codes) == len(order):
            codes, step_offsets = kept.codes.take(order), kept.step_offsets
        else:
            starts, stops = kept.step_offsets.take(order), kept.step_offsets.take(order + 1)
            codes, step_offsets = kept.codes.take(ranges(starts, stops)), offsets_of(stops - starts)
        per_step = {
            name: column.take(filled)
            for name in ("first_times", "last_times", "positions")
            if (column := getattr(block, name)) is not None
        }
        copy = Block(items, codes, step_offsets, kept.sequence_offsets, **per_step)
        yield constraints.numbered(copy).over(wanted) if len(barriers) else copy
