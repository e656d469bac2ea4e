"""Lets tasks read plain Parquet files themselves, which is several times faster than taking the JVM's rows.

This applies only where the outcome is surely the same: an untransformed scan of files on a mounted file
system, whose columns Arrow converts exactly as Spark would. Everything else goes through Spark's own reader.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote, urlsplit

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import DataFrame, SparkSession

from seqmine_spark.engine.events import ITEM, LABEL, TIE, UTILITY, id_name
from seqmine_spark.engine.parcels import Parcels, as_tables
from seqmine_spark.engine.storage import Storage
from seqmine_spark.engine.times import TIME
from seqmine_spark.errors import InputError
from seqmine_spark.mining.building import without_nan
from seqmine_spark.options import EventOptions

_WHOLE = {"int": pa.int32(), "bigint": pa.int64()}
_AS_IT_IS = _WHOLE | {"string": pa.string(), "boolean": pa.bool_()}
_TYPES_OF = {TIE: _WHOLE, UTILITY: _WHOLE | {"float": pa.float32(), "double": pa.float64()}}
_HARMLESS_READ_OPTIONS = {"path", "paths", "mergeschema"}
_PARQUET = "org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat"
# Footers are read on the driver, one after another.
_MOST_FILES = 5000
_ROWS_IN_A_BATCH = 1 << 18


@dataclass(frozen=True)
class Scan:
    row_groups: list[tuple[str, int]]
    rows: int
    sources: list[str]
    """The column of the files for each field of `schema`."""
    schema: pa.Schema
    time_type: pa.DataType
    """The type whose values are the ticks."""

    def tables(self, spark: SparkSession, storage: Storage, most_tasks: int) -> Parcels[pa.Table]:
        tasks = max(1, min(most_tasks, len(self.row_groups)))
        numbers: Parcels[pa.RecordBatch]
        numbers = Parcels(spark.range(len(self.row_groups), numPartitions=tasks), iter, storage, tasks == 1)
        return numbers.flat_map(lambda batch: self.read(batch["id"].to_pylist())).pipe(as_tables)

    def read(self, numbers: Iterable[int]) -> Iterator[pa.RecordBatch]:
        """These row groups, as `event_rows` would give them."""
        for path, group in (self.row_groups[number] for number in numbers):
            try:
                with _open(path) as file:
                    for batch in file.iter_batches(
                        _ROWS_IN_A_BATCH, [group], self.sources, use_threads=False
                    ):
                        yield self._converted(batch)
            except (OSError, pa.ArrowException) as error:
                raise InputError(
                    f"Cannot read {path}: {error}. Check that the file is whole and not changing."
                ) from None

    def _converted(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        columns = dict(zip(self.schema.names, map(batch.column, self.sources), strict=True))
        columns[TIME] = columns[TIME].cast(self.time_type)
        if UTILITY in columns:
            columns[UTILITY] = without_nan(columns[UTILITY].cast(pa.float64(), safe=False))
        return pa.record_batch([columns[field.name].cast(field.type) for field in self.schema], self.schema)


def plain_scan(df: DataFrame, options: EventOptions) -> Scan | None:
    if options.time_format or options.time_bucket or len(options.item_col) > 1:
        return None
    named = {id_name(position): name for position, name in enumerate(options.id_col)}
    named |= {ITEM: options.item_col[0], TIME: options.time_col}
    optional = {TIE: options.tie_col, UTILITY: options.utility_col, LABEL: options.label_col}
    sources, kinds = named | {field: name for field, name in optional.items() if name}, dict(df.dtypes)
    stored = {
        field: _TYPES_OF.get(field, _AS_IT_IS).get(kinds.get(name, "")) for field, name in sources.items()
    }
    stored[TIME] = _time_type(kinds.get(options.time_col, ""), options.time_unit)
    expected = {sources[field]: kind for field, kind in stored.items() if kind and "." not in sources[field]}
    if len(expected) < len(sources) or not 0 < len(paths := _files(df)) <= _MOST_FILES:
        return None
    converted = {TIME: pa.int64(), UTILITY: pa.float64()}
    schema = pa.schema({field: converted.get(field, kind) for field, kind in stored.items()})
    row_groups, rows = [], 0
    try:
        for path in paths:
            with _open(path) as file:
                if not _has_columns(file, expected):
                    return None
                row_groups += [(path, group) for group in range(file.num_row_groups)]
                rows += file.metadata.num_rows
    except (OSError, pa.ArrowException):
        return None  # Spark's reader will say what is wrong, or skip the file if so configured
    return Scan(row_groups, rows, list(expected), schema, stored[TIME])


def _time_type(kind: str, unit: str | None) -> pa.DataType | None:
    if kind in ("timestamp", "timestamp_ntz"):
        return pa.timestamp("us")
    return _WHOLE.get(kind) if unit in (None, "us", "ns") else None


def _files(df: Any) -> list[str]:
    """The files of a DataFrame that is nothing but a scan of mounted Parquet files; else none."""
    if "_jdf" not in vars(df):
        return []
    plan = df._jdf.queryExecution().optimizedPlan()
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
    if not relation.overlappedPartCols().isEmpty():
        return []
    uris = [urlsplit(uri) for uri in sorted(df.inputFiles())]
    return [unquote(uri.path) for uri in uris] if all(uri.scheme == "file" for uri in uris) else []


def _open(path: str) -> pq.ParquetFile:
    return pq.ParquetFile(path, coerce_int96_timestamp_unit="us", buffer_size=1 << 20, pre_buffer=False)


def _has_columns(file: pq.ParquetFile, expected: dict[str, pa.DataType]) -> bool:
    if any(key.startswith(b"org.apache.spark.legacy") for key in file.metadata.metadata or ()):
        return False  # old dates are in another calendar
    has_int96 = any(column.physical_type == "INT96" for column in file.schema)
    if has_int96 and not file.metadata.created_by.startswith("parquet-mr"):
        return False  # other writers store times before 1970 in a way that old Arrow misreads
    schema = file.schema_arrow
    return all(
        schema.names.count(name) == 1 and _reads_as(schema.field(name).type, kind)
        for name, kind in expected.items()
    )


def _reads_as(stored: pa.DataType, expected: pa.DataType) -> bool:
    stored = stored.value_type if pa.types.is_dictionary(stored) else stored
    if pa.types.is_timestamp(stored):
        return bool(expected == (pa.int64() if stored.unit == "ns" else pa.timestamp("us")))
    return bool(stored == expected or (stored, expected) == (pa.large_string(), pa.string()))
