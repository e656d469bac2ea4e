"""Parquet with nanosecond timestamps, which pandas writes and Spark reads only as numbers."""

from collections.abc import Sequence
from typing import Any

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from seqmine_spark.executors.spark.internals import has_jvm
from seqmine_spark.io.spark.session_settings import PARQUET_SETTINGS, try_to_set


def read_parquet(spark: SparkSession, path: str, settings: dict[str, str]) -> tuple[DataFrame, list[str]]:
    """The rows, and those of their long columns that are timestamps in nanoseconds."""
    try_to_set(spark, PARQUET_SETTINGS)
    frame = spark.read.options(**settings).parquet(path)
    has_longs = any(kind == "bigint" for _, kind in frame.dtypes)
    if not (has_longs and has_jvm(spark) and (files := frame.inputFiles())):
        return frame, []
    nanosecond_columns = _nanosecond_columns(spark, min(files))
    if nanosecond_columns and len(files) > 1:
        # Spark would read another file's microseconds as nanoseconds. Merging the schemas refuses that.
        frame = spark.read.options(**settings).option("mergeSchema", True).parquet(path)
    return frame, nanosecond_columns


def where_on_timestamps(frame: DataFrame, where: str, nanosecond_columns: Sequence[str]) -> DataFrame:
    """Filter with the nanosecond columns seen as timestamps, so that `ts >= '2025-01-01'` works."""
    if not nanosecond_columns:
        return frame.where(where)
    kept = {name: f"_seqmine_nanos_{index}" for index, name in enumerate(nanosecond_columns)}
    return (
        frame.toDF(*(kept.get(name, name) for name in frame.columns))
        .withColumns({name: F.expr(f"timestamp_micros({nanos} div 1000)") for name, nanos in kept.items()})
        .where(where)
        .drop(*kept)
        .toDF(*frame.columns)
    )


def _nanosecond_columns(spark: Any, file: str) -> list[str]:
    jvm = spark._jvm
    library = jvm.org.apache.parquet.hadoop
    path = jvm.org.apache.hadoop.fs.Path(jvm.java.net.URI(file))
    configuration = spark._jsparkSession.sessionState().newHadoopConf()
    reader = library.ParquetFileReader.open(library.util.HadoopInputFile.fromPath(path, configuration))
    try:
        fields = reader.getFileMetaData().getSchema().getFields()
    finally:
        reader.close()
    return [
        field.getName()
        for field in fields
        if str(field.getLogicalTypeAnnotation()).startswith("TIMESTAMP(NANOS")
    ]
