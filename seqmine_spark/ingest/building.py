"""From events to a block: cut sessions on raw time, bucket, merge, collapse."""

import dataclasses
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from seqmine_spark.kernels.runtime.jit import Array
from seqmine_spark.model.arrays import (
    changes,
    counted_from,
    offsets_of,
    owners,
    ranges,
    run_offsets,
    sort_order,
)
from seqmine_spark.model.block import Block

_ALWAYS_SMALL = 1 << 16


class Events(NamedTuple):
    """One entry for each item, in any order and without nulls."""

    owners: Array
    times: Array
    items: pa.Array | pa.ChunkedArray
    buckets: Array | None = None
    ties: Array | None = None
    utilities: Array | None = None


class Built(NamedTuple):
    block: Block
    rows: Array
    """The events in the block's order, before equal ones were merged."""
    row_offsets: Array
    """Where each sequence starts in `rows`."""


def encode(values: pa.Array | pa.ChunkedArray) -> tuple[pa.Array, Array]:
    """An ascending dictionary, which may hold unused values, and each value's place in it."""
    if pa.types.is_dictionary(values.type):
        return _recoded(values.chunks if isinstance(values, pa.ChunkedArray) else [values], values.type)
    if pa.types.is_signed_integer(values.type) and len(values) and not values.null_count:
        numbers = values.to_numpy()
        low, high = int(numbers.min()), int(numbers.max())
        if high - low < max(len(values), _ALWAYS_SMALL) and numbers.itemsize >= 4:
            span = np.arange(high - low + 1, dtype=numbers.dtype) + low
            return pa.array(span), counted_from(low, numbers)
    encoded = pc.dictionary_encode(values, null_encoding="encode")
    encoded = encoded.combine_chunks() if isinstance(encoded, pa.ChunkedArray) else encoded
    order = pc.sort_indices(encoded.dictionary)
    places = np.empty(len(order), np.uint32)
    places[order.to_numpy()] = np.arange(len(order))
    return encoded.dictionary.take(order), places[encoded.indices.to_numpy()]


def _recoded(chunks: list[pa.DictionaryArray], kind: pa.DictionaryType) -> tuple[pa.Array, Array]:
    """Only the chunks' dictionaries are hashed and sorted."""
    null = pa.nulls(any(chunk.null_count for chunk in chunks), kind.value_type)
    dictionaries = [chunk.dictionary for chunk in chunks]
    distinct, places = encode(pa.chunked_array([*dictionaries, null]))
    codes, start = [np.empty(0, np.uint32)], 0
    for chunk in chunks:
        codes.append(places[start:][chunk.indices.fill_null(-1).to_numpy()])
        start += len(chunk.dictionary)
    return distinct, np.concatenate(codes)


def build(events: Events, session_gap: int | None, collapse_repeats: bool) -> Built:
    items, codes = encode(events.items)
    owner = events.owners if session_gap is None else _sessions(events, session_gap)
    times = events.times if events.buckets is None else events.buckets
    moment = [owner, times] if events.ties is None else [owner, times, events.ties]
    rows = sort_order(*moment, codes)
    moment, codes = [column[rows] for column in moment], codes[rows]
    opens_sequence, opens_step = changes(moment[0]), changes(*moment)
    distinct = opens_step | changes(codes)
    block = Block(
        items,
        codes[distinct],
        run_offsets(opens_step[distinct]),
        run_offsets(opens_sequence[opens_step]),
        first_times=moment[1][opens_step],
        utilities=None
        if events.utilities is None
        else _sums(np.cumsum(distinct) - 1, events.utilities[rows]),
    )
    return Built(_collapsed(block) if collapse_repeats else block, rows, run_offsets(opens_sequence))


def _sessions(events: Events, gap: int) -> Array:
    order = sort_order(events.owners, events.times)
    opens = changes(events.owners[order])
    opens[1:] |= np.diff(events.times[order]).view(np.uint64) > min(gap, 2**63)
    sessions = np.empty(len(order), np.int64)
    sessions[order] = np.cumsum(opens)
    return sessions


def _collapsed(block: Block) -> Block:
    assert block.first_times is not None
    sizes, step_of = np.diff(block.step_offsets), owners(block.step_offsets)
    opens_run = changes(sizes, owners(block.sequence_offsets))
    one_step_back = np.maximum(np.arange(len(block.codes)) - sizes[step_of], 0)
    opens_run[step_of[block.codes != block.codes[one_step_back]]] = True
    runs, step_offsets = run_offsets(opens_run), offsets_of(sizes[opens_run])
    utilities = block.utilities
    if utilities is not None:
        run_of = owners(runs)
        utilities = _sums(ranges(step_offsets[run_of], step_offsets[run_of + 1]), utilities)
    return dataclasses.replace(
        block,
        codes=block.codes[opens_run[step_of]],
        step_offsets=step_offsets,
        sequence_offsets=offsets_of(opens_run)[block.sequence_offsets],
        first_times=block.first_times[opens_run],
        last_times=block.first_times[runs[1:] - 1],
        utilities=utilities,
    )


def _sums(groups: Array, values: Array) -> Array:
    """The same whatever the order of the values, which matters from three on."""
    order, crowded = np.arange(len(groups)), np.flatnonzero(np.bincount(groups)[groups] > 2)
    order[crowded] = crowded[np.argsort(values[crowded])]
    return np.bincount(groups[order], values[order]).astype(np.float64)
