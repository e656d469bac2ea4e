"""Items that are named by their paths, such as `Food > Dairy`. A step with an item also has its ancestors."""

import dataclasses
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from seqmine_spark.kernels.runtime.jit import Array
from seqmine_spark.model.arrays import changes, offsets_of, owners, ranges, sort_order
from seqmine_spark.model.block import Block
from seqmine_spark.options.values import LEVELS_APART


def lineages(paths: pa.Array) -> pa.ListArray:
    """For each path, the paths of its ancestors and itself."""
    names = pc.split_pattern(paths, LEVELS_APART)
    starts, flat = names.offsets.to_numpy(), names.flatten()
    firsts, pasts = starts[owners(starts)], np.arange(len(flat)) + 1
    prefixes = pa.ListArray.from_arrays(
        offsets_of(pasts - firsts).view(np.int32), flat.take(ranges(firsts, pasts))
    )
    return pa.ListArray.from_arrays(names.offsets, pc.binary_join(prefixes, LEVELS_APART))


class Hierarchy(NamedTuple):
    """Of ascending items, among which those below one item are neighbours."""

    line_offsets: Array
    lines: Array
    """For each item in turn, its ancestors among the items, and itself."""
    below_from: Array
    below_to: Array

    @staticmethod
    def of(items: pa.Array, has_paths: bool) -> "Hierarchy":
        below_from, below_to = np.zeros((2, len(items)), np.uint32)
        lines = own = np.arange(len(items))
        if has_paths:
            named = lineages(items)
            lines = pc.index_in(named.flatten(), value_set=items).fill_null(-1).to_numpy()
            own, lines = owners(named.offsets.to_numpy())[lines >= 0], lines[lines >= 0]
            ancestors, descendants = lines[lines != own], own[lines != own].astype(np.uint32)
            np.maximum.at(below_to, ancestors, descendants + np.uint32(1))
            below_from[:] = below_to - np.bincount(ancestors, minlength=len(items))
        return Hierarchy(offsets_of(np.bincount(own, minlength=len(items))), lines, below_from, below_to)

    def relatives(self, item: int) -> Array:
        """The item, its ancestors and its descendants."""
        line = self.lines[self.line_offsets[item] : self.line_offsets[item + 1]]
        return np.append(line, np.arange(self.below_from[item], self.below_to[item], dtype=np.int64))

    def with_ancestors(self, patterns: Block) -> Block:
        """One pattern generalises another exactly if it is then contained in it."""
        if len(self.lines) == len(self.below_to):
            return patterns
        starts, stops = self.line_offsets[patterns.codes], self.line_offsets[patterns.codes + 1]
        codes = self.lines[ranges(starts, stops)]
        steps = np.repeat(owners(patterns.step_offsets), stops - starts)
        order = sort_order(steps, codes)
        order = order[changes(steps[order], codes[order])]
        step_offsets = offsets_of(np.bincount(steps[order]))
        return dataclasses.replace(patterns, codes=codes[order].astype(np.uint32), step_offsets=step_offsets)
