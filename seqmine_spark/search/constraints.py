"""The time and step limits, translated for one database."""

import dataclasses
from typing import Any, NamedTuple

import numpy as np
import pyarrow.compute as pc

from seqmine_spark.model.block import Block
from seqmine_spark.options import Limits, TimeScale
from seqmine_spark.search.filters import as_values


def reads_time(limits: "Limits | Constraints") -> bool:
    return (limits.min_gap, limits.max_gap, limits.max_span) != (None, None, None)


class Constraints(NamedTuple):
    """The limits in ticks."""

    min_gap: int | None = None
    max_gap: int | None = None
    max_span: int | None = None
    max_step: int | None = None
    has_hierarchy: bool = False
    """Items are paths, and none may share an itemset of a mined pattern with its ancestor."""
    not_between: tuple[Any, ...] = ()
    counts_occurrences: bool = False
    least_repeats: int = 0
    """If given, support counts the sequences with so many occurrences."""

    @property
    def support_counts_events(self) -> bool:
        return self.counts_occurrences and not self.least_repeats

    @staticmethod
    def of(limits: Limits, scale: TimeScale) -> "Constraints":
        return Constraints(
            scale.at_least("min_gap", limits.min_gap),
            scale.at_most("max_gap", limits.max_gap),
            scale.at_most("max_span", limits.max_span),
            limits.max_step,
            not_between=limits.not_between or (),
            counts_occurrences=limits.counts_occurrences,
        )

    def repeated(self, times: int) -> "Constraints":
        return self._replace(counts_occurrences=True, least_repeats=times) if times else self

    def prepare(self, block: Block) -> Block:
        """The block with just the times and positions that these limits read."""
        block = self.numbered(block)
        return block if reads_time(self) else dataclasses.replace(block, first_times=None, last_times=None)

    def numbered(self, block: Block) -> Block:
        """Steps that are dropped later must still count under max_step and not_between."""
        if self.max_step is not None and block.positions is None:
            block = block.positioned()
        if self.not_between and block.barriers is None:
            items = as_values("not_between", self.not_between, block.items.type)
            is_barrier = pc.is_in(block.items, value_set=items).to_numpy(False).take(block.codes)
            if not block.is_flat:
                is_barrier = np.logical_or.reduceat(is_barrier, block.step_offsets[:-1])
            block = dataclasses.replace(
                block, barriers=2 * np.cumsum(is_barrier, dtype=np.int32) - is_barrier
            )
        return block
