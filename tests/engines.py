"""What lets one test run on both engines: small frames, and the rows of a result."""

import contextlib
import re
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import Row

from seqmine_spark.executors.in_process import LocalExecutor
from seqmine_spark.executors.spark.executor import SparkExecutor
from seqmine_spark.io.engines import open_source
from seqmine_spark.io.options import InputOptions

_TYPES = {
    "int": pa.int32(),
    "long": pa.int64(),
    "timestamp": pa.timestamp("us", "UTC"),
    "decimal(20,0)": pa.decimal128(20, 0),
}


class Engine(NamedTuple):
    spark: Any
    """None in this process."""

    @property
    def name(self):
        return "spark" if self.spark else "local"

    @property
    def executor(self):
        return SparkExecutor(self.spark) if self.spark else LocalExecutor(threads=3)

    def frame(self, rows, schema):
        """`schema` is written as for Spark."""
        if self.spark:
            return frame(self.spark, rows, schema)
        fields = [
            (name.strip("`"), _type(kind)) for name, kind in re.findall(r"(`.*?`|\w+) (\S+?)(?:, |$)", schema)
        ]
        names = [name for name, _ in fields]
        return pa.Table.from_pylist([dict(zip(names, row, strict=True)) for row in rows], pa.schema(fields))

    def stored(self, result, path):
        """The result, written to Parquet and read again."""
        if self.spark:
            result.write.parquet(str(path))
            return self.spark.read.parquet(str(path))
        pq.write_table(result, path)
        return pq.read_table(path)

    def read(self, path, columns, **options):
        """The rows of a file, as tuples."""
        with open_source(InputOptions(input=str(path), **options), columns, self.spark) as source:
            known = {name.strip().lower(): name for name in source.schema.names}
            tables = source.tables([known[name.lower()] for name in columns]).collect()
        return [tuple(row.values()) for table in tables for row in table.to_pylist()]


def rows_of(result):
    return [Row(**row) for row in result.to_pylist()] if isinstance(result, pa.Table) else result.collect()


def _type(name):
    if name.startswith("array<"):
        return pa.list_(_type(name[6:-1]))
    return _TYPES.get(name) or pa.type_for_alias(name.replace("boolean", "bool"))


def frame(spark, rows, schema):
    """Sent as Arrow, the rows live in the JVM, and no job needs a Python worker to read them."""
    if rows and hasattr(spark, "tvf"):  # Spark 4 takes Arrow tables
        schema = spark.createDataFrame([], schema).schema
        rows = pa.table([list(column) for column in zip(*rows, strict=True)], names=schema.names)
    return spark.createDataFrame(rows, schema)


@contextlib.contextmanager
def settings(spark, changes):
    before = {key: spark.conf.get(key, None) for key in changes}
    try:
        for key, value in changes.items():
            spark.conf.set(key, value)
        yield
    finally:
        for key, value in before.items():
            spark.conf.unset(key) if value is None else spark.conf.set(key, value)
