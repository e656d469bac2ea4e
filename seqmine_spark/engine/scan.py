"""Lets tasks read plain Parquet files themselves, which is several times faster than taking the JVM's rows.

This applies only where the outcome is surely the same: an untransformed scan of files on a mounted file
system, whose columns need no conversion. Everything else goes through Spark's own reader.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote, urlsplit

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import DataFrame

from seqmine_spark.engine.events import ITEM, LABEL, id_name
from seqmine_spark.engine.times import TIME
from seqmine_spark.errors import InputError
from seqmine_spark.options import EventOptions

_AS_IT_IS = {"string": pa.string(), "int": pa.int32(), "bigint": pa.int64(), "boolean": pa.bool_()}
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

    def read(self, numbers: Iterable[int]) -> Iterator[pa.RecordBatch]:
        """These row groups, as `EventRows.frame` would give them."""
        for path, group in (self.row_groups[number] for number in numbers):
            try:
                with _open(path) as file:
                    for batch in file.iter_batches(
                        _ROWS_IN_A_BATCH, [group], self.sources, use_threads=False
                    ):
                        columns = dict(zip(self.schema.names, map(batch.column, self.sources), strict=True))
                        columns[TIME] = columns[TIME].cast(self.time_type)
                        yield pa.record_batch(
                            [columns[field.name].cast(field.type) for field in self.schema], self.schema
                        )
            except (OSError, pa.ArrowException) as error:
                raise InputError(
                    f"Cannot read {path}: {error}. Check that the file is whole and not changing."
                ) from None


def plain_scan(df: DataFrame, options: EventOptions) -> Scan | None:
    if (
        options.given().keys() & {"time_format", "time_bucket", "tie_col", "utility_col"}
        or len(options.item_col) > 1
    ):
        return None
    sources = {id_name(position): name for position, name in enumerate(options.id_col)}
    sources |= {ITEM: options.item_col[0]} | ({LABEL: options.label_col} if options.label_col else {})
    kinds = dict(df.dtypes)
    time_type = _time_type(kinds.get(options.time_col), options.time_unit)
    if time_type is None or any(kinds.get(name) not in _AS_IT_IS for name in sources.values()):
        return None
    schema = pa.schema(
        {field: _AS_IT_IS[kinds[name]] for field, name in sources.items()} | {TIME: pa.int64()}
    )
    expected = dict(zip([*sources.values(), options.time_col], [*schema.types[:-1], time_type], strict=True))
    paths = _files(df)
    if (
        not 0 < len(paths) <= _MOST_FILES
        or len(expected) < len(schema)
        or any("." in name for name in expected)
    ):
        return None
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
    return Scan(row_groups, rows, list(expected), schema, time_type)


def _time_type(kind: str | None, unit: str | None) -> pa.DataType | None:
    if kind in ("timestamp", "timestamp_ntz"):
        return pa.timestamp("us")
    return _AS_IT_IS[kind] if kind in ("int", "bigint") and unit in (None, "us", "ns") else None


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
