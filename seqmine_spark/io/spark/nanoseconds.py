"""Parquet with nanosecond timestamps, which pandas writes and Spark reads only as numbers."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import unquote

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from seqmine_spark.executors.spark.failures import own_errors
from seqmine_spark.executors.spark.globs import literal_glob
from seqmine_spark.executors.spark.internals import (
    apache,
    first_input_file,
    hadoop_configuration,
    hadoop_path,
    has_jvm,
)
from seqmine_spark.executors.spark.query_plan import files_read
from seqmine_spark.io.spark.names import quoted_name
from seqmine_spark.io.spark.session_settings import PARQUET_SETTINGS, try_to_set

_KEPT = "_seqmine_nanos_"


def read_parquet(spark: SparkSession, path: str, settings: dict[str, str]) -> tuple[DataFrame, list[str]]:
    """The rows, and those of their long columns that are timestamps in nanoseconds."""
    try_to_set(spark, PARQUET_SETTINGS)
    frame = spark.read.options(**settings).parquet(path)
    has_longs = any(kind == "bigint" for _, kind in frame.dtypes)
    file = has_longs and has_jvm(spark) and first_input_file(frame)
    return frame, _nanosecond_columns(spark, file) if file else []


def require_one_unit(frame: DataFrame, whole: DataFrame) -> None:
    """Spark would read another file's microseconds as nanoseconds. Merging the schemas refuses that.

    Only the files of the partitions that `frame` reads are opened, and the one that gave `whole` its types.
    """
    if len(uris := {*files_read(frame), str(first_input_file(whole))}) > 1:
        reader = frame.sparkSession.read.options(mergeSchema=True, recursiveFileLookup=True)
        with own_errors():
            reader.parquet(*(literal_glob(unquote(uri)) for uri in uris))


def with_timestamps(frame: DataFrame, nanosecond_columns: Sequence[str], kept: Sequence[str]) -> DataFrame:
    """For SQL such as `ts >= '2025-01-01'`. The nanoseconds of the `kept` columns wait under other names."""
    if not nanosecond_columns:
        return frame
    return frame.withColumns(
        {f"{_KEPT}{at}": F.col(quoted_name(name)) for at, name in enumerate(kept)}
        | {name: F.expr(f"timestamp_micros({quoted_name(name)} div 1000)") for name in nanosecond_columns}
    )


def with_nanoseconds(frame: DataFrame, kept: Sequence[str]) -> DataFrame:
    waiting = {name: f"{_KEPT}{at}" for at, name in enumerate(kept)}
    return (
        frame.withColumns({name: F.col(at) for name, at in waiting.items()}).drop(*waiting.values())
        if kept
        else frame
    )


def _nanosecond_columns(spark: Any, file: str) -> list[str]:
    library, configuration = apache(spark).parquet.hadoop, hadoop_configuration(spark)
    path = hadoop_path(spark, file, is_uri=True)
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
