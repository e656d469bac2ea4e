"""Small DataFrames that are quick to use, and session settings for the length of a test."""

import contextlib

import pyarrow as pa
from pyspark.sql.pandas.types import to_arrow_schema


def frame(spark, rows, schema):
    """Sent as Arrow, the rows live in the JVM, and no job needs a Python worker to read them."""
    schema = spark.createDataFrame([], schema).schema
    arrow_schema = to_arrow_schema(schema)
    if hasattr(spark, "tvf"):  # Spark 4 takes Arrow tables
        named = [dict(zip(schema.names, row, strict=True)) for row in rows]
        return spark.createDataFrame(pa.Table.from_pylist(named, arrow_schema), schema)
    return spark.createDataFrame(rows, schema)


@contextlib.contextmanager
def settings(spark, changes):
    before = {key: spark.conf.get(key) for key in changes}
    try:
        for key, value in changes.items():
            spark.conf.set(key, value)
        yield
    finally:
        for key, value in before.items():
            spark.conf.set(key, value)
