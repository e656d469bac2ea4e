"""From event rows to shards, inside tasks: rows are scattered by id, and each pile becomes one block."""

import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from seqmine_spark.engine.events import BUCKET, ITEM, LABEL, ROW, TIE, UTILITY
from seqmine_spark.engine.times import TIME
from seqmine_spark.errors import InputError
from seqmine_spark.kernels.jit import Array
from seqmine_spark.mining.arrays import changes, groups, owners, run_offsets, slices, sort_order
from seqmine_spark.mining.block import Block
from seqmine_spark.mining.building import Built, Events, build, encode
from seqmine_spark.mining.hashing import hashes, spread
from seqmine_spark.mining.problem import BYTES_PER_EVENT

SESSION = "session"
MAX_EVENTS_OF_AN_ID = 5_000_000


class Piece(NamedTuple):
    rows: pa.Table
    left_out: Counter[str]


class Facts(NamedTuple):
    """What the driver knows of a shard."""

    number: int
    sequences: int
    events: int
    left_out: Counter[str]
    fingerprint: int


@dataclass(frozen=True)
class Shard:
    """Whole sequences, in order of id, so that the same rows always give the same shard."""

    facts: Facts
    block: Block
    ids: pa.Table
    labels: pa.Array | None
    least_utility: float

    def split(self, task_memory: int, most_sequences: int | None = None) -> Iterator[tuple[pa.Table, Block]]:
        """The ids and the block, in parts that fit a task."""
        room = task_memory // BYTES_PER_EVENT
        sizes = np.maximum(np.diff(self.block.event_offsets), room / (most_sequences or np.inf))
        return ((self.ids[part], self.block.take(part)) for part in slices(sizes, room))


def scatter(rows: pa.Table, id_names: list[str], shards: int) -> Iterator[tuple[int, Piece]]:
    left_out: Counter[str] = Counter()
    for cause, names in (("null id", id_names), ("null time", [TIME]), ("null item", [ITEM])):
        for name in names:
            if missing := rows[name].null_count:
                left_out[cause] += missing
                rows = rows.filter(rows[name].is_valid())
    if shards == 1 or not len(rows):
        yield 0, Piece(rows, left_out)
        return
    for shard, chosen in groups(spread([rows[name].combine_chunks() for name in id_names], shards)):
        yield shard, Piece(rows.take(chosen), left_out)
        left_out = Counter()


def assemble(
    number: int, pieces: Iterable[Piece], id_names: list[str], session_gap: int | None, collapse_repeats: bool
) -> Shard:
    table, left_out = _pile(pieces, id_names)
    owner = _owners(table, id_names)
    _refuse_longest(table, id_names, owner)

    def column(name: str) -> Array | None:
        return table[name].fill_null(0).to_numpy() if name in table.column_names else None

    ties = encode(table[TIE])[1] if TIE in table.column_names else None
    events = Events(owner, table[TIME].to_numpy(), table[ITEM], column(BUCKET), ties, column(UTILITY))
    built = build(events, session_gap, collapse_repeats)
    block, firsts = built.block, built.rows[built.row_offsets[:-1]]
    ids = table.select(id_names).take(firsts).combine_chunks()
    if session_gap is not None:
        runs = run_offsets(changes(owner[firsts]))
        ids = ids.append_column(
            SESSION, pa.array(np.arange(len(firsts)) - runs[owners(runs)] + 1, pa.int32())
        )
    if ROW in table.column_names:
        _one_for_each(table[ROW], built, ids, "is in more than one row. Give each row an id of its own")
    labels = None
    if LABEL in table.column_names:
        labels = _one_for_each(
            table[LABEL], built, ids, "has two labels. Give each sequence one value in label_col"
        )
    fingerprint = int(hashes([block.items]).sum())
    for array in (block.codes, block.step_offsets, block.sequence_offsets, block.first_times):
        fingerprint = zlib.crc32(np.ascontiguousarray(array).data, fingerprint & 0xFFFFFFFF)
    facts = Facts(number, len(block), len(table), left_out, fingerprint)
    return Shard(
        facts, block, ids, labels, 0.0 if events.utilities is None else events.utilities.min(initial=0.0)
    )


def _pile(pieces: Iterable[Piece], id_names: list[str]) -> tuple[pa.Table, Counter[str]]:
    tables, left_out = [], Counter[str]()
    rows, checked = 0, MAX_EVENTS_OF_AN_ID
    for piece in pieces:
        tables.append(piece.rows)
        left_out += piece.left_out
        rows += len(piece.rows)
        if rows > 1.5 * checked:  # refuse an endless id before it fills the memory
            table, checked = pa.concat_tables(tables), rows
            _refuse_longest(table, id_names, _owners(table, id_names))
    return pa.concat_tables(tables), left_out


def _owners(table: pa.Table, id_names: list[str]) -> Array:
    """A number for each row's id, ascending as the ids do."""
    columns = [encode(table[name])[1] for name in id_names]
    if len(columns) == 1:
        return columns[0]
    order = sort_order(*columns)
    numbers = np.empty(len(order), np.uint32)
    numbers[order] = np.cumsum(changes(*(column[order] for column in columns)))
    return numbers


def _refuse_longest(table: pa.Table, id_names: list[str], owner: Array) -> None:
    if len(owner) > MAX_EVENTS_OF_AN_ID and (sizes := np.bincount(owner)).max() > MAX_EVENTS_OF_AN_ID:
        name = _name(table.select(id_names), int(np.argmax(owner == sizes.argmax())))
        raise InputError(
            f"The id {name} has more than {MAX_EVENTS_OF_AN_ID:,} events, which is the limit for one id. "
            "Filter it out, or add a column such as the date to id_col."
        )


def _one_for_each(values: pa.ChunkedArray, built: Built, ids: pa.Table, complaint: str) -> pa.Array:
    """The one value, nulls aside, that the rows of each sequence share."""
    distinct, codes = encode(values)
    codes, starts = codes[built.rows], built.row_offsets[:-1]
    lowest = np.minimum.reduceat(codes, starts) if len(starts) else codes  # a null sorts last
    differs = (codes != np.repeat(lowest, np.diff(built.row_offsets))) & pc.is_valid(distinct).to_numpy(
        False
    )[codes]
    if differs.any():
        raise InputError(
            f"The id {_name(ids, int(owners(built.row_offsets)[differs.argmax()]))} {complaint}."
        )
    return distinct.take(lowest)


def _name(ids: pa.Table, row: int) -> str:
    return ", ".join(repr(column[row].as_py()) for column in ids.columns)
