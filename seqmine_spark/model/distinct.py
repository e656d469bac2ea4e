"""A block with its equal sequences merged, for a shuffle."""

from typing import NamedTuple

import numpy as np

from seqmine_spark.kernels.runtime.jit import Array
from seqmine_spark.model.arrays import narrowed, offsets_of, ranges
from seqmine_spark.model.block import Block


class Distinct(NamedTuple):
    block: Block
    """Each sequence has the sums of what its copies tally."""
    copies: Array | None

    @staticmethod
    def of(block: Block) -> "Distinct":
        """Sequences with times, positions or utilities are seldom equal, and stay as they are."""
        if any(
            column is not None
            for column in (block.first_times, block.positions, block.barriers, block.utilities)
        ):
            return Distinct(block, None)
        numbers = block.as_binary(2 * block.codes).dictionary_encode().indices.to_numpy()
        copies = np.bincount(numbers)
        examples = np.empty(len(copies), np.int64)
        examples[numbers] = np.arange(len(block))
        sums = {name: np.zeros(len(copies), np.uint64) for name in block.tallied}
        for name, tallied in block.tallied.items():
            np.add.at(sums[name], numbers, tallied.astype(np.uint64))
        return Distinct(block.take(examples).tallying(sums), narrowed(copies))

    def expanded(self) -> Block:
        """Copies hold the same patterns, so the first may tally for them all."""
        block, copies = self
        if copies is None:
            return block
        sequences = np.repeat(np.arange(len(block)), copies)

        def within(offsets: Array) -> Array:
            return ranges(offsets[sequences], offsets[sequences + 1])

        tallied = {name: np.zeros(len(sequences), np.uint64) for name in block.tallied}
        for name, sums in block.tallied.items():
            tallied[name][offsets_of(copies)[:-1]] = sums
        return Block(
            block.items,
            block.codes[within(block.event_offsets)],
            offsets_of(np.diff(block.step_offsets)[within(block.sequence_offsets)]),
            offsets_of(np.diff(block.sequence_offsets)[sequences]),
            tallied=tallied,
        )
