"""From input options to a source on Spark."""

import contextlib
import functools
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import pyarrow as pa
from py4j.protocol import Py4JJavaError
from pyspark.errors import AnalysisException, PySparkException
from pyspark.sql import DataFrame, SparkSession, Window
from pyspark.sql import functions as F

from seqmine_spark.complaints import NO_FILES, NO_SUCH_PATH
from seqmine_spark.errors import InputError, OptionError
from seqmine_spark.executors.source import Habits, Result, Source
from seqmine_spark.executors.spark.executor import SparkExecutor, data_frame
from seqmine_spark.executors.spark.failures import gist, may_pass, own_errors
from seqmine_spark.executors.spark.frame import SparkSource
from seqmine_spark.executors.spark.globs import literal_glob
from seqmine_spark.executors.spark.internals import has_jvm
from seqmine_spark.executors.spark.storage import Storage
from seqmine_spark.io import folder
from seqmine_spark.io.delta_files import refuse_delta_files
from seqmine_spark.io.json_layout import JSON_HABITS
from seqmine_spark.io.options import InputOptions
from seqmine_spark.io.redaction import without_secrets
from seqmine_spark.io.spark import nanoseconds, table
from seqmine_spark.io.spark.checkpoints import Checkpoints
from seqmine_spark.io.spark.csv_text import read_csv, read_lines
from seqmine_spark.io.spark.hadoop import HadoopPath, locate
from seqmine_spark.io.spark.json_text import read_json
from seqmine_spark.io.spark.names import quoted_name
from seqmine_spark.io.spark.session_settings import READER_SETTINGS, restored
from seqmine_spark.io.spark.versioned import one_version
from seqmine_spark.io.spmf import SEQUENCE_COL, read_spmf

_COMPLAINTS = {"PATH_NOT_FOUND": NO_SUCH_PATH, "UNABLE_TO_INFER_SCHEMA": NO_FILES}
_REMEDIES = {
    "TABLE_OR_VIEW_NOT_FOUND": "Give input for files that are not in the catalog.",
    "DATA_SOURCE_NOT_FOUND": "Add the format's jars with spark_conf spark.jars.packages=...",
}


class SparkRows(NamedTuple):
    frame: DataFrame
    nanosecond_columns: Sequence[str] = ()  # timestamps that arrive as long
    habits: Habits = Habits()
    in_nanoseconds: DataFrame | None = None  # before derive and where, if it has such timestamps


def frame_source(frame: DataFrame, checkpoint_dir: str | None = None) -> Source:
    return SparkSource(frame, _executor(frame.sparkSession, checkpoint_dir))


@contextlib.contextmanager
def open_on_spark(
    spark: SparkSession, options: InputOptions, columns: Sequence[str], checkpoint_dir: str | None
) -> Iterator[Source]:
    """The session has the reader's settings only as long as this is open."""
    executor = _executor(spark, checkpoint_dir)
    with restored(spark, READER_SETTINGS), own_errors():
        frame, nanosecond_columns, habits, in_nanoseconds = read_rows(executor, options, columns)
        source = SparkSource(frame, executor, nanosecond_columns)
        source.habits = habits
        if in_nanoseconds is not None:
            source.before_rows = functools.cache(lambda: nanoseconds.require_one_unit(frame, in_nanoseconds))
        yield source


def record_on_spark(spark: SparkSession, options: InputOptions) -> dict[str, Any] | None:
    if options.input is None:
        with contextlib.suppress(AnalysisException):  # here and below, the reader will say what is wrong
            return table.read_record(spark, str(options.input_table))
    else:
        with contextlib.suppress(OSError):
            return folder.read_record(locate(spark, options.input))
    return None


def _executor(spark: SparkSession, checkpoint_dir: str | None) -> SparkExecutor:
    return SparkExecutor(spark, Storage(Checkpoints(spark, checkpoint_dir).new if checkpoint_dir else None))


def read_rows(executor: SparkExecutor, options: InputOptions, columns: Sequence[str] = ()) -> SparkRows:
    """Open the input. `columns` are those the job will use: they mark the header of a CSV file."""
    try:
        with own_errors():
            words = re.findall(r"`(.+?)`|(\w+)", " ".join(options.derive or ()))
            rows = _open(executor, options, [*columns, *map("".join, words)])
            _ = rows.frame.schema  # Spark Connect looks at nothing until asked
    except (PySparkException, Py4JJavaError) as failure:
        if may_pass(failure):
            raise
        remedy = next(
            (remedy for code, remedy in _REMEDIES.items() if code in str(failure)),
            "Check the path, its permissions, input_format and read_option.",
        )
        known = (complaint for code, complaint in _COMPLAINTS.items() if code in str(failure))
        message = (
            f"Cannot read {options.input or options.input_table}: {next(known, f'{gist(failure)} {remedy}')}"
        )
        raise InputError(without_secrets(message)) from failure
    return _with_sql(rows, options) if options.derive or options.where else rows


