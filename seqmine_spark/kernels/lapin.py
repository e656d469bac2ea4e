"""Last-position tables (LAPIN): an item extends a match if its last position lies after the match's end.

A position is a rank, counted from the end of the sequence. Each sequence is one lane of a vector, so one
comparison tests 64 sequences. Earlier occurrences hang off each vector in a chain.

    lane               a b a c     b c     c a
    last a                   2       -       1      earlier a:  4  -  -
    last b                   3       2       -
    last c                   1       1       2
    the pattern `a`          4       0       1      0: no match
    `a c`: last c < that   yes      no      no
"""

from typing import Any, NamedTuple, Self

import numpy as np

from seqmine_spark.kernels import vectors as v
from seqmine_spark.kernels.jit import Array, fields, inlined, routine, wide
from seqmine_spark.kernels.prefixspan import add_keys
from seqmine_spark.kernels.state import Projection

ABSENT = -1
CURSOR = fields(lane="u4", vector="u4")
LEVEL = fields(slot="i8", joins="?")
SHAPE = fields(width="i8", first_item_row="i8")


class LastPositions(NamedTuple):
    ranks: Array
    """Rows of `width` vectors: one for each level, one for each slot, then the chains."""
    earlier: Array
    cursors: Array
    path: Array
    lanes: Array
    shape: Array

    @classmethod
    def empty(cls, size: int, projection: Projection, levels: int, longest: int) -> Self:
        """A table of `size` bytes, with lanes wide enough for sequences of `longest` steps."""
        return cls(
            v.aligned(size, np.min_scalar_type(longest + 1)),
            np.empty(size // v.VECTOR_BYTES, np.uint32),
            np.empty(len(projection.slot_of), CURSOR),
            np.empty(levels + 2, LEVEL),
            projection.lanes,
            np.zeros(1, SHAPE),
        )

    def load(self, projection: Projection, lanes: int, slots: int, levels: int) -> bool:
        per_vector = v.VECTOR_BYTES // self.ranks.itemsize
        width, first_item_row = -(-lanes // per_vector), levels + 2
        self.shape[0].width, self.shape[0].first_item_row = width, first_item_row
        spare = (first_item_row + slots) * width
        if spare > len(self.earlier):
            return False
        absent = v.splat(self.ranks, ABSENT)
        for vector in range(width):
            v.store(self.ranks, vector, absent)
        for vector in range(first_item_row * width, spare):
            v.store(self.ranks, vector, absent)
            self.earlier[vector] = 0
        for slot in range(slots):
            self.cursors[slot].lane = lanes
        for lane in range(lanes):
            rank, column = 1, first_item_row * width + lane // per_vector
            for at in range(wide(self.lanes[lane].cells_to) - 1, wide(self.lanes[lane].cells_from) - 1, -1):
                cell = wide(projection.cells[at])
                cursor, vector = self.cursors[cell >> 1], (cell >> 1) * width + column
                if cursor.lane == lane:
                    vector = wide(self.earlier[cursor.vector])
                    if vector == 0:
                        if spare == len(self.earlier):
                            return False
                        v.store(self.ranks, spare, absent)
                        self.earlier[cursor.vector], self.earlier[spare] = spare, 0
                        vector, spare = spare, spare + 1
                cursor.lane, cursor.vector = lane, vector
                self.ranks[vector * per_vector + lane % per_vector] = rank
                rank += cell & 1
        return True

    def descend(self, level: int, slot: int, joins: bool) -> None:
        self.path[level].slot, self.path[level].joins = slot, joins
        if joins:
            _join(self.ranks, self.earlier, self.path, self.shape[0], level)
            return
        width = self.shape[0].width
        last = (self.shape[0].first_item_row + slot) * width
        for column in range(width):
            end, first = v.load(self.ranks, (level - 1) * width + column), v.splat(self.ranks, 0)
            vector = last + column
            while vector:
                ranks = v.load(self.ranks, vector)
                later = v.less(ranks, end)
                first = v.select(later, ranks, first)
                vector = wide(self.earlier[vector]) if later else 0
            v.store(self.ranks, level * width + column, first)

    def support(self, level: int, slot: int, joins: bool) -> int:
        if joins:
            self.path[level + 1].slot, self.path[level + 1].joins = slot, True
            return _join(self.ranks, self.earlier, self.path, self.shape[0], level + 1)
        width = self.shape[0].width
        last = (self.shape[0].first_item_row + slot) * width
        support = 0
        for column in range(width):
            later = v.less(v.load(self.ranks, last + column), v.load(self.ranks, level * width + column))
            support += v.popcount(later)
        return support

    def tally(self, level: int, keys: Array, tally: Array) -> None:
        width, per_vector = self.shape[0].width, v.VECTOR_BYTES // self.ranks.itemsize
        for column in range(width):
            live = v.less(v.splat(self.ranks, 0), v.load(self.ranks, level * width + column))
            while live:
                add_keys(tally, keys, wide(self.lanes[column * per_vector + v.lowest_bit(live)].sequence))
                live &= live - 1


@inlined
def _holds(ranks: Array, earlier: Array, vector: int, wanted: Any) -> int:
    """The lanes in which the chain from `vector` has the wanted rank."""
    lanes = 0
    while vector:
        lanes |= v.equal(v.load(ranks, vector), wanted)
        vector = wide(earlier[vector])
    return lanes


@routine
def _join(ranks: Array, earlier: Array, path: Array, shape: Any, level: int) -> int:
    """Fill a level whose item joins the last itemset: find the first step that holds all of it."""
    support = 0
    for column in range(shape.width):
        end, first = v.load(ranks, (level - 1) * shape.width + column), v.splat(ranks, 0)
        vector = (shape.first_item_row + path[level].slot) * shape.width + column
        while vector:
            candidate = v.load(ranks, vector)
            lanes, member = v.less(candidate, end) | v.equal(candidate, end), level
            while lanes and path[member].joins:
                member -= 1
                chain = (shape.first_item_row + path[member].slot) * shape.width + column
                lanes &= _holds(ranks, earlier, chain, candidate)
            first = v.select(lanes, candidate, first)
            vector = wide(earlier[vector])
        v.store(ranks, level * shape.width + column, first)
        support += v.popcount(v.less(v.splat(ranks, 0), first))
    return support
