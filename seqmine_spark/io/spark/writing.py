"""Spark writes a result into a draft."""

import functools
from pathlib import Path

from pyspark.sql import DataFrame

from seqmine_spark.executors.spark.storage import write_checked
from seqmine_spark.io.publishing import SPARE, Publication
from seqmine_spark.io.spark.hadoop import literal_glob, locate
from seqmine_spark.io.spark.table import Table
from seqmine_spark.io.spmf import spmf_lines


def write_draft(publication: Publication, result: DataFrame, format: str = "parquet") -> DataFrame:
    """Evaluate the result, once. The rows that come back are good until `commit`."""
    if isinstance(publication.target, Table):
        return publication.write(functools.partial(_to_table, result))
    to_parquet = functools.partial(_to_folder, result, "parquet")
    if format == "parquet":
        return publication.write(to_parquet)
    written = publication.write(to_parquet, SPARE)
    publication.write(functools.partial(_to_folder, spmf_lines(written).toDF("value"), "text"))
    return written


def _to_table(rows: DataFrame, name: str) -> DataFrame:
    def save(counted: DataFrame) -> DataFrame:
        counted.write.saveAsTable(name)
        return rows.sparkSession.table(name)

    return write_checked(rows, save, "the warehouse folder of output_table")


def _to_folder(rows: DataFrame, format: str, path: str) -> DataFrame:
    spark = rows.sparkSession
    url = f"file:{path}" if Path(path).is_absolute() else path  # a bare path is on the default file system

    def save(counted: DataFrame) -> DataFrame | None:
        counted.write.save(url, format, mode="append")  # the draft is there, and empty
        # Given the hidden folder itself, or a glob, Spark reads it but logs a warning.
        parts = [literal_glob(f"{url}/{name}") for name in locate(spark, url).children("part-")]
        return spark.read.load(parts, format, rows.schema) if parts else None

    return write_checked(rows, save, "output")
