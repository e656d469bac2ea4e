"""Values as codes into a dictionary."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from seqmine_spark.kernels.runtime.jit import Array
from seqmine_spark.kernels.values import leading_words, number_values, renumber, stir
from seqmine_spark.model.arrays import changes, counted_from, pooled
from seqmine_spark.model.hashing import as_bytes

_ALWAYS_SMALL = 1 << 16
_TEXTS = (pa.string(), pa.binary())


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
    dictionary, codes = numbered(values)
    order = _ascending(dictionary)
    places = np.empty(len(order), np.uint32)
    places[order] = np.arange(len(order))
    return dictionary.take(order), places.take(codes)


def joined(column: pa.ChunkedArray) -> pa.DictionaryArray:
    """Coded chunks as one array. Its dictionary may repeat a value, which spares hashing them twice."""
    starts = np.cumsum([0, *(len(chunk.dictionary) for chunk in column.chunks)], dtype=np.int32)
    indices = [pc.add(chunk.indices, start) for chunk, start in zip(column.chunks, starts, strict=False)]
    dictionary = pa.concat_arrays([chunk.dictionary for chunk in column.chunks])
    return pa.DictionaryArray.from_arrays(pa.concat_arrays(indices), dictionary, safe=False)


class Taker:
    """Takes rows of a column. Coded text loses the values that those rows do not use."""

    def __init__(self, column: pa.Array) -> None:
        self._column, self._codes = column, None
        if pa.types.is_dictionary(column.type) and len(column.dictionary):
            self._codes = column.indices.fill_null(0).to_numpy().astype(np.uint32)
            self._new_code = np.full(len(column.dictionary), -1, np.int32)

    def __call__(self, rows: Array) -> pa.Array:
        column = self._column
        if self._codes is None:
            return column.take(rows)
        taken, used = pooled(len(rows), np.int32), pooled(len(rows), np.uint32)
        count = renumber(self._codes, rows, self._new_code, taken, used)
        nulls = column.is_null().take(rows).to_numpy(False) if column.null_count else None
        return pa.DictionaryArray.from_arrays(
            pa.array(taken, mask=nulls), column.dictionary.take(used[:count]), safe=False
        )


def _is_much_text(values: pa.Array | pa.ChunkedArray) -> bool:
    """For less, Arrow is done before a kernel has loaded."""
    return values.type in _TEXTS and len(values) > _ALWAYS_SMALL // 4 and not values.null_count


def numbered(values: pa.Array | pa.ChunkedArray) -> tuple[pa.Array, Array]:
    """The distinct values as they first occur, null among them, and each value's place there."""
    if not _is_much_text(values):
        encoded = pc.dictionary_encode(values, null_encoding="encode")
        encoded = encoded.combine_chunks() if isinstance(encoded, pa.ChunkedArray) else encoded
        return encoded.dictionary, encoded.indices.to_numpy()
    wide = values.cast(pa.large_binary())
    wide = wide.combine_chunks() if isinstance(wide, pa.ChunkedArray) else wide
    content, offsets = as_bytes(wide)
    hashes = np.zeros(len(wide), np.uint64)
    slots = np.zeros(1 << (3 * len(wide) // 2).bit_length(), np.uint32)
    codes, firsts = pooled(len(wide), np.uint32), pooled(len(wide), np.uint32)
    stir(content, offsets, hashes)
    count = number_values(content, offsets, hashes, slots, codes, firsts)
    return wide.take(firsts[:count]).cast(pa.binary()).view(values.type), codes


def _ascending(distinct: pa.Array) -> Array:
    """Text is sorted by a word of it, as numbers. Only the ties are compared in full."""
    if not _is_much_text(distinct):
        return np.asarray(pc.sort_indices(distinct))
    words = np.empty(len(distinct), np.uint64)
    leading_words(*as_bytes(distinct), words)
    order = np.argsort(words.byteswap(inplace=True))
    is_new = changes(words[order])
    tied = np.flatnonzero(~(is_new & np.roll(is_new, -1)))
    order[tied] = order[tied][pc.sort_indices(distinct.take(order[tied])).to_numpy()]
    return order


def _recoded(chunks: list[pa.DictionaryArray], kind: pa.DictionaryType) -> tuple[pa.Array, Array]:
    """Only the chunks' dictionaries are hashed and sorted."""
    null = pa.nulls(any(chunk.null_count for chunk in chunks), kind.value_type)
    distinct, places = encode(pa.chunked_array([*(chunk.dictionary for chunk in chunks), null]))
    codes, start, row = pooled(sum(map(len, chunks)), np.uint32), 0, 0
    for chunk in chunks:
        indices = chunk.indices.fill_null(-1) if chunk.null_count else chunk.indices
        places[start:].take(indices.to_numpy(), out=codes[row : row + len(chunk)], mode="wrap")
        start, row = start + len(chunk.dictionary), row + len(chunk)
    return distinct, codes
