"""The commands. Each names its options and says what to ask of the database."""

from __future__ import annotations

import dataclasses
from typing import TYPE_CHECKING

from seqmine_spark.cli.command import mining
from seqmine_spark.cli.options import VerifyOptions
from seqmine_spark.cli.report import REPORT
from seqmine_spark.io.options import OutputOptions
from seqmine_spark.options import Query, Scope

if TYPE_CHECKING:
    from seqmine_spark.cli.job import Job


def _patterns(job: Job) -> None:
    """Mine the frequent sequential patterns."""
    query = job.checked[Query]
    job.facts["threshold"] = threshold = query.threshold(job.database.summary.sequences)
    written = job.write(job.database.patterns(**query.given()))
    if job.checked[VerifyOptions].verify:
        job.note("verification", str(job.database.verify(written, **query.given())))
    job.publish(
        written,
        leading=["support", "length"],
        if_empty=f"No pattern is in {threshold:,} sequences. Lower the threshold or loosen the limits; "
        "seqmine profile shows what each threshold gives.",
    )


def _profile(job: Job) -> None:
    """Describe the data, and estimate how many patterns each threshold gives."""
    profile = job.database.profile(**job.checked[Scope].given())
    ladder = [dataclasses.asdict(rung) for rung in profile.ladder]
    job.facts["statistics"] = profile.statistics
    if job.checked[OutputOptions].wanted:
        rows = [(float(rung.min_support), rung.min_count, float(rung.patterns)) for rung in profile.ladder]
        frame = job.spark.createDataFrame(rows, "min_support double, min_count long, patterns double")
        job.publish(job.write(frame.coalesce(1)))
    job.show([{"statistic": name, "value": value} for name, value in profile.statistics.items()])
    job.show(ladder, "Estimated number of patterns")


# The config of a patterns job can be profiled as it is, and its result is left alone.
_NOT_FOR_PROFILE = {*Query.names(), *VerifyOptions.names(), *OutputOptions.names()} - {*Scope.names()}

COMMANDS = (
    mining("patterns", _patterns, Query, VerifyOptions, writes_spmf=True),
    mining("profile", _profile, Scope, needs_output=False, skipped_keys=_NOT_FOR_PROFILE),
    REPORT,
)
