"""Lets tasks read plain Parquet files themselves, which is several times faster than taking the JVM's rows.

This applies only where the outcome is surely the same: an untransformed scan of files on a mounted file
system, whose columns Arrow converts exactly as Spark would. Everything else goes through Spark's own reader.
"""

import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import DataFrame, SparkSession

from seqmine_spark.errors import InputError
from seqmine_spark.executors.spark.executor import Distributed, as_tables
from seqmine_spark.executors.spark.storage import Storage
from seqmine_spark.ingest.scattering import piles_for
from seqmine_spark.model.types import canonical, innermost, is_atomic

_HARMLESS_READ_OPTIONS = {"path", "paths", "mergeschema"}
_PARQUET = "org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat"
# Footers are read on the driver, one after another.
_MOST_FILES = 5000
_ROWS_IN_A_BATCH = 1 << 19


class RowGroup(NamedTuple):
    path: Path
    number: int
    total: int


@dataclass(frozen=True)
class Scan:
    row_groups: list[RowGroup]
    rows: int
    fields: list[pa.Field]

    def tables(self, spark: SparkSession, storage: Storage) -> Distributed[pa.Table]:
        tasks = max(1, min(piles_for(self.rows, spark.sparkContext.defaultParallelism), len(self.row_groups)))
        numbers: Distributed[pa.RecordBatch]
        numbers = Distributed(
            spark.range(len(self.row_groups), numPartitions=tasks), iter, storage, tasks == 1
        )
        return numbers.flat_map(lambda batch: self.read(batch["id"].to_pylist())).pipe(as_tables)

    def read(self, numbers: Iterable[int]) -> Iterator[pa.RecordBatch]:
        names = [field.name for field in self.fields]
        texts = [field.name for field in self.fields if field.type == pa.string()]
        # Files may store one type in several ways.
        types = [
            pa.dictionary(pa.int32(), each.type) if each.name in texts else each.type for each in self.fields
        ]
        for group in (self.row_groups[number] for number in numbers):
            try:
                _check_sums(group)
                with _open(group.path, texts) as file:
                    for batch in file.iter_batches(
                        _ROWS_IN_A_BATCH, [group.number], names, use_threads=False
                    ):
                        columns = [batch[name].cast(kind) for name, kind in zip(names, types, strict=True)]
                        yield pa.record_batch(columns, names)
            except (OSError, pa.ArrowException) as error:
                if getattr(error, "errno", None):
                    raise  # a fault of the file system, which may pass
                raise InputError(
                    f"Cannot read {group.path}: {error}. Check that the file is whole."
                ) from None


def plain_scan(frame: DataFrame, fields: list[pa.Field]) -> Scan | None:
    if any("." in field.name or not is_atomic(innermost(field.type)[0]) for field in fields):
        return None
    row_groups, rows, files = [], 0, _files(frame)
    try:
        for path, size in files:
            with _open(path) as file:
                if path.stat().st_size != size or not _has_columns(file, fields):
                    return None
                row_groups += [RowGroup(path, at, file.num_row_groups) for at in range(file.num_row_groups)]
                rows += file.metadata.num_rows
    except (OSError, pa.ArrowException):
        return None  # Spark's reader will say what is wrong, or skip the file if so configured
    return Scan(row_groups, rows, fields) if files else None


def _files(frame: Any) -> list[tuple[Path, int]]:
    """The files that Spark would read, with their sizes, if the frame only scans mounted Parquet files."""
    if "_jdf" not in vars(frame):
        return []
    plan = frame._jdf.queryExecution().optimizedPlan()
    if (
        plan.nodeName() != "LogicalRelation"
        or plan.relation().getClass().getSimpleName() != "HadoopFsRelation"
    ):
        return []
    relation = plan.relation()
    read_options = set(relation.options().keys().mkString(" ").lower().split())
    if relation.fileFormat().getClass().getName() != _PARQUET or read_options - _HARMLESS_READ_OPTIONS:
        return []
    # A folder name such as day=3 overrides a column of the files.
    if not relation.overlappedPartCols().isEmpty() or len(frame.inputFiles()) > _MOST_FILES:
        return []
    no_filters = plan.children()
    folders = _elements(relation.location().listFiles(no_filters, no_filters))
    listed = [
        (file.getPath().toUri(), file.getLen()) for folder in folders for file in _elements(folder.files())
    ]
    if any(uri.getScheme() != "file" for uri, _ in listed):
        return []
    return sorted((Path(uri.getPath()), size) for uri, size in listed)


def _elements(scala_sequence: Any) -> Iterator[Any]:
    elements = scala_sequence.iterator()
    return (elements.next() for _ in range(scala_sequence.size()))


def _open(path: Path, as_codes: list[str] | None = None) -> pq.ParquetFile:
    return pq.ParquetFile(
        path,
        read_dictionary=as_codes,
        coerce_int96_timestamp_unit="us",
        buffer_size=1 << 20,
        pre_buffer=False,
        page_checksum_verification=True,
    )


def _check_sums(group: RowGroup) -> None:
    """Hadoop keeps a CRC of every 512 bytes beside a file that it wrote. Each row group checks its share."""
    if not (beside := group.path.with_name(f".{group.path.name}.crc")).exists():
        return
    words = np.fromfile(beside, ">u4")
    size, sums = int(words[1]), words[2:]
    first, past = (len(sums) * number // group.total for number in (group.number, group.number + 1))
    with group.path.open("rb") as file:
        file.seek(first * size)
        if any(zlib.crc32(file.read(size)) != expected for expected in sums[first:past].tolist()):
            raise OSError(f"it does not match its checksums in {beside.name}")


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
