"""Last-position tables (LAPIN): an item extends a match if its last position lies after the match's end.

A position is a rank, counted from the end of the sequence. Each sequence is one lane of a vector, so one
comparison tests 64 sequences. Earlier occurrences go into extra vectors, made only where they are needed.

    lane               a b a c     b c     c a
    last a                   2       -       1      earlier a:  4  -  -
    last b                   3       2       -
    last c                   1       1       2
    the pattern `a`          4       0       1      0: no match
    `a c`: last c < that   yes      no      no

Long sequences come first. They have most of the repeats and most of the long patterns, so few columns
need extra vectors, and few stay live as a pattern grows. Only the live ones are read.
"""

from typing import Any, NamedTuple, Self

import numpy as np

from seqmine_spark.kernels.runtime import vectors as v
from seqmine_spark.kernels.runtime.jit import Array, Record, fields, inlined, routine, wide
from seqmine_spark.kernels.search.state import Projection
from seqmine_spark.kernels.vertical.tables import LANE

_LENGTH_CLASSES, _LANES_AHEAD = 64, 8
# What it costs to follow one column's chain, in extra vectors read from their list.
_CHAIN_WORK = 8
SLOT = fields(lane="u4", vector="u4", extras_from="u4", extras_to="u4")
VECTOR = fields(earlier="u4", slot="u4", column="u4")
EXTRA = fields(vector="u4", column="u4")
LEVEL = fields(slot="i8", joins="?", live="i8")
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
    live: Array
    """A row for each level, which starts with the columns that hold a match."""
    lanes: Array
    class_offsets: Array
    shape: Array

    @classmethod
    def empty(cls, size: int, projection: Projection, levels: int, longest: int) -> Self:
        """A table of `size` bytes, with lanes wide enough for sequences of `longest` steps."""
        vectors = size // (v.VECTOR_BYTES + VECTOR.itemsize + EXTRA.itemsize + 4)
        return cls(
            v.aligned(vectors * v.VECTOR_BYTES, np.min_scalar_type(longest + 1)),
            np.empty(vectors, VECTOR),
            np.empty(len(projection.slot_of), SLOT),
            np.empty(vectors, EXTRA),
            np.empty(levels + 2, LEVEL),
            np.empty(vectors, np.uint32),
            np.empty(len(projection.lanes), LANE),
            np.empty(_LENGTH_CLASSES + 1, np.uint32),
            np.zeros(1, SHAPE),
        )

    def load(self, projection: Projection, lanes: int, slots: int, levels: int) -> bool:
        per_vector = v.VECTOR_BYTES // self.ranks.itemsize
        width, first_item_row = -(-lanes // per_vector), levels + 2
        self.shape[0].width, self.shape[0].first_item_row = width, first_item_row
        spare = first_extra = (first_item_row + slots) * width
        if spare > len(self.vectors):
            return False
        _longest_first(projection.lanes[:lanes], self.class_offsets, self.lanes)
        absent, self.path[0].live = v.splat(self.ranks, _zero(self.ranks) - 1), width
        for vector in range(width):
            v.store(self.ranks, vector, absent)
            self.live[vector] = vector
        for index in range(slots):
            self.slots[index].lane, self.slots[index].vector, self.slots[index].extras_to = lanes, 0, 0
        for lane in range(lanes):
            rank, column, place = _zero(self.ranks) + 1, lane // per_vector, lane % per_vector
            if place == 0:  # only now, so that the column is still in the cache when it is filled
                for vector in range(first_item_row * width + column, first_extra, width):
                    v.store(self.ranks, vector, absent)
                    self.vectors[vector].earlier = 0
            v.prefetch(projection.cells, wide(self.lanes[min(lane + _LANES_AHEAD, lanes - 1)].cells_to) - 1)
            backwards = range(wide(self.lanes[lane].cells_to) - 1, wide(self.lanes[lane].cells_from) - 1, -1)
            for at in backwards:
                cell = wide(projection.cells[np.uint64(at)])
                slot = self.slots[cell >> 1]
                # A slot remembers the vector that its next occurrence in this lane is to follow.
                vector = (first_item_row + (cell >> 1)) * width + column
                vector ^= (vector ^ wide(self.vectors[slot.vector].earlier)) & -wide(slot.lane == lane)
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
                projection.cells[np.uint64(at)] = 2 * vector + (cell & 1)
            # A loop of its own, because processors stall on a store whose address takes several loads.
            for at in backwards:
                cell = wide(projection.cells[np.uint64(at)])
                self.ranks[np.uint64((cell >> 1) * per_vector + place)] = rank
                rank += cell & 1
        _list_extras(self.vectors, self.slots, self.extras, slots, first_extra, spare)
        return True

    def descend(self, level: int, slot: int, joins: bool) -> None:
        self.path[level].slot, self.path[level].joins = slot, joins
        if joins:
            _join(self.ranks, self.vectors, self.path, self.live, self.shape[0], level)
            return
        ranks, width, live = self.ranks, self.shape[0].width, 0
        last, ends, firsts = (self.shape[0].first_item_row + slot) * width, (level - 1) * width, level * width
        for column in self.live[ends : ends + self.path[level - 1].live]:
            found = v.load(ranks, last + column)
            later = v.below(found, v.load(ranks, ends + column))
            v.store(ranks, firsts + column, v.select(later, found, v.splat(ranks, _zero(ranks))))
            self.live[np.uint64(firsts + live)] = column
            live += later != 0
        self.path[level].live = live
        extras = self.extras[self.slots[slot].extras_from : self.slots[slot].extras_to]
        if len(extras) <= _CHAIN_WORK * live:
            for extra in extras:
                _move_back(ranks, wide(extra.vector), ends + extra.column, firsts + extra.column)
            return
        for column in self.live[firsts : firsts + live]:
            vector = wide(self.vectors[last + column].earlier)
            while vector and _move_back(ranks, vector, ends + column, firsts + column):
                vector = wide(self.vectors[vector].earlier)

    def columns(self, level: int, joins: bool) -> int:
        return 1 if joins else int(self.path[level].live)

    def add_supports(self, level: int, candidates: Array, joins: bool, first: int, past: int) -> None:
        ranks, shape, last = self.ranks, self.shape[0], len(candidates) - 1
        if joins:
            for index in range(len(candidates)):
                self.path[level + 1].slot, self.path[level + 1].joins = candidates[index].slot, True
                candidates[index].support = _join(ranks, self.vectors, self.path, self.live, shape, level + 1)
            return
        width, ends = shape.width, level * shape.width
        items = shape.first_item_row * width
        # Four at a time share the loop and the loads of the ends. The last may be taken several times.
        for index in range(0, len(candidates), 4):
            a, b = candidates[np.uint64(index)], candidates[np.uint64(min(index + 1, last))]
            c, d = candidates[np.uint64(min(index + 2, last))], candidates[np.uint64(min(index + 3, last))]
            row_a, row_b = items + a.slot * width, items + b.slot * width
            row_c, row_d = items + c.slot * width, items + d.slot * width
            in_a = in_b = in_c = in_d = v.splat(ranks, 0)
            for at in range(ends + first, ends + past):
                column = wide(self.live[np.uint64(at)])
                end = v.load(ranks, ends + column)
                in_a = v.plus(in_a, v.ones_below(v.load(ranks, row_a + column), end))
                in_b = v.plus(in_b, v.ones_below(v.load(ranks, row_b + column), end))
                in_c = v.plus(in_c, v.ones_below(v.load(ranks, row_c + column), end))
                in_d = v.plus(in_d, v.ones_below(v.load(ranks, row_d + column), end))
            # All are read before any is written, since they may be one candidate.
            a.support, b.support, c.support, d.support = (
                a.support + v.lane_sum(in_a),
                b.support + v.lane_sum(in_b),
                c.support + v.lane_sum(in_c),
                d.support + v.lane_sum(in_d),
            )

    def matches(self, level: int, first: int, past: int) -> int:
        ranks, ends = self.ranks, level * self.shape[0].width
        counts, none = v.splat(ranks, 0), v.splat(ranks, _zero(ranks))
        for column in self.live[ends + first : ends + past]:
            counts = v.plus(counts, v.ones_below(none, v.load(ranks, ends + column)))
        return int(v.lane_sum(counts))

    def holding(self, level: int, holders: Array) -> int:
        ends, per_vector, count = level * self.shape[0].width, v.VECTOR_BYTES // self.ranks.itemsize, 0
        for column in self.live[ends : ends + self.path[level].live]:
            lanes = v.below(v.splat(self.ranks, _zero(self.ranks)), v.load(self.ranks, ends + column))
            while lanes:
                holders[count] = self.lanes[column * per_vector + v.lowest_bit(lanes)].sequence
                count, lanes = count + 1, lanes & (lanes - 1)
        return count


@inlined
def _zero(ranks: Array) -> int:
    """Ranks count from the lowest signed number. One less wraps to the highest, which stands for absent."""
    return int(1 << (8 * ranks.itemsize - 1))


@inlined
def _move_back(ranks: Array, occurrences: int, ends: int, firsts: int) -> int:
    """Take these occurrences for the first in the lanes where they lie after the end. Returns those lanes."""
    found = v.load(ranks, occurrences)
    later: int = v.below(found, v.load(ranks, ends))
    v.store(ranks, firsts, v.select(later, found, v.load(ranks, firsts)))
    return later


@inlined
def _longest_first(lanes: Array, offsets: Array, ordered: Array) -> None:
    for place in range(len(offsets)):
        offsets[place] = 0
    for lane in lanes:
        offsets[_LENGTH_CLASSES + 1 - min(wide(lane.steps), _LENGTH_CLASSES)] += 1
    for place in range(_LENGTH_CLASSES):
        offsets[place + 1] += offsets[place]
    for lane in lanes:
        place = _LENGTH_CLASSES - min(wide(lane.steps), _LENGTH_CLASSES)
        copy = ordered[offsets[place]]
        copy.sequence, copy.cells_from, copy.cells_to = lane.sequence, lane.cells_from, lane.cells_to
        offsets[place] += 1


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
def _join(ranks: Array, vectors: Array, path: Array, live: Array, shape: Record, level: int) -> int:
    """Fill a level whose item joins the last itemset: find the first step that holds all of it."""
    support, ends, none = 0, (level - 1) * shape.width, v.splat(ranks, _zero(ranks))
    path[level].live = 0
    for column in live[ends : ends + path[level - 1].live]:
        end, first = v.load(ranks, ends + column), none
        vector = (shape.first_item_row + path[level].slot) * shape.width + column
        while vector:
            candidate = v.load(ranks, vector)
            lanes, member = v.below(candidate, end) | v.equal(candidate, end), level
            while lanes and path[member].joins:
                member -= 1
                chain = (shape.first_item_row + path[member].slot) * shape.width + column
                lanes &= _holds(ranks, vectors, chain, candidate)
            first = v.select(lanes, candidate, first)
            vector = wide(vectors[vector].earlier)
        v.store(ranks, level * shape.width + column, first)
        matches = v.popcount(v.below(none, first))
        live[level * shape.width + path[level].live] = column
        path[level].live += matches > 0
        support += matches
    return support
