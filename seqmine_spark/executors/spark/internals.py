"""All that seqmine asks of PySpark beyond its public API. Each use has its own test."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pyspark import SparkContext
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.utils import is_remote

_HARMLESS_READ_OPTIONS = {"path", "paths", "mergeschema", "recursivefilelookup"}
_PARQUET = "org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat"


def has_jvm(spark: SparkSession) -> bool:
    """False on Spark Connect."""
    return not type(spark).__module__.startswith("pyspark.sql.connect")


def running_session() -> SparkSession | None:
    """The caller's session, whichever thread has made it."""
    if spark := SparkSession.getActiveSession():
        return spark
    if is_remote():
        with contextlib.suppress(PySparkException):
            return SparkSession.active()
    elif SparkContext._active_spark_context:  # every public way to ask would start one
        return SparkSession.builder.getOrCreate()
    return None


def apache(spark: Any) -> Any:
    """The JVM's package `org.apache`. PySpark has no other way to Hadoop's file systems."""
    return spark._jvm.org.apache


def hadoop_path(spark: Any, path: str, is_uri: bool = False) -> Any:
    return apache(spark).hadoop.fs.Path(spark._jvm.java.net.URI(path) if is_uri else path)


def hadoop_configuration(spark: Any) -> Any:
    return spark._jsparkSession.sessionState().newHadoopConf()


def detached(rows: Any) -> DataFrame:
    """The same computation with its source hidden: Spark drops a cache whose source is written to."""
    spark = rows.sparkSession
    return DataFrame(spark._jsparkSession.createDataFrame(rows._jdf.rdd(), rows._jdf.schema()), spark)


def scanned_files(frame: Any, most: int) -> list[tuple[Path, int]]:
    """The files that Spark would read, with their sizes, if the frame only scans mounted Parquet files."""
    plan = frame._jdf.queryExecution().optimizedPlan()
    if (
        plan.nodeName() != "LogicalRelation"
        or plan.relation().getClass().getSimpleName() != "HadoopFsRelation"
    ):
        return []
    relation = plan.relation()
    read_options = set(relation.options().keys().mkString(" ").lower().split())
    if relation.fileFormat().getClass().getName() != _PARQUET or read_options - _HARMLESS_READ_OPTIONS:
        return []
    # A folder name such as day=3 overrides a column of the files.
    if not relation.overlappedPartCols().isEmpty() or len(relation.inputFiles()) > most:
        return []
    no_filters = plan.children()
    folders = _elements(relation.location().listFiles(no_filters, no_filters))
    listed = [
        (file.getPath().toUri(), file.getLen()) for folder in folders for file in _elements(folder.files())
    ]
    if any(uri.getScheme() != "file" for uri, _ in listed):
        return []
    return sorted((Path(uri.getPath()), size) for uri, size in listed)


def _elements(scala_sequence: Any) -> Iterator[Any]:
    elements = scala_sequence.iterator()
    return (elements.next() for _ in range(scala_sequence.size()))
