"""From a pile of events to a shard: whole sequences as one block, with their ids and labels."""

import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from seqmine_spark.errors import InputError
from seqmine_spark.ingest.building import Built, Events
from seqmine_spark.ingest.layout import ITEM, LABEL, ROW, TIE, UTILITY
from seqmine_spark.ingest.look_alikes import suspects
from seqmine_spark.ingest.marks import marked
from seqmine_spark.ingest.scattering import Pile, id_text, named, ranks
from seqmine_spark.ingest.stepping import Stepping
from seqmine_spark.ingest.timing.times import TIME
from seqmine_spark.model.arrays import changes, owners, run_offsets, slices
from seqmine_spark.model.block import Block
from seqmine_spark.model.coding import encode
from seqmine_spark.model.hashing import hashes

SESSION = "session"


class Facts(NamedTuple):
    """What the driver knows of a shard."""

    number: int
    sequences: int
    events: int
    left_out: Counter[str]
    suspects: tuple[str, ...] = ()
    """Items that may look like others."""
    fingerprint: int = 0


@dataclass(frozen=True)
class Shard:
    """Whole sequences, in order of id, so that the same rows always give the same shard."""

    facts: Facts
    block: Block
    ids: pa.Table
    labels: pa.Array | None = None
    least_utility: float = 0.0
    has_marks: bool = False
    first_step: int = 0
    """In a window of a stream, the number of its first step along the whole."""
    halo: int = 0
    """How many of the window's steps belong to earlier ones."""

    def with_marks(self, starts: bool = True, ends: bool = True) -> "Shard":
        facts = self.facts._replace(events=self.facts.events + (starts + ends) * len(self.block))
        return replace(self, facts=facts, block=marked(self.block, starts, ends), has_marks=True)

    def split(self, events: int, most_sequences: int | None = None) -> Iterator[tuple[pa.Table, Block]]:
        """The ids and the block, in parts of about so many events."""
        sizes = np.maximum(np.diff(self.block.event_offsets), events / (most_sequences or np.inf))
        return ((self.ids[part], self.block.take(part)) for part in slices(sizes, events))

    def fingerprint(self) -> int:
        """Of everything that a question can read."""
        block = self.block
        values = [column.combine_chunks() for column in self.ids.columns]
        arrays = [
            hashes([block.items]),
            hashes(values),
            block.codes,
            block.step_offsets,
            block.sequence_offsets,
        ]
        if self.labels is not None:
            arrays += [self.labels.is_null().to_numpy(False), hashes([self.labels.drop_null()])]
        state = zlib.crc32(repr((self.facts.events, self.least_utility)).encode())
        for array in (*arrays, block.first_times, block.last_times, block.utilities):
            state = state if array is None else zlib.crc32(np.ascontiguousarray(array).data, state)
        return state


def assemble(pile: Pile, stepping: Stepping, marks_ends: bool = False, sessions_before: int = 0) -> Shard:
    table = pile.rows
    ties = ranks([table[name] for name in names]) if (names := named(table, TIE)) else None
    utilities = table[UTILITY].fill_null(0).to_numpy() if UTILITY in table.column_names else None
    built = stepping.build(Events(pile.owners, table[TIME].to_numpy(), table[ITEM], None, ties, utilities))
    firsts = built.rows[built.row_offsets[:-1]]
    ids = pile.ids(firsts)
    if stepping.session_gap is not None:
        runs = run_offsets(changes(pile.owners[firsts]))
        ids = ids.append_column(
            SESSION, pa.array(np.arange(len(firsts)) - runs[owners(runs)] + sessions_before + 1, pa.int32())
        )
    if ROW in table.column_names:
        _one_for_each(table[ROW], built, ids, "is in more than one row. Give each row an id of its own")
    labels = None
    if LABEL in table.column_names:
        complaint = "has two labels. Give each sequence one value in label_col"
        labels = _one_for_each(table[LABEL], built, ids, complaint)
    facts = Facts(pile.number, len(built.block), len(table), pile.left_out, suspects(built.block))
    shard = Shard(facts, built.block, ids, labels, 0.0 if utilities is None else utilities.min(initial=0.0))
    return shard.with_marks() if marks_ends else shard


def _one_for_each(values: pa.ChunkedArray, built: Built, ids: pa.Table, complaint: str) -> pa.Array:
    """The one value, nulls aside, that the rows of each sequence share."""
    distinct, codes = encode(values)
    codes, starts = codes[built.rows], built.row_offsets[:-1]
    lowest = np.minimum.reduceat(codes, starts) if len(starts) else codes  # a null sorts last
    differs = codes != np.repeat(lowest, np.diff(built.row_offsets))
    if (differs := differs & pc.is_valid(distinct).to_numpy(False)[codes]).any():
        sequence = int(owners(built.row_offsets)[differs.argmax()])
        raise InputError(f"The id {id_text(ids, sequence)} {complaint}.")
    return distinct.take(lowest)
