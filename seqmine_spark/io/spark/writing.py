"""Spark writes a result into a draft."""

import functools
from collections.abc import Sequence
from pathlib import Path

from pyspark.sql import DataFrame, SparkSession

from seqmine_spark.errors import OutputError
from seqmine_spark.executors.source import Result, Source
from seqmine_spark.executors.spark.executor import data_frame
from seqmine_spark.executors.spark.internals import has_jvm
from seqmine_spark.executors.spark.storage import write_checked
from seqmine_spark.io.folder import Folder
from seqmine_spark.io.options import InputOptions, OutputOptions
from seqmine_spark.io.publishing import Target
from seqmine_spark.io.spark.hadoop import literal_glob, locate
from seqmine_spark.io.spark.reading import frame_source
from seqmine_spark.io.spark.table import Table


def target_on_spark(spark: SparkSession, output: OutputOptions, sources: Sequence[InputOptions]) -> Target:
    if not output.output:
        return Table(
            spark, str(output.output_table), [each.input_table for each in sources if each.input_table]
        )
    if not has_jvm(spark):
        raise OutputError(
            "Spark Connect cannot rename folders, so it cannot publish one safely. Give output_table."
        )
    return Folder(
        output.output, [each.input for each in sources if each.input], functools.partial(locate, spark)
    )


def write_table(result: Result, name: str) -> Source:
    return frame_source(_to_table(data_frame(result), name))


def write_parquet(result: Result, folder: str) -> Source:
    return frame_source(_to_folder(data_frame(result), "parquet", folder))


def write_lines(result: Result, folder: str) -> None:
    _to_folder(data_frame(result), "text", folder)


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
