"""What differs between versions and set-ups of Spark."""

from pyspark.sql import SparkSession


def is_spark_3(spark: SparkSession) -> bool:
    return spark.version.startswith("3.")


def rows_in_an_arrow_batch(spark: SparkSession) -> int:
    """0 or less if there is no limit."""
    return int(spark.conf.get("spark.sql.execution.arrow.maxRecordsPerBatch") or 0)
