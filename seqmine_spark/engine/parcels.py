"""Python values spread over a cluster, on `mapInArrow` alone.

The JVM charges for each row and each task, so data travels as a few large pickled rows, and steps that
follow each other without a shuffle run in one task.
"""

import itertools
import pickle
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import StructType

from seqmine_spark.engine.failures import own_errors
from seqmine_spark.engine.storage import Lease, Storage, tie
from seqmine_spark.engine.workers import partition_keys, tune_worker

T = TypeVar("T")
U = TypeVar("U")
V = TypeVar("V")
Batches = Iterator[pa.RecordBatch]

_SCHEMA = "slot int, key long, value binary"
_ARROW_SCHEMA = pa.schema({"slot": pa.int32(), "key": pa.int64(), "value": pa.binary()})


@dataclass(frozen=True)
class Parcels(Generic[T]):
    frame: DataFrame
    read: Callable[[Batches], Iterable[T]]
    """The Python work that is still to be done on each partition of `frame`."""
    storage: Storage
    is_single: bool = False
    leases: tuple[Lease, ...] = ()

    def pipe(self, function: Callable[[Iterable[T]], Iterable[U]]) -> "Parcels[U]":
        """Transform each partition's values as one stream."""
        read = self.read
        return Parcels(
            self.frame, lambda batches: function(read(batches)), self.storage, self.is_single, self.leases
        )

    def map(self, function: Callable[[T], U]) -> "Parcels[U]":
        return self.pipe(lambda values: map(function, values))

    def flat_map(self, function: Callable[[T], Iterable[U]]) -> "Parcels[U]":
        return self.pipe(lambda values: itertools.chain.from_iterable(map(function, values)))

    def gather(self, combine: Callable[[Iterable[T]], U]) -> "Parcels[U]":
        """Combine all the values in one task. If there are none, Spark may skip it."""
        together = self if self.is_single else self._of(self._rows().repartition(1), is_single=True)
        return together.pipe(lambda values: [combine(values)])

    def group(
        self: "Parcels[tuple[int, U]]", partitions: int, combine: Callable[[int, Iterator[U]], V]
    ) -> "Parcels[V]":
        """Combine the values of each key. Key k goes to partition k modulo `partitions`."""
        if partitions == 1 and self.is_single:
            in_order = self.pipe(lambda pairs: sorted(pairs, key=lambda pair: pair[0]))
        else:
            slots = partition_keys(partitions)
            rows = self.to_rows(lambda pair: [_row(pair, slots[pair[0] % partitions], pair[0])], _SCHEMA)
            in_order = self._of(
                rows.repartition(partitions, "slot").sortWithinPartitions("key"), partitions == 1
            )
        return in_order.pipe(
            lambda pairs: (
                combine(key, (value for _, value in run))
                for key, run in itertools.groupby(pairs, lambda pair: pair[0])
            )
        )

    def union(self, other: "Parcels[T]") -> "Parcels[T]":
        return replace(self._of(self._rows().union(other._rows())), leases=self.leases + other.leases)

    def pairs(self, other: "Parcels[U]") -> "Parcels[tuple[T, U]]":
        """Each value with each of the other's. Both should be kept, as they are read many times."""
        left, right = (
            side.frame.select(F.col("value").alias(name)) for side, name in ((self, "a"), (other, "b"))
        )
        read_left, read_right = self.read, other.read

        def read(batches: Batches) -> Iterator[tuple[T, U]]:
            for batch in batches:
                for row in range(len(batch)):
                    a, b = (pa.record_batch([column[row : row + 1]], ["value"]) for column in batch.columns)
                    yield from itertools.product(read_left(iter([a])), read_right(iter([b])))

        both_single = self.is_single and other.is_single
        joined = left.hint("shuffle_replicate_nl").crossJoin(right)
        return Parcels(joined, read, self.storage, both_single, self.leases + other.leases)

    def keep(self) -> "Parcels[T]":
        """Compute the values once, for as long as anything made from them is in use."""
        frame, lease = self.storage.keep(self._rows(), reads_input=not self.leases)
        kept = self._of(frame.coalesce(1) if self.is_single else frame, self.is_single)
        return replace(kept, leases=(*self.leases, lease))

    def collect(self) -> list[T]:
        with own_errors():
            return [pickle.loads(row.value) for row in self._rows().collect()]

    def to_rows(
        self, batches_of: Callable[[T], Iterable[pa.RecordBatch]], schema: StructType | str
    ) -> DataFrame:
        read = self.flat_map(batches_of).read

        def task(batches: Batches) -> Batches:
            tune_worker()
            yield from read(batches)

        return tie(self.frame.mapInArrow(task, schema), self.leases)

    def _rows(self) -> DataFrame:
        return self.frame if self.read is _unpickled else self.to_rows(lambda value: [_row(value)], _SCHEMA)

    def _of(self, rows: DataFrame, is_single: bool = False) -> "Parcels[Any]":
        return Parcels(rows, _unpickled, self.storage, is_single, self.leases)


def _row(value: Any, slot: int = 0, key: int = 0) -> pa.RecordBatch:
    content = pa.py_buffer(pickle.dumps(value, protocol=5))
    offsets = pa.array([0, content.size], pa.int32()).buffers()[1]
    column = pa.Array.from_buffers(pa.binary(), 1, [None, offsets, content])
    return pa.record_batch([pa.array([slot], pa.int32()), pa.array([key]), column], schema=_ARROW_SCHEMA)


def _unpickled(batches: Batches) -> Iterator[Any]:
    return (pickle.loads(value.as_buffer()) for batch in batches for value in batch["value"])
