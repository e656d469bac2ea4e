"""Parquet and ORC files."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from seqmine_spark.complaints import ONE_TYPE_A_COLUMN
from seqmine_spark.errors import InputError
from seqmine_spark.executors.row_groups import RowGroup, open_parquet, reading
from seqmine_spark.executors.source import as_tables
from seqmine_spark.model.types import canonical


class Stripe(NamedTuple):
    """ORC's row group."""

    path: Path
    number: int

    def batches(self, fields: Sequence[pa.Field]) -> Iterator[pa.RecordBatch]:
        from pyarrow import orc

        yield orc.ORCFile(str(self.path)).read_stripe(self.number, [field.name for field in fields])


class Footer(NamedTuple):
    schema: pa.Schema
    rows: int
    parts: Sequence[RowGroup | Stripe]


def footer_of(path: Path, format: str) -> Footer:
    with reading(path):
        if format == "orc":
            from pyarrow import orc

            file = orc.ORCFile(str(path))
            return Footer(file.schema, file.nrows, [Stripe(path, number) for number in range(file.nstripes)])
        with open_parquet(path) as file:
            return Footer(_as_spark_sees_it(file), file.metadata.num_rows, RowGroup.all_of(path, file))


def tables(part: RowGroup | Stripe, stored: pa.Schema, fields: Sequence[pa.Field]) -> Iterator[pa.Table]:
    """As in Spark, a column that a file lacks is null there."""
    present = [field for field in fields if field.name in stored.names]
    for field in present:
        if canonical(kind := stored.field(field.name).type) != canonical(field.type) and kind != pa.null():
            raise InputError(
                f"Cannot read {part.path}: column {field.name!r} is {kind}, "
                f"and {field.type} in another file. {ONE_TYPE_A_COLUMN}"
            )
    with reading(part.path):
        for table in as_tables(part.batches(present)):
            nulls = {field.name: pa.nulls(len(table), field.type) for field in fields if field not in present}
            yield pa.table({field.name: table[field.name] for field in present} | nulls)


def _as_spark_sees_it(file: pq.ParquetFile) -> pa.Schema:
    """A zone only says that times are instants. Spark's own INT96 and nanoseconds always are."""
    schema = file.schema_arrow
    instants = {column.path for column in file.schema if column.physical_type == "INT96"}
    for position, field in enumerate(schema):
        kind = field.type
        if pa.types.is_timestamp(kind) and (kind.tz or kind.unit == "ns" or field.name in instants):
            schema = schema.set(
                position, field.with_type(pa.timestamp("ns" if kind.unit == "ns" else "us", "UTC"))
            )
    return schema
