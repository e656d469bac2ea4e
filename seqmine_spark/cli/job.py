"""One run of a command: a session, the database, and a result on its way to the output."""

import contextlib
import dataclasses
import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame, Row, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema

from seqmine_spark.analysis.schemas import METADATA
from seqmine_spark.cli.opening import open_database
from seqmine_spark.cli.options import Checked, RunOptions
from seqmine_spark.cli.progress import Progress
from seqmine_spark.cli.session import TIME_ZONE, outlives_command, spark_session
from seqmine_spark.cli.tables import print_table
from seqmine_spark.database import SequenceDatabase
from seqmine_spark.errors import InputError, OutputError
from seqmine_spark.executors.spark.failures import own_errors
from seqmine_spark.io.folder import Folder
from seqmine_spark.io.options import OutputOptions
from seqmine_spark.io.publishing import Publication, Target, publishing
from seqmine_spark.io.record import run_record, versions
from seqmine_spark.io.results import read_result
from seqmine_spark.io.spark.hadoop import has_jvm, locate
from seqmine_spark.io.spark.table import Table
from seqmine_spark.io.spark.writing import write_draft
from seqmine_spark.model.results import warn_of_no_patterns
from seqmine_spark.options import Options
from seqmine_spark.stages import log, stage


def run_job(command: str, checked: Checked, action: Callable[["Job"], None]) -> None:
    output = checked[OutputOptions]
    uses_tables = bool(output.output_table) or any(source.input_table for source in checked.sources)
    with Progress() as progress, contextlib.ExitStack() as stack:
        session_lasts = outlives_command()
        spark = stack.enter_context(spark_session(checked[RunOptions], uses_tables=uses_tables))
        job = Job(spark, command, checked, progress.timings)
        if output.wanted:
            target = _target(spark, checked, session_lasts)
            job.publication = stack.enter_context(publishing(target, overwrite=output.overwrite))
        with own_errors():
            action(job)


class Job:
    publication: Publication

    def __init__(self, spark: SparkSession, command: str, checked: Checked, timings: Mapping[str, float]):
        self.spark, self.command, self.checked = spark, command, checked
        # For the record.
        self.facts: dict[str, Any] = {"time_zone": spark.conf.get(TIME_ZONE), "timings": timings}

    def given(self, group: type[Options]) -> dict[str, Any]:
        return self.checked[group].given()

    @functools.cached_property
    def database(self) -> SequenceDatabase:
        with stage("open input"):
            return open_database(self.spark, self.checked)

    def require_sequences(self) -> None:
        """Call it after the question, whose first pass over the data also gives the summary."""
        if not self.database.summary.sequences:
            raise InputError(
                "No sequence is left to mine. Check that the input has rows, that where keeps some, "
                "and that their id, time and item are not null."
            )
        self.facts["summary"] = dataclasses.asdict(self.database.summary)

    def earlier_result(self) -> DataFrame:
        return read_result(self.spark, self.checked.sources[1])[0]

    def frame_of(self, table: pa.Table) -> DataFrame:
        return self.spark.createDataFrame(table.to_pylist(), from_arrow_schema(table.schema)).coalesce(1)

    def note(self, name: str, text: str) -> None:
        """Log something, and keep it in the record."""
        self.facts[name] = text
        log.info("%s", text)

    def write(self, result: DataFrame) -> DataFrame:
        """Evaluate the result into a draft, and return the draft's rows."""
        self.require_sequences()
        for field in result.schema:
            if threshold := field.metadata.get(METADATA, {}).get("threshold"):
                self.facts["threshold"] = threshold
        with stage("write result"):
            return write_draft(self.publication, result, self.checked[OutputOptions].output_format)

    def publish(self, written: DataFrame, *, highest: Sequence[str] = (), lowest: Sequence[str] = ()) -> None:
        """Put the draft in its place, and show the rows that lead in the named columns."""
        wanted = self.checked[RunOptions].show if highest or lowest else 0
        with stage("read back"):
            top = _leading(written, highest, lowest, wanted) if wanted else []
            rows = len(top) if len(top) < wanted else written.count()
        options = {name: value for group in self.checked.groups for name, value in group.given().items()}
        facts = self.facts | {"rows": rows, "versions": versions(self.spark.version)}
        self.publication.commit(run_record(self.command, options, facts))
        log.info(
            "Wrote %s to %s", "1 row" if rows == 1 else f"{rows:,} rows", self.publication.target.describe()
        )
        if not rows and "threshold" in self.facts:
            warn_of_no_patterns(self.facts["threshold"], self.database.summary.sequences)
        self.show([row.asDict() for row in top], f"The top {len(top):,} of {rows:,}")

    def show(self, rows: Sequence[Mapping[str, Any]], title: str | None = None) -> None:
        if rows:
            print_table(rows, title)


def _target(spark: SparkSession, checked: Checked, session_lasts: bool) -> Target:
    output = checked[OutputOptions]
    if output.output:
        if not has_jvm(spark):
            raise OutputError(
                "Spark Connect cannot rename folders, so it cannot publish one safely. Give output_table."
            )
        paths = [source.input for source in checked.sources if source.input]
        return Folder(output.output, paths, functools.partial(locate, spark))
    tables = [source.input_table for source in checked.sources if source.input_table]
    table = Table(spark, str(output.output_table), tables)
    if not session_lasts:
        table.require_lasting_catalog()
    return table


def _leading(frame: DataFrame, highest: Sequence[str], lowest: Sequence[str], count: int) -> list[Row]:
    """Ties go by pattern, so that equal runs print equal tables."""
    patterns = [name for name, kind in frame.dtypes if kind.startswith("array")]
    return frame.orderBy(*map(F.desc, highest), *map(F.asc, [*lowest, *patterns])).head(count)
