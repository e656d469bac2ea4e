"""Corrects the summed counts of a stream's windows from the few steps around each cut.

Where no match of a pattern lies across a point, its count is the sum of those on both sides. So if there is
such a point before each halo and after each cut, the windows count too much only between the two, and just as
much as they do on the seam.
"""

from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from seqmine_spark.kernels.runtime.jit import Array
from seqmine_spark.model.arrays import ascending_union
from seqmine_spark.model.block import Block
from seqmine_spark.model.tree import Tree
from seqmine_spark.search.constraints import Constraints
from seqmine_spark.search.matching.counting import aligned, count_given
from seqmine_spark.search.matching.crossing import WindowMatcher
from seqmine_spark.search.trie import Trie

_STEPS_BESIDE_A_CUT = 4096
_POINTS_TO_TRY = 64


class Margins(NamedTuple):
    """Of a window: its halo, and the first and last of its own steps, which do not overlap."""

    window: int
    halo: Block
    head: Block
    tail: Block

    @staticmethod
    def of(block: Block, window: int, halo: int) -> "Margins":
        past = block.steps
        steps = min(_STEPS_BESIDE_A_CUT, (past - halo) // 2)
        bounds = (max(halo - _STEPS_BESIDE_A_CUT, 0), halo), (halo, halo + steps), (past - steps, past)
        parts = (block.over(block.items, *np.array([[first], [last]], np.uint32)) for first, last in bounds)
        return Margins(window, *parts)


class Seams(NamedTuple):
    whole: Block
    """A sequence for each cut."""
    apart: Block
    """Two for each: what the window on either side has of it."""
    points: Array
    """A row for either side of each cut, of steps in `whole` before which the count might be split."""

    @staticmethod
    def of(margins: Iterable[Margins], span: int) -> "Seams | None":
        """None if the span is too long for them."""
        windows = sorted(margins, key=lambda each: each.window)
        items = ascending_union(each.head.items for each in windows)
        whole, apart, points, passed = [], [], [], 0
        for before, after in pairwise(windows):
            tail, halo, head = (part.over(items) for part in (before.tail, after.halo, after.head))
            whole.append(seam := _as_one(tail, head))
            apart += [tail, _as_one(halo, head)]
            steps, cut = _in_sight(seam, span), int(tail.sequence_offsets[-1])
            for side in (steps[steps <= cut - int(halo.sequence_offsets[-1])], steps[steps >= cut]):
                if not len(side):
                    return None
                points.append(passed + side[np.arange(_POINTS_TO_TRY) * len(side) // _POINTS_TO_TRY])
            passed += int(seam.sequence_offsets[-1])
        return Seams(Block.concatenate(whole), Block.concatenate(apart), np.array(points, np.int32))


def corrected(
    trie: Trie, seams: Seams | None, items: pa.Array, constraints: Constraints, task_memory: int
) -> tuple[Tree, Tree]:
    """Given the windows' sums as scores: the patterns whose counts are now exact, and the others."""
    tree, is_sure = Tree(trie.tree.nodes.copy()), np.full(len(trie.tree), seams is not None)
    if seams and len(tree):
        for block, sign in ((seams.whole, 1), (seams.apart, -1)):
            counts = aligned(count_given(block, trie, items, constraints, task_memory), trie.tree)
            tree.nodes["score"] += sign * counts.nodes["score"]
        matcher = WindowMatcher(seams.whole.positioned(), items, constraints, task_memory)
        for matches in matcher.each(trie):
            starts, ends = matcher.step_of.take(matches.starts), matcher.step_of.take(matches.ends)
            is_clear = starts.searchsorted(seams.points) == ends.searchsorted(seams.points)
            is_sure[matches.node] = is_clear.any(axis=1).all()
    return tree.reporting(is_sure), tree.only(tree.reported[~is_sure[tree.reported]])


def _as_one(*blocks: Block) -> Block:
    return Block.concatenate(blocks).as_one_sequence()


def _in_sight(seam: Block, span: int) -> Array:
    """The steps such that every match across the point before them lies in the seam."""
    assert seam.first_times is not None and seam.departures is not None
    arrivals, departures = seam.first_times.view(np.uint64), seam.departures.view(np.uint64)
    nearest = np.minimum(arrivals[1:] - departures[:1], arrivals[-1:] - departures[:-1])
    return np.flatnonzero(nearest > min(span, 2**64 - 1)) + 1
