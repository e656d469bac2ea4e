"""A block: many whole sequences in a few flat arrays. Blocks are what Spark stores and moves."""

import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from seqmine_spark.kernels.blocks import DROPPED, ITEM_COUNT, count_items, recode
from seqmine_spark.kernels.runtime.jit import Array
from seqmine_spark.model.arrays import ascending_union, narrowed, offsets_of, owners, pooled, slices

_OFFSETS = ("step_offsets", "sequence_offsets")
_PER_STEP = ("first_times", "last_times", "positions", "barriers")


@dataclass(frozen=True)
class Block:
    """With items a, b, c, the sequences `a (bc) | c` are

    codes 0 1 2 2    step_offsets 0 1 3 4    sequence_offsets 0 2 3
    """

    items: pa.Array
    """In ascending order, so that codes compare as items do."""
    codes: Array
    step_offsets: Array
    sequence_offsets: Array
    first_times: Array | None = None
    last_times: Array | None = None
    """Only where a collapsed run makes it differ from the first."""
    positions: Array | None = None
    """Where each step stood before others were dropped."""
    utilities: Array | None = None
    barriers: Array | None = None
    """Under not_between: twice the number of barring steps before each step, plus one if it is one itself."""
    tallied: dict[str, Array] = dataclasses.field(default_factory=dict)
    """By name, a number for each sequence, to be summed over the sequences that hold a pattern."""

    def __len__(self) -> int:
        return len(self.sequence_offsets) - 1

    def __getstate__(self) -> dict[str, Any]:
        """Every byte is copied several times on its way through the JVM, so numbers travel narrow."""
        state = {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}
        sizes = {name: narrowed(np.diff(state[name])) for name in _OFFSETS}
        return state | sizes | {"codes": narrowed(self.codes)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        offsets = {name: offsets_of(state[name]) for name in _OFFSETS}
        vars(self).update(state | offsets | {"codes": state["codes"].astype(np.uint32)})

    @property
    def steps(self) -> int:
        return len(self.step_offsets) - 1

    @property
    def is_flat(self) -> bool:
        """Whether every step has one item."""
        return len(self.codes) == self.steps

    @property
    def event_times(self) -> Array:
        assert self.first_times is not None
        return self.first_times if self.is_flat else self.first_times[owners(self.step_offsets)]

    @property
    def departures(self) -> Array | None:
        return self.first_times if self.last_times is None else self.last_times

    @cached_property
    def event_offsets(self) -> Array:
        return self.step_offsets[self.sequence_offsets]

    @cached_property
    def counted(self) -> tuple[Array, bool]:
        """Each item's counts, and whether the codes ascend within every step."""
        counts = np.zeros(len(self.items), ITEM_COUNT)
        return counts, count_items(self.codes, self.step_offsets, self.sequence_offsets, counts)

    @property
    def used_items(self) -> pa.Array:
        return self.items.filter(pa.array(self.counted[0]["events"] > 0))

    def over(
        self, items: pa.Array, first_steps: Array | None = None, past_steps: Array | None = None
    ) -> "Block":
        """The same sequences with only these items, in their codes, and only the given range of steps."""
        known = pc.index_in(self.items, value_set=items).fill_null(-1)
        return self._copy(
            items,
            known.to_numpy().astype(np.uint32),
            self.sequence_offsets[:-1] if first_steps is None else first_steps,
            self.sequence_offsets[1:] if past_steps is None else past_steps,
        )

    def without_rare(self, sequences: int) -> "Block":
        """The same codes, without the items of fewer sequences, if that drops enough to pay for a copy."""
        counts, _ = self.counted
        is_rare = counts["sequences"] < sequences
        if counts["events"][is_rare].sum() <= len(self.codes) // 8:
            return self
        new_code = np.where(is_rare, DROPPED, np.arange(len(is_rare))).astype(np.uint32)
        return self._copy(self.items, new_code, self.sequence_offsets[:-1], self.sequence_offsets[1:])

    def take(self, sequences: Array | slice) -> "Block":
        first, past = self.sequence_offsets[:-1][sequences], self.sequence_offsets[1:][sequences]
        taken = self._copy(self.items, np.arange(len(self.items), dtype=np.uint32), first, past)
        return dataclasses.replace(
            taken, tallied={name: each[sequences] for name, each in self.tallied.items()}
        )

    def positioned(self) -> "Block":
        """With each step's present place as its position."""
        return dataclasses.replace(self, positions=np.arange(self.steps, dtype=np.int32))

    def as_one_sequence(self) -> "Block":
        return dataclasses.replace(self, sequence_offsets=self.sequence_offsets[[0, -1]])

    def as_binary(self, words: Array) -> pa.Array:
        """Given a number for each event, one value for each sequence that tells it from any other.

        The numbers are changed, and no two may differ by just 1.
        """
        words[self.step_offsets[:-1]] += words.dtype.type(1)
        buffers = [
            None,
            pa.py_buffer(self.event_offsets.astype(np.int64) * words.itemsize),
            pa.py_buffer(words),
        ]
        return pa.Array.from_buffers(pa.large_binary(), len(self), buffers)

    def tallying(self, numbers: dict[str, Array]) -> "Block":
        return dataclasses.replace(self, tallied=self.tallied | numbers)

    def split(self, events: int) -> Iterator["Block"]:
        """Blocks of about this many events each."""
        parts = slices(np.diff(self.event_offsets), events)
        return iter([self]) if len(parts) < 2 else map(self.take, parts)

    @staticmethod
    def empty(item_type: pa.DataType) -> "Block":
        return Block(pa.array([], item_type), np.zeros(0, np.uint32), *np.zeros((2, 1), np.uint32))

    @staticmethod
    def concatenate(blocks: Sequence["Block"]) -> "Block":
        """Blocks over the same items as one."""
        if len(blocks) == 1:
            return blocks[0]

        def joined(name: str) -> Array | None:
            return (
                None
                if getattr(blocks[0], name) is None
                else np.concatenate([getattr(b, name) for b in blocks])
            )

        return Block(
            blocks[0].items,
            np.concatenate([block.codes for block in blocks]),
            offsets_of(np.concatenate([np.diff(block.step_offsets) for block in blocks])),
            offsets_of(np.concatenate([np.diff(block.sequence_offsets) for block in blocks])),
            **{name: joined(name) for name in (*_PER_STEP, "utilities")},
            tallied={name: np.concatenate([b.tallied[name] for b in blocks]) for name in blocks[0].tallied},
        )

    @staticmethod
    def united(blocks: Sequence["Block"]) -> "Block":
        """Blocks over any items as one, over those that they use."""
        items = ascending_union(block.used_items for block in blocks)
        return Block.concatenate([block.over(items) for block in blocks])

    def _copy(self, items: pa.Array, new_code: Array, first: Array, past: Array) -> "Block":
        codes = pooled(len(self.codes) + 1, np.uint32)
        step_offsets, kept = (pooled(len(self.step_offsets) + 1, np.uint32) for _ in range(2))
        sequence_offsets = np.empty(len(first) + 1, np.uint32)
        recode(
            self.codes, self.step_offsets, first, past, new_code, codes, step_offsets, sequence_offsets, kept
        )
        steps = int(sequence_offsets[-1])
        kept = kept[:steps]
        utilities = self.utilities
        if utilities is not None:
            in_kept_step = np.zeros(self.steps, bool)
            in_kept_step[kept] = True
            utilities = utilities[
                np.repeat(in_kept_step, np.diff(self.step_offsets)) & (new_code[self.codes] != DROPPED)
            ]
        return Block(
            items,
            codes[: step_offsets[steps]],
            step_offsets[: steps + 1],
            sequence_offsets,
            **{name: None if (column := getattr(self, name)) is None else column[kept] for name in _PER_STEP},
            utilities=utilities,
            tallied=self.tallied,
        )
