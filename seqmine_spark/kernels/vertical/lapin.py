"""Last-position tables (LAPIN): an item extends a match if its last position lies after the match's end.

A position is a rank, counted from the end of the sequence. Each sequence is one lane of a vector, so one
comparison tests 64 sequences. Earlier occurrences go into extra vectors, made only where they are needed.

    lane               a b a c     b c     c a
    last a                   2       -       1      earlier a:  4  -  -
    last b                   3       2       -
    last c                   1       1       2
    the pattern `a`          4       0       1      0: no match
    `a c`: last c < that   yes      no      no
"""

from typing import Any, NamedTuple, Self

import numpy as np

from seqmine_spark.kernels.runtime import vectors as v
from seqmine_spark.kernels.runtime.jit import Array, Record, fields, inlined, routine, wide
from seqmine_spark.kernels.search.state import Projection

ABSENT = -1
SLOT = fields(lane="u4", vector="u4", extras_from="u4", extras_to="u4")
VECTOR = fields(earlier="u4", slot="u4", column="u4")
EXTRA = fields(vector="u4", column="u4")
LEVEL = fields(slot="i8", joins="?")
SHAPE = fields(width="i8", first_item_row="i8")


class LastPositions(NamedTuple):
    ranks: Array
    """Rows of `width` vectors, one for each level and one for each slot; then the extra vectors."""
    vectors: Array
    """For a vector of an item, the one with the occurrences just before its own."""
    slots: Array
    extras: Array
    """The extra vectors by slot, later occurrences first."""
    path: Array
    lanes: Array
    shape: Array

    @classmethod
    def empty(cls, size: int, projection: Projection, levels: int, longest: int) -> Self:
        """A table of `size` bytes, with lanes wide enough for sequences of `longest` steps."""
        vectors = size // (v.VECTOR_BYTES + VECTOR.itemsize + EXTRA.itemsize)
        return cls(
            v.aligned(vectors * v.VECTOR_BYTES, np.min_scalar_type(longest + 1)),
            np.empty(vectors, VECTOR),
            np.empty(len(projection.slot_of), SLOT),
            np.empty(vectors, EXTRA),
            np.empty(levels + 2, LEVEL),
            projection.lanes,
            np.zeros(1, SHAPE),
        )

    def load(self, projection: Projection, lanes: int, slots: int, levels: int) -> bool:
        per_vector = v.VECTOR_BYTES // self.ranks.itemsize
        width, first_item_row = -(-lanes // per_vector), levels + 2
        self.shape[0].width, self.shape[0].first_item_row = width, first_item_row
        spare = first_extra = (first_item_row + slots) * width
        if spare > len(self.vectors):
            return False
        absent = v.splat(self.ranks, ABSENT)
        for vector in range(width):
            v.store(self.ranks, vector, absent)
        for vector in range(first_item_row * width, spare):
            v.store(self.ranks, vector, absent)
            self.vectors[vector].earlier = 0
        for index in range(slots):
            self.slots[index].lane, self.slots[index].extras_to = lanes, 0
        for lane in range(lanes):
            rank, column, place = 1, lane // per_vector, lane % per_vector
            for at in range(wide(self.lanes[lane].cells_to) - 1, wide(self.lanes[lane].cells_from) - 1, -1):
                cell = wide(projection.cells[at])
                slot = self.slots[cell >> 1]
                # A slot remembers the vector that its next occurrence in this lane is to follow.
                vector, repeats = (first_item_row + (cell >> 1)) * width + column, slot.lane == lane
                if repeats:
                    vector = wide(self.vectors[slot.vector].earlier)
                    if vector == 0:
                        if spare == len(self.vectors):
                            return False
                        v.store(self.ranks, spare, absent)
                        extra = self.vectors[spare]
                        extra.earlier, extra.slot, extra.column = 0, cell >> 1, column
                        self.vectors[slot.vector].earlier = spare
                        slot.extras_to += 1
                        vector, spare = spare, spare + 1
                slot.lane, slot.vector = lane, vector
                self.ranks[vector * per_vector + place] = rank
                rank += cell & 1
        _list_extras(self.vectors, self.slots, self.extras, slots, first_extra, spare)
        return True

    def descend(self, level: int, slot: int, joins: bool) -> None:
        self.path[level].slot, self.path[level].joins = slot, joins
        if joins:
            _join(self.ranks, self.vectors, self.path, self.shape[0], level)
            return
        ranks, width = self.ranks, self.shape[0].width
        last, ends, firsts = (self.shape[0].first_item_row + slot) * width, (level - 1) * width, level * width
        for column in range(width):
            found = v.load(ranks, last + column)
            later = v.less(found, v.load(ranks, ends + column))
            v.store(ranks, firsts + column, v.select(later, found, v.splat(ranks, 0)))
        for index in range(wide(self.slots[slot].extras_from), wide(self.slots[slot].extras_to)):
            found, column = v.load(ranks, wide(self.extras[index].vector)), wide(self.extras[index].column)
            later = v.less(found, v.load(ranks, ends + column))
            v.store(ranks, firsts + column, v.select(later, found, v.load(ranks, firsts + column)))

    def support(self, level: int, slot: int, joins: bool) -> int:
        if joins:
            self.path[level + 1].slot, self.path[level + 1].joins = slot, True
            return _join(self.ranks, self.vectors, self.path, self.shape[0], level + 1)
        width = self.shape[0].width
        last = (self.shape[0].first_item_row + slot) * width
        support = 0
        for column in range(width):
            later = v.less(v.load(self.ranks, last + column), v.load(self.ranks, level * width + column))
            support += v.popcount(later)
        return support

    def holding(self, level: int, holders: Array) -> int:
        width, per_vector, count = self.shape[0].width, v.VECTOR_BYTES // self.ranks.itemsize, 0
        for column in range(width):
            live = v.less(v.splat(self.ranks, 0), v.load(self.ranks, level * width + column))
            while live:
                holders[count] = self.lanes[column * per_vector + v.lowest_bit(live)].sequence
                count, live = count + 1, live & (live - 1)
        return count


@inlined
def _list_extras(vectors: Array, slots: Array, extras: Array, count: int, first: int, past: int) -> None:
    """List each slot's extra vectors together, so that `descend` need not branch along their chains."""
    listed = 0
    for index in range(count):
        size = wide(slots[index].extras_to)
        slots[index].extras_from = slots[index].extras_to = listed
        listed += size
    for vector in range(first, past):
        slot = slots[vectors[vector].slot]
        extras[slot.extras_to].vector, extras[slot.extras_to].column = vector, vectors[vector].column
        slot.extras_to += 1


@inlined
def _holds(ranks: Array, vectors: Array, vector: int, wanted: Any) -> int:
    """The lanes in which the chain from `vector` has the wanted rank."""
    lanes = 0
    while vector:
        lanes |= v.equal(v.load(ranks, vector), wanted)
        vector = wide(vectors[vector].earlier)
    return lanes


@routine
def _join(ranks: Array, vectors: Array, path: Array, shape: Record, level: int) -> int:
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
                lanes &= _holds(ranks, vectors, chain, candidate)
            first = v.select(lanes, candidate, first)
            vector = wide(vectors[vector].earlier)
        v.store(ranks, level * shape.width + column, first)
        support += v.popcount(v.less(v.splat(ranks, 0), first))
    return support
