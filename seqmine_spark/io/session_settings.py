"""Session settings that a reader needs."""

import contextlib

from pyspark.errors import PySparkException
from pyspark.sql import SparkSession


def try_to_set(spark: SparkSession, key: str, value: str) -> None:
    """Serverless platforms refuse most settings, and the job goes on with theirs."""
    with contextlib.suppress(PySparkException):
        spark.conf.set(key, value)
