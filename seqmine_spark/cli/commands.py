"""The commands. Each names its options and says what to ask of the database."""

from __future__ import annotations

from typing import TYPE_CHECKING

from seqmine_spark.cli.command import mining
from seqmine_spark.cli.report import REPORT
from seqmine_spark.cli.settings import GivenPatterns, GivenRules, PageOptions, RunOptions, VerifyOptions
from seqmine_spark.io.options import OutputOptions
from seqmine_spark.options import (
    ContrastQuery,
    FunnelOptions,
    HighlightQuery,
    Holding,
    Matching,
    PeriodicQuery,
    Prediction,
    Query,
    RuleQuery,
    Scope,
    Shuffling,
    UtilityQuery,
)
from seqmine_spark.stages import log

if TYPE_CHECKING:
    from seqmine_spark.cli.run import Job

_MORE_THAN_ANYONE_READS = 100


def _overview(job: Job) -> None:
    """Write one page that shows what is in a log. It needs only the columns."""
    from seqmine_spark.reporting import published  # only pages need the templates

    def drawn() -> str:
        job.require_sequences()
        return job.database.overview(title=page.title).html

    page = job.checked[PageOptions]
    published(drawn, page.output, page.overwrite)
    log.info("Wrote %s", page.output)


def _highlights(job: Job) -> None:
    """Find the few patterns that describe the data best, with no threshold."""
    job.publish(job.database.highlights(**job.given(HighlightQuery)))


def _patterns(job: Job) -> None:
    """Mine the frequent sequential patterns."""
    job.publish(job.database.patterns(**job.given(Query)))
    if job.checked[RunOptions].show and job.facts["rows"] > _MORE_THAN_ANYONE_READS:
        log.info("For the few patterns that say the most, with no threshold, try seqmine highlights.")


def _rules(job: Job) -> None:
    """Mine rules: what follows what, and how reliably."""
    job.publish(job.database.rules(**job.given(RuleQuery)))


def _support(job: Job) -> None:
    """Count the sequences that hold each of the given patterns."""
    patterns = job.earlier_result()
    job.publish(job.database.support(patterns, **job.given(Matching)))


def _match(job: Job) -> None:
    """List the sequences that hold each of the given patterns, with the times."""
    patterns = job.earlier_result()
    job.publish(job.database.match(patterns, **job.given(Matching)))


def _funnel(job: Job) -> None:
    """Count who gets to each step of the given patterns, and how long that takes."""
    patterns = job.earlier_result()
    job.publish(job.database.funnel(patterns, **job.given(FunnelOptions)))


def _sequences(job: Job) -> None:
    """List the sequences, each with its start, end, path and label."""
    job.publish(job.database.sequences())


def _features(job: Job) -> None:
    """Give each sequence a sparse vector of the given patterns that it holds."""
    patterns = job.earlier_result()
    job.publish(job.database.features(patterns, **job.given(Holding)))


def _predict(job: Job) -> None:
    """Say what each sequence is likely to do next, by the given rules."""
    rules = job.earlier_result()
    job.publish(job.database.predict(rules, **job.given(Prediction)))


def _surprise(job: Job) -> None:
    """Compare the support of patterns or rules with what it would be if order meant nothing."""
    result = job.earlier_result()
    if job.checked[GivenPatterns].typed:
        counted = job.database.support(result, **Matching.among(job.given(Shuffling)).given())
        result = job.source_of(counted)
    job.publish(job.database.surprise(result, **job.given(Shuffling)))


def _contrast(job: Job) -> None:
    """Find the patterns that set the sequences of one label apart."""
    job.publish(job.database.contrast(**job.given(ContrastQuery)))


def _high_utility(job: Job) -> None:
    """Mine the patterns that are worth most."""
    job.publish(job.database.high_utility(**job.given(UtilityQuery)))


def _periodic(job: Job) -> None:
    """Find the patterns that recur at a steady period."""
    job.publish(job.database.periodic(**job.given(PeriodicQuery)))


def _profile(job: Job) -> None:
    """Describe the data, and estimate how many patterns each threshold gives."""
    profile = job.database.profile(**job.given(Scope))
    job.require_sequences()
    ladder = profile.as_table()
    job.facts["statistics"] = profile.statistics
    if job.checked[OutputOptions].wanted:
        job.publish(job.result_of(ladder))
    job.show([{"statistic": name, "value": value} for name, value in profile.statistics.items()])
    job.show(ladder.to_pylist(), "Estimated number of patterns")


# The config of a patterns job can be profiled as it is, and its result is left alone.
_NOT_FOR_PROFILE = {*Query.names(), *VerifyOptions.names(), *OutputOptions.names()} - {*Scope.names()}

COMMANDS = (
    mining("overview", _overview, PageOptions, needs_output=False),
    mining("highlights", _highlights, HighlightQuery),
    mining("patterns", _patterns, Query, VerifyOptions, writes_spmf=True),
    mining("rules", _rules, RuleQuery, VerifyOptions),
    mining("support", _support, GivenPatterns, Matching, writes_spmf=True),
    mining("match", _match, GivenPatterns, Matching),
    mining("funnel", _funnel, GivenPatterns, FunnelOptions),
    mining("sequences", _sequences, Holding),
    mining("features", _features, GivenPatterns, Holding),
    mining("predict", _predict, GivenRules, Prediction),
    mining("surprise", _surprise, GivenPatterns, Shuffling),
    mining("contrast", _contrast, ContrastQuery, VerifyOptions, needs="label_col"),
    mining("high-utility", _high_utility, UtilityQuery, VerifyOptions, needs="utility_col"),
    mining("periodic", _periodic, PeriodicQuery),
    mining("profile", _profile, Scope, needs_output=False, skipped_keys=_NOT_FOR_PROFILE),
    REPORT,
)
