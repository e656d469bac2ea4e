"""The command that draws an earlier result."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import seqmine_spark as sm
from seqmine_spark.cli.command import Command
from seqmine_spark.cli.options import SessionOptions
from seqmine_spark.io.options import InputOptions
from seqmine_spark.options import Options, option, values
from seqmine_spark.stages import log, stage


@dataclass(frozen=True, kw_only=True)
class ReportOptions(Options):
    output: str = option(values.text, "HTML file to write.", default="report.html")
    title: str | None = option(values.text, "Heading of the page.")
    overwrite: bool = option(values.switch, "Also replace a file that is not a report.", default=False)


def _run(given: Mapping[str, Any]) -> None:
    source, page, session = InputOptions.among(given), ReportOptions.among(given), SessionOptions.among(given)
    # PySpark loads only once the options are right.
    from seqmine_spark.cli.progress import Progress
    from seqmine_spark.cli.session import spark_session
    from seqmine_spark.executors.spark.failures import own_errors
    from seqmine_spark.io.results import read_result

    with Progress(), spark_session(session, uses_tables=bool(source.input_table)) as spark:
        with stage("report"), own_errors():
            result, record = read_result(spark, source)
            sm.report(result, page.output, record=record, title=page.title, overwrite=page.overwrite)
        log.info("Wrote %s", page.output)


REPORT = Command(
    "report",
    "Draw the result of another command as one HTML page.",
    {"Result": [InputOptions], "Report": [ReportOptions], "Run": [SessionOptions]},
    _run,
)
