"""A pickled value as rows of bounded size, and back.

The JVM holds several copies of a row on its heap, even for seconds after its task has ended, so a large
value travels in chunks. They share the value's `digest`, and may arrive in any order.

A task that is run again must give the same bytes, or Spark 4 fails the write that depends on it. That is why
the chunks are known by a digest, which equal values share.
"""

import hashlib
import pickle
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from seqmine_spark.executors.spark.pickling import pickled
from seqmine_spark.executors.spark.versions import is_spark_3, rows_in_an_arrow_batch

CHUNK_BYTES = 1 << 18
_BYTES_IN_A_BATCH = 1 << 27
SCHEMA = "slot int, key long, digest long, part int, parts int, content binary"
SLOT, KEY, DIGEST, PART, PARTS, CONTENT = (field.split()[0] for field in SCHEMA.split(","))
_SIDES = ("left_", "right_")
_Held = dict[int, list[pa.Buffer]]
"""The copies of each part that have come."""


def chunk_bytes(spark: SparkSession) -> int:
    """Spark 3.5 cuts Arrow batches by rows alone, and hangs or overflows on one of 2 GB."""
    if not is_spark_3(spark):
        return CHUNK_BYTES
    rows = rows_in_an_arrow_batch(spark)
    return min(max(_BYTES_IN_A_BATCH // max(rows, 1), 1 << 10), CHUNK_BYTES)


def as_chunks(value: Any, size: int | None = CHUNK_BYTES, slot: int = 0, key: int = 0) -> pa.RecordBatch:
    """Without a size, the value is one row."""
    content = pa.py_buffer(pickled(value))
    digest = hashlib.sha1(content, usedforsecurity=False).digest()
    starts = np.arange(0, content.size, size or content.size)
    offsets, parts = pa.py_buffer(np.append(starts, content.size).astype(np.int32)), len(starts)
    return pa.RecordBatch.from_pydict(
        {
            SLOT: np.full(parts, slot, np.int32),
            KEY: np.full(parts, key, np.int64),
            DIGEST: np.full(parts, int.from_bytes(digest[:8], signed=True), np.int64),
            PART: np.arange(parts, dtype=np.int32),
            PARTS: np.full(parts, parts, np.int32),
            CONTENT: pa.Array.from_buffers(pa.binary(), parts, [None, offsets, content]),
        }
    )


def values_of(batches: Iterable[pa.RecordBatch]) -> Iterator[Any]:
    return (value for (value,) in _assembled(batches, ("",)))


def paired(left: DataFrame, right: DataFrame) -> DataFrame:
    """Rows for `pairs_of`. For each pair, every chunk of one value comes beside the first of the other."""
    left, right = (
        frame.select(*(F.col(name).alias(side + name) for name in (DIGEST, PART, PARTS, CONTENT)))
        for frame, side in zip((left, right), _SIDES, strict=True)
    )
    left_is_first, right_is_first = (F.col(side + PART) == 0 for side in _SIDES)
    contents = {
        side + CONTENT: F.when(other_is_first, F.col(side + CONTENT))
        for side, other_is_first in zip(_SIDES, (right_is_first, left_is_first), strict=True)
    }
    return left.hint("shuffle_replicate_nl").join(right, left_is_first | right_is_first).withColumns(contents)


def pairs_of(batches: Iterable[pa.RecordBatch]) -> Iterator[tuple[Any, ...]]:
    return _assembled(batches, _SIDES)


def _assembled(batches: Iterable[pa.RecordBatch], sides: tuple[str, ...]) -> Iterator[tuple[Any, ...]]:
    """A value for each side, as soon as all their chunks have come."""
    waiting: dict[tuple[int, ...], list[_Held]] = defaultdict(lambda: [{} for _ in sides])
    for batch in batches:
        digests, parts, totals = (
            zip(*(batch[side + name].to_pylist() for side in sides), strict=True)
            for name in (DIGEST, PART, PARTS)
        )
        contents = zip(*(batch[side + CONTENT] for side in sides), strict=True)
        for name, *row, total in zip(digests, parts, contents, totals, strict=True):
            for held, part, content in zip(waiting[name], *row, strict=True):
                if content.is_valid:
                    held.setdefault(part, []).append(content.as_buffer())
            if tuple(map(len, waiting[name])) == total:
                yield tuple(map(_take_one, waiting[name]))
                if not any(waiting[name]):
                    del waiting[name]
    if waiting:
        raise RuntimeError("Spark put the rows of one value into different partitions.")


def _take_one(held: _Held) -> Any:
    chunks = []
    for part in range(len(held)):
        chunks.append(held[part].pop())
        if not held[part]:
            del held[part]
    return pickle.loads(b"".join(chunks))
