"""Opens an input, and writes a result, on one engine or the other. PySpark is imported only for Spark."""

from __future__ import annotations

import contextlib
import functools
import importlib.util
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from seqmine_spark.errors import InputError, OptionError, SeqmineError
from seqmine_spark.executors.source import Result
from seqmine_spark.io.arrow import reading
from seqmine_spark.io.arrow.memory import lack_of_memory
from seqmine_spark.io.folder import read_record
from seqmine_spark.io.folder_choice import folder_target
from seqmine_spark.io.options import InputOptions, OutputOptions
from seqmine_spark.io.paths import LocalPath
from seqmine_spark.io.publishing import NEW, SPARE, Publication, Target
from seqmine_spark.io.redaction import public_options
from seqmine_spark.io.spmf_output import spmf_lines
from seqmine_spark.model.results import PATTERN, SUPPORT
from seqmine_spark.options.signatures import Session

if TYPE_CHECKING:
    from seqmine_spark.executors.source import Source

GIVE_SPARK = "Give spark=session in Python, or engine spark to a command."


@contextlib.contextmanager
def open_source(
    options: InputOptions,
    columns: Sequence[str] | None,
    spark: Session,
    time_zone: str | None = None,
    checkpoint_dir: str | None = None,
) -> Iterator[Source]:
    """`columns` are those that will be used, or None for all. They mark the header of a CSV file."""
    if spark is None:
        if need := options.need_of_spark or lack_of_memory(options):
            raise OptionError(f"{need} needs Spark. {GIVE_SPARK}")
        source = reading.read_files(options, columns)
        source.time_zone, source.read_with = time_zone or "UTC", public_options(options.given())
        yield source
    else:
        from seqmine_spark.io.spark.reading import open_on_spark

        with open_on_spark(spark, options, columns or (), checkpoint_dir) as source:
            source.time_zone = time_zone or source.time_zone
            source.read_with = public_options(options.given())
            yield source


def record_of(options: InputOptions, spark: Session) -> dict[str, Any]:
    """The record of an earlier result. It is empty for one that no command wrote."""
    if spark is None:
        record = read_record(LocalPath.of(str(options.input)))
    else:
        from seqmine_spark.io.spark.reading import record_on_spark

        record = record_on_spark(spark, options)
    if record and record.get("options", {}).get("output_format") == "spmf":
        raise InputError("A result in SPMF text cannot be read back. Mine again without output_format.")
    return record or {}


def target_of(output: OutputOptions, sources: Sequence[InputOptions], spark: Session) -> Target:
    if spark is None:
        return folder_target(str(output.output), [str(source.input) for source in sources])
    from seqmine_spark.io.spark.writing import target_on_spark

    return target_on_spark(spark, output, sources)


def write_draft(publication: Publication, result: Result, output: OutputOptions) -> Source:
    """Evaluate the result, once. The rows that come back are good until `commit`."""
    engine = "arrow" if result.batches.executor.shares_memory else "spark"
    writing = importlib.import_module(f"{__package__}.{engine}.writing")
    write = writing.write_table if output.output_table else writing.write_parquet
    is_text = output.output_format == "spmf"
    written: Source = publication.write(functools.partial(write, result), SPARE if is_text else NEW)
    if is_text:
        lines = written.tables([PATTERN, SUPPORT]).flat_map(lambda table: map(spmf_lines, table.to_batches()))
        publication.write(
            functools.partial(writing.write_lines, Result(lines, pa.schema({"value": pa.string()})))
        )
    return written


def require_pyspark(need: str) -> None:
    if importlib.util.find_spec("pyspark") is None:
        raise SeqmineError(
            f"{need} needs PySpark: install seqmine with its extra [spark], or pip install pyspark."
        )
