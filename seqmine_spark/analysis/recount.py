"""Hands the sequences of a block to the reference."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from seqmine_spark import reference
from seqmine_spark.mining.arrays import owners
from seqmine_spark.mining.block import Block
from seqmine_spark.mining.lists import as_lists
from seqmine_spark.reference import Pattern

_SEQUENCES_AT_A_TIME = 10_000


def recount(block: Block, patterns: list[Pattern], bounds: reference.Bounds) -> Counter[Pattern]:
    """The reference's test, on each sequence that has all of a pattern's items."""
    code_of = {item: code for code, item in enumerate(block.items.to_pylist())}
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
        for sequence, steps in zip(needed, plain_sequences(part.take(needed)), strict=True):
            tried = (patterns[number] for number in np.flatnonzero(possible[:, sequence]))
            counts.update(pattern for pattern in tried if reference.contains(steps, pattern, bounds))
    return counts


def plain_sequences(block: Block) -> Iterator[list[reference.Step]]:
    assert block.first_times is not None and block.departures is not None
    times = zip(block.first_times.tolist(), block.departures.tolist(), strict=True)
    for itemsets in as_lists(block).to_pylist():
        yield [reference.Step(frozenset(itemset), *next(times)) for itemset in itemsets]
