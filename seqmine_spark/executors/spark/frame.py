"""A Spark DataFrame as a source of Arrow tables."""

from collections.abc import Sequence

import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T
from pyspark.sql.pandas.types import to_arrow_type

from seqmine_spark.executors.source import Delivery, Source
from seqmine_spark.executors.spark.executor import tables_of
from seqmine_spark.executors.spark.scan import plain_scan
from seqmine_spark.executors.spark.storage import Storage
from seqmine_spark.ingest.columns import COLLATION, FieldPath


class SparkSource(Source):
    def __init__(self, frame: DataFrame, storage: Storage) -> None:
        self.frame, self.storage, self.spark = frame, storage, frame.sparkSession
        self.schema = pa.schema(map(arrow_field, frame.schema.fields))
        self.time_zone = self.spark.conf.get("spark.sql.session.timeZone")

    def read(self, paths: Sequence[FieldPath], numbered: bool = False) -> Delivery:
        is_flat = not numbered and all(len(path) == 1 for path in paths)
        if is_flat and (scan := plain_scan(self.frame, [self.schema.field(path[0]) for path in paths])):
            return Delivery(scan.tables(self.spark, self.storage), scan.rows)
        columns = [*map(self._column, paths), *[F.monotonically_increasing_id()] * numbered]
        # Under positional names, no name is ever parsed by Spark.
        frame = self.frame.toDF(*(f"_{position}" for position in range(len(self.schema))))
        return Delivery(
            tables_of(frame.select(*(c.alias(f"_{at}") for at, c in enumerate(columns))), self.storage)
        )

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
    return pa.field(field.name, _arrow_type(field.dataType), metadata=metadata)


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
