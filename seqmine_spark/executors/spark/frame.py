"""A Spark DataFrame as a source of Arrow tables."""

import json
from collections.abc import Callable, Sequence

import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T
from pyspark.sql.pandas.types import to_arrow_type

from seqmine_spark.executors.source import COLLATION, ROWS_IN_A_HEAD, Delivery, FieldPath, Source, as_tables
from seqmine_spark.executors.spark.executor import SparkExecutor, SparkValues
from seqmine_spark.executors.spark.failures import own_errors
from seqmine_spark.executors.spark.packing import is_worth_packing, packed
from seqmine_spark.executors.spark.query_plan import bytes_behind_count
from seqmine_spark.executors.spark.scan import plain_scan
from seqmine_spark.model.schemas import ORIGIN, noted
from seqmine_spark.model.types import is_atomic

_NANOSECONDS = pa.timestamp("ns", "UTC")


class SparkSource(Source):
    executor: SparkExecutor
    before_rows: Callable[[], None] = staticmethod(lambda: None)
    """A check of the files, for when no task looks into them."""

    def __init__(
        self, frame: DataFrame, executor: SparkExecutor, nanosecond_columns: Sequence[str] = ()
    ) -> None:
        """`nanosecond_columns` hold timestamps, which Spark can only take for numbers."""
        self.frame, self.executor, self._stored = frame, executor, list(map(arrow_field, frame.schema.fields))
        self.schema = pa.schema(
            field.with_type(_NANOSECONDS) if field.name in nanosecond_columns else field
            for field in self._stored
        )
        self.time_zone = frame.sparkSession.conf.get("spark.sql.session.timeZone")

    def read(self, paths: Sequence[FieldPath], numbered: bool = False) -> Delivery:
        is_flat = not numbered and all(len(path) == 1 for path in paths)
        positions = [path[0] for path in paths]
        if is_flat and (scan := plain_scan(self.frame, positions, [self._stored[at] for at in positions])):
            tables, rows = Delivery(scan.tables(self.executor), scan.rows)
        else:
            self.before_rows()
            columns = [*map(self._column, paths), *[F.monotonically_increasing_id()] * numbered]
            # Under positional names, no name is ever parsed by Spark.
            frame = self.frame.toDF(*(f"_{position}" for position in range(len(self.schema))))
            frame = frame.select(*(column.alias(f"_{at}") for at, column in enumerate(columns)))
            tables, rows = self._through_jvm(frame)
        retyped = [at for at, path in enumerate(paths) if self.schema.types[path[0]] == _NANOSECONDS]

        def typed(table: pa.Table) -> pa.Table:
            for at in retyped:
                table = table.set_column(at, table.column_names[at], table[at].cast(_NANOSECONDS))
            return table

        return Delivery(tables.map(typed), rows)

    def head(self) -> Source:
        nanoseconds = [field.name for field in self.schema if field.type == _NANOSECONDS]
        return SparkSource(self.frame.limit(ROWS_IN_A_HEAD), self.executor, nanoseconds)

    def count(self) -> int:
        with own_errors():
            return self.frame.count()

    def _through_jvm(self, frame: DataFrame) -> Delivery:
        schema = pa.schema((field.name, _arrow_type(field.dataType)) for field in frame.schema.fields)
        # A count of rows that hold lists says little of their events.
        stored_bytes = bytes_behind_count(frame) if all(map(is_atomic, schema.types)) else None
        if stored_bytes is None:
            return Delivery(SparkValues(self.executor, frame, as_tables))
        if is_worth_packing(frame, rows := self.count(), stored_bytes):
            return Delivery(packed(self.executor, frame, schema), rows)
        return Delivery(SparkValues(self.executor, frame, as_tables), rows)

    def _column(self, path: FieldPath) -> Column:
        column, field = F.col(f"_{path[0]}"), self.schema.field(path[0])
        for position in path[1:]:
            field = field.type.field(position)
            column = column.getField(field.name)
        return column


def arrow_field(field: T.StructField) -> pa.Field:
    kind = field.dataType
    while isinstance(kind, T.ArrayType):
        kind = kind.elementType
    collation = getattr(kind, "collation", "UTF8_BINARY")
    metadata = None if collation == "UTF8_BINARY" else {COLLATION: collation}
    notes = field.metadata or {}
    if (comment := str(notes.get("comment"))).startswith(f'{{"{ORIGIN}": {{'):  # all that Iceberg keeps
        notes = json.loads(comment) | notes
    return noted(pa.field(field.name, _arrow_type(field.dataType), metadata=metadata), notes)


def _arrow_type(kind: T.DataType) -> pa.DataType:
    if isinstance(kind, T.StructType):
        return pa.struct(map(arrow_field, kind.fields))
    if isinstance(kind, T.ArrayType):
        return pa.list_(_arrow_type(kind.elementType))
    if isinstance(kind, T.TimestampType):
        return pa.timestamp("us", "UTC")
    try:
        return to_arrow_type(kind)
    except TypeError:
        return pa.struct([])  # no option accepts it
