"""One run of a command: an engine, the database, and a result on its way to the output."""

import contextlib
import dataclasses
import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import pyarrow as pa

from seqmine_spark import opening
from seqmine_spark.analysis import sax
from seqmine_spark.cli.early_checks import check_inputs
from seqmine_spark.cli.engine import engine
from seqmine_spark.cli.printing import print_table
from seqmine_spark.cli.progress import Progress
from seqmine_spark.cli.series import SeriesFlags, sax_options
from seqmine_spark.cli.settings import Checked, CohortOptions, GivenPatterns, RunOptions, VerifyOptions
from seqmine_spark.database import SequenceDatabase
from seqmine_spark.errors import InputError, warn
from seqmine_spark.executors.source import ComputedSource, Result, Source, as_tables
from seqmine_spark.io import engines
from seqmine_spark.io.options import InputOptions, OutputOptions
from seqmine_spark.io.publishing import Publication, publishing
from seqmine_spark.io.record import run_record, versions
from seqmine_spark.model.ranking import leading
from seqmine_spark.model.schemas import origin_of
from seqmine_spark.options import EventOptions, Matching, Options, SequenceOptions
from seqmine_spark.options.signatures import Session
from seqmine_spark.stages import log, stage


def run_job(command: str, checked: Checked, action: Callable[["Job"], None]) -> None:
    output = checked[OutputOptions]
    with Progress() as progress, contextlib.ExitStack() as exits:
        spark = exits.enter_context(
            engine(checked[RunOptions], checked.sources, output, lambda: check_inputs(checked))
        )
        job = Job(spark, command, checked, exits)
        job.facts |= {"engine": "spark" if spark else "local", "timings": progress.timings}
        if output.wanted:
            target = engines.target_of(output, checked.sources, spark)
            job.publication = exits.enter_context(publishing(target, overwrite=output.overwrite))
        action(job)


class Job:
    publication: Publication

    def __init__(self, spark: Session, command: str, checked: Checked, exits: contextlib.ExitStack) -> None:
        self.spark, self.command, self.checked, self._exits = spark, command, checked, exits
        self.facts: dict[str, Any] = {}
        """For the record."""

    def given(self, group: type[Options]) -> dict[str, Any]:
        return self.checked[group].given()

    @functools.cached_property
    def database(self) -> SequenceDatabase:
        cohort, database = self.checked[CohortOptions], self._whole
        asked = next((group for group in self.checked.groups if isinstance(group, Matching)), Matching())
        limits = Matching.among(vars(asked) | {"count": None}).given()
        for pattern in cohort.has or ():
            database = database.where(has=pattern, **limits)
        for pattern in cohort.lacks or ():
            database = database.where(lacks=pattern, **limits)
        return database.before(cohort.before, **limits) if cohort.before else database

    @functools.cached_property
    def _whole(self) -> SequenceDatabase:
        """It is given a source, so its answers are results that are still to be computed."""
        checked = self.checked
        with stage("open input"):
            if SequenceOptions in checked:
                rows = self._opened(checked[InputOptions], checked[SequenceOptions].columns)
                return self._exits.enter_context(opening.from_sequences(rows, **self.given(SequenceOptions)))
            events = checked[EventOptions]
            if SeriesFlags in checked:
                rows = self._symbols(events)
                events = dataclasses.replace(
                    events, time_col=events.time_col[:1], time_format=None, separator=None
                )
            else:
                rows = self._opened(checked[InputOptions], events.columns)
            return self._exits.enter_context(opening.from_events(rows, **events.given()))

    def earlier_result(self) -> Source | tuple[str, ...]:
        if GivenPatterns in self.checked and (typed := self.checked[GivenPatterns].typed):
            return typed
        engines.record_of(self.checked.sources[1], self.spark)
        return self._opened(self.checked.sources[1], None)

    def require_sequences(self) -> None:
        """Call it after the question, whose first pass over the data also gives the summary."""
        if not self._whole.summary.sequences:
            raise InputError(
                "No sequence is left to mine. Check that the input has rows, that where keeps some, "
                "and that their id, time and item are not null."
            )
        if not self.database.summary.sequences:
            raise InputError(
                f"None of the {self._whole.summary.sequences:,} sequences is left after "
                f"{' and '.join(self.given(CohortOptions))}. Check those patterns, and the limits on them."
            )
        left_out = self._whole.summary.left_out
        self.facts["summary"] = dataclasses.asdict(self.database.summary) | {"left_out": left_out}

    def result_of(self, table: pa.Table) -> Result:
        return Result(self._executor.spread(table.to_batches()), table.schema)

    def source_of(self, result: Result) -> Source:
        return ComputedSource(result.batches.pipe(as_tables), result.schema, self.facts["time_zone"])

    def publish(self, result: Result) -> None:
        """Evaluate the result into a draft, put that in its place, and show the leading rows."""
        self.require_sequences()
        if threshold := origin_of(result.schema).get("threshold"):
            self.facts["threshold"] = threshold
        with stage("write result"):
            written = engines.write_draft(self.publication, result, self.checked[OutputOptions])
        if VerifyOptions in self.checked and self.checked[VerifyOptions].verify:
            self.facts["verification"] = str(self.database.verify(written))
            log.info("%s", self.facts["verification"])
        with stage("read back"):
            shown = self.checked[RunOptions].show if result.order or result.is_ranked else 0
            rows, top = _counted_and_leading(written, result.order, shown)
        options = {name: value for group in self.checked.groups for name, value in group.given().items()}
        self.facts |= {"rows": rows, "versions": versions(self.spark.version if self.spark else None)}
        self.publication.commit(run_record(self.command, options, self.facts))
        log.info(
            "Wrote %s to %s", "1 row" if rows == 1 else f"{rows:,} rows", self.publication.target.describe()
        )
        if not rows and result.if_empty:
            warn(result.if_empty)
        self.show(top, f"The top {len(top):,} of {rows:,}")

    def show(self, rows: Sequence[Mapping[str, Any]], title: str | None = None) -> None:
        if rows:
            print_table(rows, title)

    def _opened(self, options: InputOptions, columns: Sequence[str] | None) -> Source:
        zone, checkpoint_dir = self.checked[RunOptions].time_zone, self.checked.shape.checkpoint_dir
        source = self._exits.enter_context(
            engines.open_source(options, columns, self.spark, zone, checkpoint_dir)
        )
        self.facts["time_zone"], self._executor = source.time_zone, source.executor
        self._exits.callback(source.executor.close)
        return source

    def _symbols(self, events: EventOptions) -> Source:
        sax.check_names(events)
        cuts = sax_options(self.checked[SeriesFlags])
        points = self._opened(self.checked[InputOptions], [*events.id_col, *events.time_col, cuts.value_col])
        symbols = self.source_of(sax.symbols(points, events, cuts))
        symbols.read_with = {**points.read_with, "value_col": cuts.value_col}
        return symbols


def _counted_and_leading(
    written: Source, order: Sequence[str], count: int
) -> tuple[int, list[dict[str, Any]]]:
    rows = written.count()
    if not (count and rows):
        return rows, []

    def best(tables: Iterable[pa.Table]) -> list[pa.Table]:
        return leading(tables, order, count)

    return rows, best(written.tables(written.schema.names).pipe(best).collect())[0].to_pylist()
