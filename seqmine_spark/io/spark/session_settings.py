"""Session settings that a reader needs."""

import contextlib
from collections.abc import Iterable, Iterator, Mapping

from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

CSV_SETTINGS = {
    "spark.sql.legacy.javaCharsets": "true",
    # Either would let a later filter skip a misfit before it is seen.
    "spark.sql.csv.filterPushdown.enabled": "false",
    "spark.sql.constraintPropagation.enabled": "false",
}
PARQUET_SETTINGS = {"spark.sql.legacy.parquet.nanosAsLong": "true"}
READER_SETTINGS = CSV_SETTINGS | PARQUET_SETTINGS


def try_to_set(spark: SparkSession, settings: Mapping[str, str]) -> None:
    """Serverless platforms refuse most settings, and the job goes on with theirs."""
    for key, value in settings.items():
        with contextlib.suppress(PySparkException):
            spark.conf.set(key, value)


@contextlib.contextmanager
def restored(spark: SparkSession, keys: Iterable[str]) -> Iterator[None]:
    """Afterwards, these settings are as before, and unset if they were."""
    before = {}
    for key in keys:
        with contextlib.suppress(PySparkException):
            before[key] = spark.conf.get(key, None)
    try:
        yield
    finally:
        for key, value in before.items():
            with contextlib.suppress(PySparkException):  # what cannot be set has not changed
                spark.conf.unset(key) if value is None else spark.conf.set(key, value)
