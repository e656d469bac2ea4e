"""Rows on their way into the job and out of it, as Arrow data on an executor."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from seqmine_spark.executors.in_process import LocalExecutor
from seqmine_spark.executors.interface import Distributed, Executor
from seqmine_spark.model.arrays import bundled

FieldPath = tuple[int, ...]
"""The position of a column, and then of each field within it."""
COLLATION = b"collation"
"""The key under which a source marks a field whose text is not compared byte by byte."""
ROW_BITS = 33
"""A row's number has its partition above so many bits, and its place in the partition below."""
ROWS_IN_A_TABLE = 1 << 19
ROWS_IN_A_HEAD = 5

_BYTES_IN_A_TABLE = 32 << 20


class Delivery(NamedTuple):
    tables: Distributed[pa.Table]
    rows: int | None = None
    """Their number, if that is known without reading them. On Spark it may be an estimate."""


class Habits(NamedTuple):
    """What text means in a format of files."""

    empty_is_null: bool = False
    decimal_commas: bool = False
    spaces_separate: bool = False


class Source(ABC):
    """A frame, a table or some files."""

    executor: Executor
    schema: pa.Schema
    time_zone: str | None = None
    """The zone of calendar days. By default it is that of the time column, or else UTC."""
    habits = Habits()
    read_with: Mapping[str, Any] = MappingProxyType({})
    """The options that chose these rows, for a page to tell of."""

    @abstractmethod
    def read(self, paths: Sequence[FieldPath], numbered: bool = False) -> Delivery:
        """These columns as they are, in this order, and then the rows' numbers if those are asked for."""

    def head(self) -> "Source":
        """At least the first few rows, with all their columns."""
        return self

    def count(self) -> int:
        tables, rows = self.read([(0,)])
        return sum(tables.map(len).collect()) if rows is None else rows

    def tables(self, names: Sequence[str], executor: Executor | None = None) -> Distributed[pa.Table]:
        """These columns under their names, on this executor if that is of another kind."""
        names = list(names)
        tables = self.read([(self.schema.names.index(name),) for name in names]).tables
        tables = tables.map(lambda table: table.rename_columns(names))
        if executor is None or type(executor) is type(self.executor):
            return tables
        return executor.spread(tables.collect())


class TableSource(Source):
    """An Arrow table that this process holds."""

    def __init__(self, table: pa.Table, first_rows: Callable[[], pa.Table] | None = None) -> None:
        """`first_rows` is for a table whose unwanted columns were left empty."""
        self.table, self.schema, self.executor = table, table.schema, LocalExecutor()
        self._first_rows = first_rows or (lambda: table[:ROWS_IN_A_HEAD])

    def head(self) -> Source:
        return TableSource(self._first_rows())

    def read(self, paths: Sequence[FieldPath], numbered: bool = False) -> Delivery:
        def part(start: int) -> pa.Table:
            return selected(self.table.slice(start, ROWS_IN_A_TABLE), paths, start if numbered else None)

        starts = self.executor.spread(range(0, len(self.table), ROWS_IN_A_TABLE))
        return Delivery(starts.map(part), len(self.table))


class ComputedSource(Source):
    """Tables that an executor computes. To be numbered, they need the numbers in one more column."""

    def __init__(
        self, tables: Distributed[pa.Table], schema: pa.Schema, time_zone: str | None = None
    ) -> None:
        self._tables, self.schema, self.time_zone, self.executor = tables, schema, time_zone, tables.executor

    def read(self, paths: Sequence[FieldPath], numbered: bool = False) -> Delivery:
        paths = [*paths, *[(len(self.schema),)] * numbered]
        return Delivery(self._tables.map(lambda table: selected(table, paths)))


class Result(NamedTuple):
    """The answer to a question, before it is a frame or a file. It is computed when it is read."""

    batches: Distributed[pa.RecordBatch]
    schema: pa.Schema
    order: tuple[str, ...] = ()
    """The columns that rank its rows, the best first. A minus sign means descending."""
    if_empty: str | None = None
    """What to warn of if it has no rows."""
    is_empty: bool = False
    """Known to have no rows before it is computed."""
    is_ranked: bool = False
    """It is one batch, with the best row first."""

    def collected(self) -> pa.Table:
        batches = (
            pa.RecordBatch.from_arrays(each.columns, schema=self.schema) for each in self.batches.collect()
        )
        return pa.Table.from_batches(batches, self.schema)


def selected(table: pa.Table, paths: Sequence[FieldPath], first_number: int | None = None) -> pa.Table:
    """The columns and nested fields, as `Source.read` gives them."""
    columns = [
        pc.struct_field(table[path[0]], list(path[1:])) if path[1:] else table[path[0]] for path in paths
    ]
    if first_number is not None:
        columns.append(pa.array(np.arange(first_number, first_number + len(table))))
    return pa.table(columns, [f"_{position}" for position in range(len(columns))])


def as_tables(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    """Batches may be small, and NumPy charges by the call."""
    return map(
        pa.Table.from_batches, bundled(filter(len, batches), lambda batch: batch.nbytes, _BYTES_IN_A_TABLE)
    )
