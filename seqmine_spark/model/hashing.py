"""Sends equal values to the same task, wherever they are read."""

import numpy as np
import pyarrow as pa

from seqmine_spark.kernels.blocks import stir
from seqmine_spark.kernels.runtime.jit import Array


def hashes(columns: list[pa.Array]) -> Array:
    """64 bits for each row of columns without nulls."""
    states = np.zeros(len(columns[0]), np.uint64)
    for column in columns if len(states) else ():
        if pa.types.is_dictionary(column.type):
            column = pa.array(hashes([column.dictionary])).take(column.indices)
        stir(*_as_bytes(column), states)
    return states * np.uint64(0xBF58476D1CE4E5B9)


def spread(columns: list[pa.Array], parts: int) -> Array:
    """A number below `parts` for each row."""
    return ((hashes(columns) >> np.uint64(32)) * np.uint64(parts) >> np.uint64(32)).view(np.int64)


def _as_bytes(column: pa.Array) -> tuple[Array, Array]:
    """The bytes of all the values, and where each starts."""
    if pa.types.is_boolean(column.type):
        column = column.cast(pa.uint8())
    if len(column.buffers()) == 2:
        offsets = (column.offset + np.arange(len(column) + 1)) * (column.type.bit_width // 8)
    else:
        column = column.cast(pa.large_binary())
        offsets = np.frombuffer(column.buffers()[1], np.int64)[column.offset :][: len(column) + 1].copy()
    return np.frombuffer(column.buffers()[-1] or b"", np.uint8).copy(), offsets
