"""Small DataFrames that are quick to use, and session settings for the length of a test."""

import contextlib

import pyarrow as pa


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