def _open(executor: SparkExecutor, options: InputOptions, columns: Sequence[str]) -> SparkRows:
    spark, settings = executor.spark, options.reader_settings
    if options.input is None:
        name = str(options.input_table)
        return SparkRows(
            one_version(spark, name, settings, lambda all_: spark.read.options(**all_).table(name))
        )
    path = options.input
    if options.format == "delta":
        reader, name = lambda all_: spark.read.load(path, "delta", **all_), f"delta.{quoted_name(path)}"
        return SparkRows(one_version(spark, name, settings, reader))
    if options.format == "parquet":
        refuse_delta_files(path, functools.partial(_exists, spark))
    if path != literal_glob(path) and has_jvm(spark) and HadoopPath.of(spark, path).exists():
        path = literal_glob(path)  # "export [1].csv" is a name
    if len(spark.read.options(**settings).text(path).columns) == 1:
        settings = {"recursivefilelookup": "true"} | settings  # which would hide the columns of partitions
    match options.format:
        case "parquet":
            frame, nanosecond_columns = nanoseconds.read_parquet(spark, path, settings)
            return SparkRows(frame, nanosecond_columns, in_nanoseconds=frame if nanosecond_columns else None)
        case "csv":
            frame, habits = read_csv(spark, path, settings, columns)
            return SparkRows(frame, habits=habits)
        case "json":
            return SparkRows(read_json(spark, path, settings), habits=JSON_HABITS)
        case "lines":
            return SparkRows(
                read_lines(spark, path, settings, SEQUENCE_COL), habits=Habits(spaces_separate=True)
            )
        case "spmf":
            return SparkRows(_spmf_frame(executor, spark.read.options(**settings).text(path)))
    return SparkRows(spark.read.format(options.format).options(**settings).load(path))


def _exists(spark: SparkSession, path: str) -> bool:
    with contextlib.suppress(OSError, AnalysisException):
        return (
            locate(spark, path).exists()
            if has_jvm(spark)
            else bool(spark.read.text(literal_glob(path)).columns)
        )
    return False


def _spmf_frame(executor: SparkExecutor, lines: DataFrame) -> DataFrame:
    content = F.col("value").cast("binary")

    def place_of(text: bytes) -> str:
        row = F.monotonically_increasing_id().alias("row")
        placed = lines.select("value", "_metadata.file_path", "_metadata.file_block_start", row)
        number = F.row_number().over(Window.partitionBy("file_path").orderBy("file_block_start", "row"))
        found = placed.withColumn("number", number).where(content == F.lit(text))
        first = found.orderBy("file_path", "number").head(1)[0]
        return f"Line {first.number} of {first.file_path}"

    sequences = read_spmf(SparkSource(lines.select(content), executor).read([(0,)], True).tables, place_of)
    batches = sequences.tables(sequences.schema.names).flat_map(pa.Table.to_batches)
    return data_frame(Result(batches, sequences.schema))


def _with_sql(rows: SparkRows, options: InputOptions) -> SparkRows:
    """Add the derived columns, each of which may use those before it, and then filter."""
    derived = [
        (name.strip().strip("`"), sql)
        for name, _, sql in (each.partition("=") for each in options.derive or ())
    ]
    replaced = {name.lower() for name, _ in derived}
    kept = [name for name in rows.nanosecond_columns if name.lower() not in replaced]
    frame = nanoseconds.with_timestamps(rows.frame, rows.nanosecond_columns, kept)
    for name, sql in derived:
        with _explaining(f"derive {name} is not a SQL expression", frame):
            frame = _analysed(frame.withColumn(name, F.expr(sql)))
    if options.where:
        with _explaining("where is not a SQL filter", frame):
            frame = _analysed(frame.where(options.where))
    return rows._replace(frame=nanoseconds.with_nanoseconds(frame, kept), nanosecond_columns=kept)


def _analysed(frame: DataFrame) -> DataFrame:
    _ = frame.select("*").schema  # Spark Connect takes a schema on trust
    return frame


@contextlib.contextmanager
def _explaining(complaint: str, frame: DataFrame) -> Iterator[None]:
    try:
        yield
    except PySparkException as failure:
        names = ", ".join(name for name in frame.columns if not name.startswith("_seqmine"))
        raise OptionError(
            f"{complaint} on these rows: {gist(failure)} "
            f"Put odd column names in backticks. The columns are: {names}."
        ) from failure
