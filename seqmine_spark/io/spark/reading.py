"""From input options to rows."""

from collections.abc import Sequence
from dataclasses import dataclass

from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession

from seqmine_spark.errors import InputError, OptionError
from seqmine_spark.executors.spark.failures import gist, may_pass, own_errors
from seqmine_spark.io.options import InputOptions
from seqmine_spark.io.record import without_secrets
from seqmine_spark.io.spark import parquet
from seqmine_spark.io.spark.csv_text import read_csv
from seqmine_spark.io.spark.hadoop import HadoopPath, has_jvm, literal_glob
from seqmine_spark.io.spmf import read_spmf

_REMEDIES = {
    "PATH_NOT_FOUND": "Check the path; a relative one starts at the working folder.",
    "TABLE_OR_VIEW_NOT_FOUND": "Give input for files that are not in the catalog.",
    "UNABLE_TO_INFER_SCHEMA": "The input has no files of this format. Check the path and input_format.",
    "DATA_SOURCE_NOT_FOUND": "Add the format's jars with spark_conf spark.jars.packages=...",
}


@dataclass(frozen=True)
class Rows:
    frame: DataFrame
    nanosecond_columns: Sequence[str] = ()  # timestamps that arrive as long


def read_rows(spark: SparkSession, options: InputOptions, columns: Sequence[str] = ()) -> Rows:
    """Open the input. `columns` are those the job will use: they mark the header of a CSV file."""
    try:
        with own_errors():
            rows = _open(spark, options, columns)
            _ = rows.frame.schema  # Spark Connect looks at nothing until asked
    except (PySparkException, Py4JJavaError) as failure:
        if may_pass(failure):
            raise
        remedy = next(
            (remedy for code, remedy in _REMEDIES.items() if code in str(failure)),
            "Check the path, its permissions, input_format and read_option.",
        )
        message = f"Cannot read {options.input or options.input_table}: {gist(failure)} {remedy}"
        raise InputError(without_secrets(message)) from failure
    return _filtered(rows, options.where) if options.where else rows


def _open(spark: SparkSession, options: InputOptions, columns: Sequence[str]) -> Rows:
    settings = options.reader_settings
    if options.input is None:
        return Rows(spark.read.options(**settings).table(str(options.input_table)))
    path = options.input
    if path != literal_glob(path) and has_jvm(spark) and HadoopPath.of(spark, path).exists():
        path = literal_glob(path)  # "export [1].csv" is a name
    match options.format:
        case "parquet":
            return Rows(*parquet.read_parquet(spark, path, settings))
        case "csv":
            return Rows(read_csv(spark, path, settings, columns))
        case "spmf":
            return Rows(read_spmf(spark, path, settings))
        case "json":
            settings = {"mode": "FAILFAST"} | settings  # by default Spark turns a bad line into nulls
    return Rows(spark.read.format(options.format).options(**settings).load(path))


def _filtered(rows: Rows, where: str) -> Rows:
    try:
        frame = parquet.where_on_timestamps(rows.frame, where, rows.nanosecond_columns)
        _ = frame.select("*").schema  # Spark Connect takes a filter's schema on trust
    except PySparkException as failure:
        raise OptionError(
            f"where is not a SQL filter on these rows: {gist(failure)} "
            f"Put odd column names in backticks. The columns are: {', '.join(rows.frame.columns)}."
        ) from failure
    return Rows(frame, rows.nanosecond_columns)
