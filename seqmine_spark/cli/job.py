"""One run of a command: a session, the database, and a result on its way to the output."""

import contextlib
import dataclasses
import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

import seqmine_spark as sm
from seqmine_spark.cli.opening import open_database
from seqmine_spark.cli.options import Checked, RunOptions
from seqmine_spark.cli.progress import Progress
from seqmine_spark.cli.session import spark_session
from seqmine_spark.cli.tables import print_table
from seqmine_spark.engine.failures import own_errors
from seqmine_spark.errors import InputError
from seqmine_spark.io.folder import Folder
from seqmine_spark.io.options import InputOptions, OutputOptions
from seqmine_spark.io.publishing import Publication, Target, publishing
from seqmine_spark.io.record import run_record, versions
from seqmine_spark.io.table import Table
from seqmine_spark.stages import log, stage


def run_job(command: str, checked: Checked, action: Callable[["Job"], None]) -> None:
    with Progress() as progress, contextlib.ExitStack() as stack:
        job = Job(command, checked, progress)
        source, output = job.checked[InputOptions], job.checked[OutputOptions]
        uses_tables = bool(source.input_table or output.output_table)
        job.spark = stack.enter_context(spark_session(job.checked[RunOptions], uses_tables=uses_tables))
        if output.wanted:
            job.publication = stack.enter_context(publishing(job.target(), overwrite=output.overwrite))
        with own_errors():
            action(job)


class Job:
    spark: SparkSession
    publication: Publication

    def __init__(self, command: str, checked: Checked, progress: Progress):
        self.command, self.checked, self.progress = command, checked, progress
        self.facts: dict[str, Any] = {}  # for the record

    def target(self) -> Target:
        source, output = self.checked[InputOptions], self.checked[OutputOptions]
        if output.output:
            return Folder(
                self.spark, output.output, output.output_format, [source.input] if source.input else []
            )
        return Table(self.spark, str(output.output_table), source.input_table)

    @functools.cached_property
    def database(self) -> "sm.SequenceDatabase":
        with stage("open input"):
            database = open_database(self.spark, self.checked)
        summary = database.summary
        self.facts["summary"] = dataclasses.asdict(summary)
        if not summary.sequences:
            raise InputError(
                "No sequence is left to mine. Check that the input has rows, that where keeps some, "
                "and that their id, time and item are not null."
            )
        log.info(f"{summary.sequences:,} sequences, {summary.events:,} events, {summary.items:,} items")
        return database

    def note(self, name: str, text: str) -> None:
        """Log something, and keep it in the record."""
        self.facts[name] = text
        log.info("%s", text)

    def write(self, result: DataFrame) -> DataFrame:
        """Evaluate the result into a draft, and return the draft's rows."""
        with stage("write result"):
            return self.publication.write(result)

    def publish(self, written: DataFrame, leading: Sequence[str] = (), if_empty: str = "") -> None:
        """Put the draft in its place, and show the rows that are highest in the `leading` columns."""
        wanted = self.checked[RunOptions].show if leading else 0
        with stage("read back"):
            order: list[Column | str] = [
                *map(F.desc, leading),
                *(name for name, kind in written.dtypes if kind.startswith("array")),
            ]
            top = written.orderBy(*order).head(wanted) if wanted else []
            rows = len(top) if len(top) < wanted else written.count()
        options = {name: value for group in self.checked.groups for name, value in group.given().items()}
        facts = self.facts | {
            "rows": rows,
            "time_zone": self.spark.conf.get("spark.sql.session.timeZone"),
            "timings": self.progress.timings,
            "versions": versions(self.spark.version),
        }
        self.publication.commit(run_record(self.command, options, facts))
        log.info("Wrote %s rows to %s", f"{rows:,}", self.publication.target.describe())
        if not rows and if_empty:
            log.warning("%s", if_empty)
        self.show([row.asDict() for row in top], f"The top {len(top):,} of {rows:,}")

    def show(self, rows: Sequence[Mapping[str, Any]], title: str | None = None) -> None:
        if rows:
            print_table(rows, title)
