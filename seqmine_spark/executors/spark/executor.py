"""Python values spread over a cluster, on `mapInArrow` alone.

The JVM charges for each row and each task, so data travels as a few large pickled values, and steps that
follow each other without a shuffle run in one task.
"""

import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar, cast

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import StructType

from seqmine_spark.executors.spark import chunks
from seqmine_spark.executors.spark.failures import own_errors
from seqmine_spark.executors.spark.storage import Lease, Storage, tie
from seqmine_spark.executors.spark.workers import partition_keys, tune_worker
from seqmine_spark.model.arrays import bundled

T = TypeVar("T")
U = TypeVar("U")
V = TypeVar("V")
Batches = Iterator[pa.RecordBatch]

_BYTES_IN_A_TABLE = 32 << 20


@dataclass(frozen=True)
class Distributed(Generic[T]):
    frame: DataFrame
    read: Callable[[Batches], Iterable[Any]]
    """From the batches of one partition of `frame` to values."""
    storage: Storage
    is_single: bool = False
    leases: tuple[Lease, ...] = ()
    work: Callable[[Iterable[Any]], Iterable[T]] = iter
    """What is still to be done to those values."""

    def pipe(self, function: Callable[[Iterable[T]], Iterable[U]]) -> "Distributed[U]":
        """Transform each partition's values as one stream."""
        work = self.work
        return replace(cast("Distributed[U]", self), work=lambda values: function(work(values)))

    def map(self, function: Callable[[T], U]) -> "Distributed[U]":
        return self.pipe(lambda values: map(function, values))

    def flat_map(self, function: Callable[[T], Iterable[U]]) -> "Distributed[U]":
        return self.pipe(lambda values: itertools.chain.from_iterable(map(function, values)))

    def gather(self, combine: Callable[[Iterable[T]], U]) -> "Distributed[U]":
        """Combine all the values in one task. If there are none, Spark may skip it."""
        together = self if self.is_single else self._of(self._rows().repartition(1), is_single=True)
        return together.pipe(lambda values: [combine(values)])

    def group(
        self: "Distributed[tuple[int, U]]", partitions: int, combine: Callable[[int, Iterator[U]], V]
    ) -> "Distributed[V]":
        """Combine the values of each key. Key k goes to partition k modulo `partitions`."""
        if partitions == 1 and self.is_single:
            in_order = self.pipe(lambda pairs: sorted(pairs, key=lambda pair: pair[0]))
        else:
            slots = partition_keys(partitions)
            rows = self.to_rows(
                lambda pair: [chunks.as_chunks(pair, slots[pair[0] % partitions], pair[0])], chunks.SCHEMA
            )
            shuffled = rows.repartition(partitions, chunks.SLOT).sortWithinPartitions(
                chunks.KEY, chunks.PARCEL
            )
            in_order = self._of(shuffled, partitions == 1)
        return in_order.pipe(
            lambda pairs: (
                combine(key, (value for _, value in run))
                for key, run in itertools.groupby(pairs, lambda pair: pair[0])
            )
        )

    def union(self, other: "Distributed[T]") -> "Distributed[T]":
        return replace(self._of(self._rows().union(other._rows())), leases=self.leases + other.leases)

    def pairs(self, other: "Distributed[U]") -> "Distributed[tuple[T, U]]":
        """Each value with each of the other's, a partition of which is held at once.

        Both must be settled or, if read more than once, kept. Only work on single values may follow that.
        """
        frame, is_single = chunks.paired(self.frame, other.frame), self.is_single and other.is_single
        joined: Distributed[Any] = Distributed(
            frame, chunks.pairs_of, self.storage, is_single, self.leases + other.leases
        )
        left, right = self.work, other.work
        return joined.flat_map(lambda pair: itertools.product(left([pair[0]]), right([pair[1]])))

    def settle(self) -> "Distributed[T]":
        """The same values, with the work so far done in a Python pass of its own."""
        return self._of(self._rows(), self.is_single)

    def keep(self, key: Callable[[T], int] = lambda _: 0) -> "Distributed[T]":
        """Compute the values once, for as long as anything made from them is in use."""
        whole = self.storage.splits_partitions
        rows = self.to_rows(lambda value: [chunks.as_chunks(value, 0, key(value), whole)], chunks.SCHEMA)
        frame, lease = self.storage.keep(rows, reads_input=not self.leases)
        kept = self._of(frame.coalesce(1) if self.is_single else frame, self.is_single)
        return replace(kept, leases=(*self.leases, lease))

    def only(self, key: int) -> "Distributed[T]":
        """Of kept values, those that were kept under this key. The others never reach Python."""
        return replace(self, frame=self.frame.where(F.col(chunks.KEY) == key))

    def collect(self) -> list[T]:
        with own_errors():
            rows = [row.asDict() for row in self._rows().collect()]
        return list(chunks.values_of([pa.RecordBatch.from_pylist(rows)] if rows else []))

    def to_rows(
        self, batches_of: Callable[[T], Iterable[pa.RecordBatch]], schema: StructType | str
    ) -> DataFrame:
        read, work = self.read, self.flat_map(batches_of).work

        def task(batches: Batches) -> Batches:
            tune_worker()
            yield from work(read(batches))

        return tie(self.frame.mapInArrow(task, schema), self.leases)

    def _rows(self) -> DataFrame:
        if self.read is chunks.values_of and self.work is iter:
            return self.frame
        return self.to_rows(lambda value: [chunks.as_chunks(value)], chunks.SCHEMA)

    def _of(self, rows: DataFrame, is_single: bool = False) -> "Distributed[Any]":
        return Distributed(rows, chunks.values_of, self.storage, is_single, self.leases)


def tables_of(frame: DataFrame, storage: Storage | None = None) -> Distributed[pa.Table]:
    return Distributed(frame, as_tables, storage or Storage(None))


def as_tables(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    """Spark's batches are small, and NumPy charges by the call."""
    for bundle in bundled(filter(len, batches), lambda batch: batch.nbytes, _BYTES_IN_A_TABLE):
        yield pa.Table.from_batches(bundle)
