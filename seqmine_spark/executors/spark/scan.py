"""Lets tasks read plain Parquet files themselves, which is several times faster than taking the JVM's rows.

This applies only where the outcome is surely the same: an untransformed scan of files on a mounted file
system, whose columns Arrow converts exactly as Spark would. Everything else goes through Spark's own reader.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import DataFrame

from seqmine_spark.executors.interface import Distributed
from seqmine_spark.executors.parquet import RowGroup, open_parquet, reading
from seqmine_spark.executors.source import as_tables
from seqmine_spark.executors.spark.executor import SparkExecutor, SparkValues
from seqmine_spark.executors.spark.internals import has_jvm, scanned_files
from seqmine_spark.model.types import canonical, innermost, is_atomic

# Footers are read on the driver, one after another.
_MOST_FILES = 5000


@dataclass(frozen=True)
class Scan:
    row_groups: list[RowGroup]
    rows: int
    fields: list[pa.Field]

    def tables(self, executor: SparkExecutor) -> Distributed[pa.Table]:
        tasks = max(1, min(executor.shards_for(self.rows), len(self.row_groups)))
        numbers = executor.spark.range(len(self.row_groups), numPartitions=tasks)
        batches = SparkValues[pa.RecordBatch](executor, numbers, iter, is_single=tasks == 1)
        return batches.flat_map(lambda batch: self.read(batch["id"].to_pylist())).pipe(as_tables)

    def read(self, numbers: Iterable[int]) -> Iterator[pa.RecordBatch]:
        for group in (self.row_groups[number] for number in numbers):
            with reading(group.path):
                yield from group.batches(self.fields)


def plain_scan(frame: DataFrame, fields: list[pa.Field]) -> Scan | None:
    is_flat = all("." not in field.name and is_atomic(innermost(field.type)[0]) for field in fields)
    files = scanned_files(frame, _MOST_FILES) if is_flat and has_jvm(frame.sparkSession) else []
    row_groups, rows = [], 0
    try:
        for path, size in files:
            with open_parquet(path) as file:
                if path.stat().st_size != size or not _has_columns(file, fields):
                    return None
                row_groups += RowGroup.all_of(path, file)
                rows += file.metadata.num_rows
    except (OSError, pa.ArrowException):
        return None  # Spark's reader will say what is wrong, or skip the file if so configured
    return Scan(row_groups, rows, fields) if files else None


def _has_columns(file: pq.ParquetFile, fields: list[pa.Field]) -> bool:
    if any(key.startswith(b"org.apache.spark.legacy") for key in file.metadata.metadata or ()):
        return False  # old dates are in another calendar
    has_int96 = any(column.physical_type == "INT96" for column in file.schema)
    if has_int96 and not file.metadata.created_by.startswith("parquet-mr"):
        return False  # other writers store times before 1970 in a way that old Arrow misreads
    schema = file.schema_arrow
    return all(
        schema.names.count(field.name) == 1 and _reads_as(schema.field(field.name).type, field.type)
        for field in fields
    )


def _reads_as(stored: pa.DataType, expected: pa.DataType) -> bool:
    if pa.types.is_timestamp(stored):
        return bool(expected == pa.int64() if stored.unit == "ns" else pa.types.is_timestamp(expected))
    return bool(canonical(stored) == expected)
