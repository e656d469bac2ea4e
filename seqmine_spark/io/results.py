"""An earlier result, read back with its record."""

import contextlib
from typing import Any

from pyspark.sql import DataFrame, SparkSession

from seqmine_spark.errors import InputError
from seqmine_spark.io import folder
from seqmine_spark.io.options import InputOptions
from seqmine_spark.io.spark import table
from seqmine_spark.io.spark.hadoop import has_jvm, locate
from seqmine_spark.io.spark.reading import read_rows


def read_result(spark: SparkSession, source: InputOptions) -> tuple[DataFrame, dict[str, Any]]:
    """The record is empty for a result that no command wrote."""
    if source.input is None:
        return read_rows(spark, source).frame, table.read_record(spark, str(source.input_table)) or {}
    record: dict[str, Any] = {}
    if has_jvm(spark):
        with contextlib.suppress(OSError):  # the reader will say what is wrong with the path
            record = folder.read_record(locate(spark, source.input)) or {}
    if record.get("options", {}).get("output_format") == "spmf":
        raise InputError("A result in SPMF text cannot be read back. Mine again without output_format.")
    return read_rows(spark, source).frame, record
