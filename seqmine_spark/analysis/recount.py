"""Hands the sequences of a block to the reference."""

import itertools
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from seqmine_spark import reference
from seqmine_spark.mining.arrays import owners
from seqmine_spark.mining.block import Block
from seqmine_spark.reference import Pattern

_SEQUENCES_AT_A_TIME = 10_000


def recount(block: Block, patterns: list[Pattern], bounds: reference.Bounds) -> Counter[Pattern]:
    """The reference's test, on each sequence that has all of a pattern's items."""
    values = block.items.to_pylist()
    code_of = {item: code for code, item in enumerate(values)}
    counts = Counter[Pattern]()
    for start in range(0, len(block), _SEQUENCES_AT_A_TIME):
        part = block.take(slice(start, start + _SEQUENCES_AT_A_TIME))
        sequence_of = owners(part.event_offsets)
        has = {
            item: np.bincount(sequence_of[part.codes == code_of.get(item, len(code_of))], minlength=len(part))
            > 0
            for item in {item for pattern in patterns for itemset in pattern for item in itemset}
        }
        possible = np.array(
            [np.all([has[item] for itemset in each for item in itemset], axis=0) for each in patterns]
        )
        needed = np.flatnonzero(possible.any(axis=0))
        for sequence, steps in zip(needed, plain_sequences(part.take(needed), values), strict=True):
            tried = (patterns[number] for number in np.flatnonzero(possible[:, sequence]))
            counts.update(pattern for pattern in tried if reference.contains(steps, pattern, bounds))
    return counts


def plain_sequences(block: Block, values: list[Any]) -> Iterator[list[reference.Step]]:
    """`values` are the block's items in Python."""
    assert block.first_times is not None and block.departures is not None
    items = map(values.__getitem__, block.codes.tolist())
    itemsets = (frozenset(itertools.islice(items, size)) for size in np.diff(block.step_offsets).tolist())
    steps = map(reference.Step, itemsets, block.first_times.tolist(), block.departures.tolist())
    return (list(itertools.islice(steps, size)) for size in np.diff(block.sequence_offsets).tolist())
