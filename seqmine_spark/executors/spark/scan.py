"""Lets tasks decode Parquet themselves, which is several times faster than taking the JVM's rows.

They open mounted files, and get others as bytes through Spark's own file systems. A few footers decide
whether Arrow reads the columns exactly as Spark would, and each task checks its own files.
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from seqmine_spark.complaints import ONE_TYPE_A_COLUMN, UNFINISHED, UNFINISHED_FILE
from seqmine_spark.errors import InputError
from seqmine_spark.executors.interface import Distributed
from seqmine_spark.executors.row_groups import RowGroup, as_read, open_parquet, reading
from seqmine_spark.executors.source import as_tables
from seqmine_spark.executors.spark.executor import SparkExecutor, SparkValues
from seqmine_spark.executors.spark.globs import literal_glob
from seqmine_spark.executors.spark.internals import has_jvm
from seqmine_spark.executors.spark.query_plan import scanned
from seqmine_spark.model.types import canonical, innermost, is_atomic

_MOUNTED_FOOTERS = 16
_LONGEST_FOOTER = 1 << 20
# A file that comes as bytes lies on the heap several times over, with the columns that are not wanted.
_LARGEST_FILE = 160 << 20
_MOST_BYTES_OF_A_ROW = 100
_FORGIVING = ("spark.sql.files.ignoreCorruptFiles", "spark.sql.files.ignoreMissingFiles")


@dataclass(frozen=True)
class Scan:
    sizes: dict[str, int]
    """Of each file, by its path."""
    fields: list[pa.Field]
    is_mounted: bool
    rows: int
    """Judged from the files whose footers were read."""
    row_groups: int

    def tables(self, executor: SparkExecutor) -> Distributed[pa.Table]:
        fields = self.fields
        if self.is_mounted:
            tasks = max(1, min(executor.shards_for(self.rows), self.row_groups))
            numbers = SparkValues[pa.RecordBatch](
                executor, executor.spark.range(tasks, numPartitions=tasks), iter, tasks == 1
            )
            shares = numbers.flat_map(lambda batch: batch["id"].to_pylist())
            return shares.flat_map(lambda share: self.read(share, tasks)).pipe(as_tables)
        files = _as_bytes(executor.spark, list(self.sizes)).select("path", "content")
        contents = SparkValues[pa.RecordBatch](executor, files, iter).flat_map(
            lambda batch: zip(*batch.columns, strict=True)
        )
        return contents.flat_map(lambda file: _read(file[0].as_py(), fields, file[1].as_buffer())).pipe(
            as_tables
        )

    def read(self, share: int, shares: int) -> Iterator[pa.RecordBatch]:
        """One of so many equal stretches of the mounted files, laid end to end."""
        ends = list(itertools.accumulate(self.sizes.values()))
        low, high = (ends[-1] * number // shares for number in (share, share + 1))
        for (path, size), end in zip(self.sizes.items(), ends, strict=True):
            if end > low and (start := end - size) < high:
                yield from _read(path, self.fields, stretch=((low - start) / size, (high - start) / size))


def plain_scan(frame: DataFrame, positions: list[int], fields: list[pa.Field]) -> Scan | None:
    """The fields are those of the frame at these positions."""
    spark = frame.sparkSession
    if not all(is_atomic(innermost(field.type)[0]) for field in fields):
        return None
    if not (found := scanned(frame, positions)) or any("." in name for name in found.names):
        return None
    if any(path.endswith(f"/{UNFINISHED_FILE}") for path in found.sizes):
        raise InputError(f"Cannot read the input: {UNFINISHED}")
    fields = [field.with_name(name) for field, name in zip(fields, found.names, strict=True)]
    is_mounted = has_jvm(spark) and all(path.startswith("file:") for path in found.sizes)
    sizes = {path: size for path, size in sorted(found.sizes.items()) if size}
    sizes = {"/" + path[5:].lstrip("/") if is_mounted else path: size for path, size in sizes.items()}
    if not sizes or not (is_mounted or max(sizes.values()) <= _LARGEST_FILE):
        return None
    sample = sorted(sizes, key=sizes.__getitem__, reverse=True)[: _MOUNTED_FOOTERS if is_mounted else 1]
    rows = row_groups = 0
    try:
        if any(spark.conf.get(key) == "true" for key in _FORGIVING):
            return None
        for path in sample:
            with open_parquet(Path(path) if is_mounted else _end_of(spark, path)) as file:
                if _has_odd_times(file) or not _has_columns(file.schema_arrow, fields):
                    return None
                rows, row_groups = rows + file.metadata.num_rows, row_groups + file.num_row_groups
    except (OSError, pa.ArrowException, PySparkException):
        return None  # Spark's reader will say what is wrong
    sampled = sum(sizes[path] for path in sample)
    if not is_mounted and sampled > _MOST_BYTES_OF_A_ROW * rows + _LONGEST_FOOTER:
        return None
    whole = sum(sizes.values())
    return Scan(sizes, fields, is_mounted, rows * whole // sampled, row_groups * whole // sampled)


def _as_bytes(spark: SparkSession, paths: list[str]) -> DataFrame:
    return spark.read.load(list(map(literal_glob, paths)), "binaryFile", recursiveFileLookup="true")


def _end_of(spark: SparkSession, path: str) -> pa.Buffer:
    end = F.expr(f"substring(content, -least(length, {_LONGEST_FOOTER}))")
    return pa.py_buffer(_as_bytes(spark, [path]).select(end).collect()[0][0])


def _read(
    path: str, fields: list[pa.Field], content: pa.Buffer | None = None, stretch: tuple[float, float] = (0, 1)
) -> Iterator[pa.RecordBatch]:
    """The row groups whose middles lie in this stretch of the file."""
    with reading(path), open_parquet(Path(path) if content is None else content) as file:
        sizes = np.array([file.metadata.row_group(at).num_rows for at in range(file.num_row_groups)])
        middles = (np.cumsum(sizes) - sizes / 2) / max(sizes.sum(), 1)
        own = [_stored_as(file.schema_arrow, field, path) for field in fields]
        present = list({field.name: field for field in own if field}.values()) or [file.schema_arrow[0]]
        for group, middle in zip(RowGroup.all_of(Path(path), file, content), middles, strict=True):
            for batch in group.batches(present) if stretch[0] <= middle < stretch[1] else ():
                if _has_odd_times(file):
                    _refuse_old_times(batch, path)
                columns = [
                    batch[stored.name] if stored else pa.nulls(len(batch), as_read(field.type))
                    for stored, field in zip(own, fields, strict=True)
                ]
                yield pa.record_batch(columns, [f"_{at}" for at in range(len(columns))])


def _stored_as(schema: pa.Schema, field: pa.Field, path: str) -> pa.Field | None:
    """As in Spark, letter case does not count, and a column that a file lacks is null there."""
    alike = [each for each in schema if each.name.lower() == field.name.lower() and each.type != pa.null()]
    stored = next((each for each in alike if each.name == field.name), next(iter(alike), None))
    if stored and not (_reads_as(stored.type, field.type) or _widens_to(stored.type, field.type)):
        raise InputError(
            f"Cannot read {path}: column {field.name!r} is {stored.type} there. {ONE_TYPE_A_COLUMN}"
        )
    return stored and field.with_name(stored.name)


def _has_columns(schema: pa.Schema, fields: list[pa.Field]) -> bool:
    return all(
        schema.names.count(field.name) == 1 and _reads_as(schema.field(field.name).type, field.type)
        for field in fields
    )


def _reads_as(stored: pa.DataType, expected: pa.DataType) -> bool:
    if pa.types.is_timestamp(stored):
        return bool(expected == pa.int64() if stored.unit == "ns" else pa.types.is_timestamp(expected))
    return bool(canonical(stored) == expected)


def _widens_to(stored: pa.DataType, expected: pa.DataType) -> bool:
    kinds = (pa.types.is_signed_integer, pa.types.is_floating)
    return any(is_a(stored) and is_a(expected) for is_a in kinds) and stored.bit_width < expected.bit_width


def _has_odd_times(file: pq.ParquetFile) -> bool:
    """Old dates in another calendar, or times before 1970 stored in a way that old Arrow misreads."""
    has_int96 = any(column.physical_type == "INT96" for column in file.schema)
    is_legacy = any(key.startswith(b"org.apache.spark.legacy") for key in file.metadata.metadata or ())
    return is_legacy or (has_int96 and not file.metadata.created_by.startswith("parquet-mr"))


def _refuse_old_times(batch: pa.RecordBatch, path: str) -> None:
    for column in batch.columns:
        if pa.types.is_temporal(column.type) and (pc.min(column).value or 0) < 0:
            raise InputError(
                f"Cannot read {path}: it stores times before 1970 in another way than the other files do. "
                "Rewrite the files with one writer."
            )
