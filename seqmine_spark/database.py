"""The sequence database, and the questions it answers."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, Self

import pyarrow as pa

from seqmine_spark.analysis import (
    cohorts,
    contrast,
    features,
    funnel,
    highlights,
    matching,
    overview,
    patterns,
    periodic,
    predict,
    profile,
    rules,
    surprise,
    utility,
)
from seqmine_spark.analysis.lost_limits import require_no_lost_limits
from seqmine_spark.contents import Asked, Contents
from seqmine_spark.errors import InputError
from seqmine_spark.io.frames import given_source, source_of
from seqmine_spark.model.schemas import origin_of
from seqmine_spark.options import (
    ContrastQuery,
    FunnelOptions,
    HighlightQuery,
    Holding,
    Limits,
    Matching,
    PeriodicQuery,
    Prediction,
    Query,
    RuleQuery,
    Scope,
    Shuffling,
    UtilityQuery,
)
from seqmine_spark.options.signatures import INHERITED, Frame, Inherited, Items, Number, Size, Span, takes
from seqmine_spark.plan.snapshot import Snapshot, Summary

if TYPE_CHECKING:
    from seqmine_spark.analysis.verify import Verification
    from seqmine_spark.executors.source import Result, Source
    from seqmine_spark.reporting import Report

Patterns = Frame | Iterable[Iterable[Any]]


class SequenceDatabase:
    """Takes a snapshot of its input at the first question, and answers every question from it.

    `from_events` and `from_sequences` make one. Results are frames of the kind that they were given.
    """

    def __init__(self, contents: Contents, present: Callable[[Result], Frame]) -> None:
        self._contents, self._present = contents, present

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _repr_html_(self) -> str | None:
        """Showing a database starts no job on Spark."""
        from seqmine_spark.reporting.overview_page import database_card  # only pages need the templates

        if self._contents.is_closed:
            return None
        return database_card(None if self._contents.needs_a_job else self.summary, self._contents.made_with)

    def close(self) -> None:
        """Free the snapshot, and delete what it put under `checkpoint_dir`. Write a lazy result before.

        The databases made from this one close with it. The one that it was made from stays open.
        """
        self._contents.close()

    @property
    def summary(self) -> Summary:
        """The numbers of sequences, events and distinct items, and of the events left out."""
        return self._snapshot.summary

    @takes(Holding)
    def where(
        self,
        has: Any = None,
        lacks: Any = None,
        *,
        min_gap: Span | None = None,
        max_gap: Span | None = None,
        max_span: Span | None = None,
        max_step: int | None = None,
        not_between: Items = None,
        count: str = "sequences",
        task_memory: Size = "512m",
    ) -> Self:
        """A database of the sequences that hold the pattern `has`, and do not hold `lacks`.

        A pattern is a lone item, text such as `"cart -> buy"`, or a list of steps.
        """
        options = self._contents.checked(Holding, locals())
        cohort = self._contents
        for name, pattern in (("has", has), ("lacks", lacks)):
            if pattern is not None:
                given = cohorts.one_pattern(name, pattern, cohort.log.layout.item_type)
                choose = partial(cohorts.where, pattern=given, options=options, holds=name == "has")
                all_such = [*cohort.made_with.get(name, ()), str(pattern)]
                cohort = cohort.cohort(choose, cohort.label_type, **{name: all_such})
        if cohort is self._contents:
            cohort = cohort.cohort(lambda whole: whole, cohort.label_type)
        return type(self)(cohort, self._present)

    @takes(Holding)
    def before(
        self,
        pattern: Any,
        *,
        min_gap: Span | None = None,
        max_gap: Span | None = None,
        max_span: Span | None = None,
        max_step: int | None = None,
        not_between: Items = None,
        count: str = "sequences",
        task_memory: Size = "512m",
    ) -> Self:
        """A database in which each sequence stops before the last step of its match, and is labelled True.

        One without a match stays whole, and is labelled False. One that is left empty is dropped.
        """
        options = self._contents.checked(Holding, locals())
        given = cohorts.one_pattern("before", pattern, self._contents.log.layout.item_type)
        cut = partial(cohorts.before, pattern=given, options=options)
        cohort = self._contents.cohort(cut, pa.bool_(), before=str(pattern), label_col=None)
        return type(self)(cohort, self._present)

    def labelled(self, frame: Frame) -> Self:
        """A database with the labels from a frame of the id columns and `label`. Any other id has none."""
        if (labels := source_of(frame)) is None:
            raise InputError(
                f"Cannot take labels from a {type(frame).__name__}. Give a frame of ids and label."
            )
        label = cohorts.label_fields(labels, self._contents.log.id_fields)[-1]
        cohort = self._contents.cohort(partial(cohorts.labelled, labels=labels), label.type, label_col=None)
        return type(self)(cohort, self._present)

    def sequences(self) -> Frame:
        """A row for each sequence: the id columns, `start`, `end`, `steps`, `path` and any `label`."""
        return self._present(cohorts.sequences(self._snapshot, self._contents.label_type))

    def overview(
        self, path: str | os.PathLike[str] | None = None, *, title: str | None = None, overwrite: bool = False
    ) -> Report:
        """A first look at the data as one page, which a notebook shows. `path` is treated as by `report`."""
        from seqmine_spark.reporting import published
        from seqmine_spark.reporting.overview_page import overview_page

        def page() -> str:
            found = overview.overview(self._snapshot, self._contents.label_type is not None)
            return overview_page(found, self._contents.left_out, self._contents.made_with, title)

        return published(page, path, overwrite)

    @takes(HighlightQuery)
    def highlights(
        self,
        top_k: int = 20,
        *,
        min_gap: Span | None = None,
        max_gap: Span | None = None,
        max_span: Span | None = None,
        max_step: int | None = None,
        not_between: Items = None,
        count: str = "sequences",
        min_length: int = 1,
        max_length: int | None = None,
        max_itemset_size: int | None = None,
        starts_with: Items = None,
        ends_with: Items = None,
        must_contain: Items = None,
        exclude: Items = None,
        no_repeats: bool = False,
        max_patterns: int = 100_000_000,
        task_memory: Size = "512m",
    ) -> Frame:
        """The few patterns that describe the data best: the columns of `patterns`, `rank` and `gain`.

        It needs no threshold. Each row adds to those before it, and noise gives none.
        """
        query = self._contents.checked(HighlightQuery, locals())
        return self._present(highlights.highlights(self._snapshot, query))

    @takes(Query)
    def patterns(
        self,
        *,
        min_support: Number | None = None,
        min_count: int | None = None,
        top_k: int | None = None,
        kind: str = "all",
        algorithm: str = "auto",
        min_gap: Span | None = None,
        max_gap: Span | None = None,
        max_span: Span | None = None,
        max_step: int | None = None,
        not_between: Items = None,
        count: str = "sequences",
        min_length: int = 1,
        max_length: int | None = None,
        max_itemset_size: int | None = None,
        starts_with: Items = None,
        ends_with: Items = None,
        must_contain: Items = None,
        exclude: Items = None,
        no_repeats: bool = False,
        max_patterns: int = 100_000_000,
        task_memory: Size = "512m",
    ) -> Frame:
        """The frequent patterns: `pattern`, `support`, `relative_support` and `length`.

        Give `min_support`, `min_count` or `top_k`.
        """
        query = self._contents.checked(Query, locals())
        return self._present(patterns.patterns(self._snapshot, query))

    @takes(RuleQuery)
    def rules(
        self,
        *,
        min_support: Number | None = None,
        min_count: int | None = None,
        top_k: int | None = None,
        min_confidence: Number = 0,
        kind: str = "all",
        algorithm: str = "auto",
        min_gap: Span | None = None,
        max_gap: Span | None = None,
        max_span: Span | None = None,
        max_step: int | None = None,
        not_between: Items = None,
        count: str = "sequences",
        min_length: int = 1,
        max_length: int | None = None,
        max_itemset_size: int | None = None,
        starts_with: Items = None,
        ends_with: Items = None,
        must_contain: Items = None,
        exclude: Items = None,
        no_repeats: bool = False,
        max_patterns: int = 100_000_000,
        task_memory: Size = "512m",
    ) -> Frame:
        """A rule for each pattern of two or more itemsets: `antecedent`, `consequent` and measures."""
        query = self._contents.checked(RuleQuery, locals())
        return self._present(rules.rules(self._snapshot, query))

    @takes(ContrastQuery)
    def contrast(
        self,
        *,
        target: Any = None,
        min_support: Number | None = None,
        min_count: int | None = None,
        top_k: int | None = None,
        kind: str = "all",
        algorithm: str = "auto",
        min_gap: Span | None = None,
        max_gap: Span | None = None,
        max_span: Span | None = None,
        max_step: int | None = None,
        not_between: Items = None,
        count: str = "sequences",
        min_length: int = 1,
        max_length: int | None = None,
        max_itemset_size: int | None = None,
        starts_with: Items = None,
        ends_with: Items = None,
        must_contain: Items = None,
        exclude: Items = None,
        no_repeats: bool = False,
        max_patterns: int = 100_000_000,
        task_memory: Size = "512m",
    ) -> Frame:
        """For each pattern, how the sequences labelled `target` differ from the rest, and how surely.

        With `top_k`, only a few significant ones that each add to those before. It needs labels.
        """
        query = self._contents.checked(ContrastQuery, locals())
        self._contents.require_labels("contrast")
        return self._present(contrast.contrast(self._snapshot, query))

    @takes(UtilityQuery)
    def high_utility(
        self,
        *,
        min_utility: Number | None = None,
        top_k: int | None = None,
        min_gap: Span | None = None,
        max_gap: Span | None = None,
        max_span: Span | None = None,
        max_step: int | None = None,
        not_between: Items = None,
        count: str = "sequences",
        min_length: int = 1,
        max_length: int | None = None,
        max_itemset_size: int | None = None,
        starts_with: Items = None,
        ends_with: Items = None,
        must_contain: Items = None,
        exclude: Items = None,
        no_repeats: bool = False,
        max_patterns: int = 100_000_000,
        task_memory: Size = "512m",
    ) -> Frame:
        """The patterns that are worth most: `pattern`, `utility`, `support` and `length`.

        Give `min_utility` or `top_k`. The database needs `utility_col`.
        """
        query = self._contents.checked(UtilityQuery, locals())
        self._contents.require_utilities("high_utility")
        return self._present(utility.high_utility(self._snapshot, query))

    @takes(PeriodicQuery)
    def periodic(
        self,
        *,
        min_support: Number | None = None,
        min_count: int | None = None,
        min_repeats: int = 6,
        tolerance: Number = 0.25,
        min_regularity: Number = 0.75,
        min_gap: Span | None = None,
        max_gap: Span | None = None,
        max_span: Span | None = None,
        max_step: int | None = None,
        not_between: Items = None,
        count: str = "sequences",
        min_length: int = 1,
        max_length: int | None = None,
        max_itemset_size: int | None = None,
        starts_with: Items = None,
        ends_with: Items = None,
        must_contain: Items = None,
        exclude: Items = None,
        no_repeats: bool = False,
        max_patterns: int = 100_000_000,
        task_memory: Size = "512m",
    ) -> Frame:
        """The patterns that recur at a steady period: `pattern`, `support`, `repeaters`, `period`, `length`.

        Give `min_support` or `min_count`.
        """
        query = self._contents.checked(PeriodicQuery, locals())
        return self._present(periodic.periodic(self._snapshot, query))

    @takes(Scope)
    def profile(
        self,
        *,
        min_gap: Span | None = None,
        max_gap: Span | None = None,
        max_span: Span | None = None,
        max_step: int | None = None,
        not_between: Items = None,
        count: str = "sequences",
        min_length: int = 1,
        max_length: int | None = None,
        max_itemset_size: int | None = None,
        starts_with: Items = None,
        ends_with: Items = None,
        must_contain: Items = None,
        exclude: Items = None,
        no_repeats: bool = False,
        max_patterns: int = 100_000_000,
        task_memory: Size = "512m",
    ) -> profile.Profile:
        """The shape of the data, and the estimated number of patterns at a ladder of thresholds."""
        scope = self._contents.checked(Scope, locals())
        return profile.profile(self._snapshot, scope)

    @takes(Matching)
    def support(
        self,
        patterns: Patterns,
        *,
        min_gap: Span | Inherited | None = INHERITED,
        max_gap: Span | Inherited | None = INHERITED,
        max_span: Span | Inherited | None = INHERITED,
        max_step: int | Inherited | None = INHERITED,
        not_between: Items = INHERITED,
        count: str | Inherited | None = INHERITED,
        task_memory: Size = "512m",
    ) -> Frame:
        """The given patterns, in the form of `patterns`, with their supports here, zeros included.

        `patterns` is a result, whose limits carry over, or a list such as `["cart -> buy", "(a, b)"]`
        or `[["cart", "buy"], [["a", "b"]]]`.
        """
        given, options = self._given(Matching, patterns, locals())
        return self._present(matching.support(self._snapshot, given, options))

    @takes(Matching)
    def match(
        self,
        patterns: Patterns,
        *,
        min_gap: Span | Inherited | None = INHERITED,
        max_gap: Span | Inherited | None = INHERITED,
        max_span: Span | Inherited | None = INHERITED,
        max_step: int | Inherited | None = INHERITED,
        not_between: Items = INHERITED,
        count: str | Inherited | None = INHERITED,
        task_memory: Size = "512m",
    ) -> Frame:
        """A row for each sequence and given pattern that it holds: the id columns, `pattern` and `times`."""
        given, options = self._given(Matching, patterns, locals())
        return self._present(matching.match(self._snapshot, given, options))

    @takes(FunnelOptions)
    def funnel(
        self,
        patterns: Patterns,
        by_label: bool = False,
        *,
        min_gap: Span | Inherited | None = INHERITED,
        max_gap: Span | Inherited | None = INHERITED,
        max_span: Span | Inherited | None = INHERITED,
        max_step: int | Inherited | None = INHERITED,
        not_between: Items = INHERITED,
        count: str | Inherited | None = INHERITED,
        task_memory: Size = "512m",
    ) -> Frame:
        """For each given `pattern` and `step`: `itemset`, `support`, `conversion`, `median_wait`, `p90_wait`.

        A wait is the time since the step before: in seconds on clock time, or else in the column's unit.
        """
        given, options = self._given(FunnelOptions, patterns, locals())
        if options.by_label:
            self._contents.require_labels("by_label")
        return self._present(funnel.funnel(self._snapshot, given, options, self._contents.label_type))

    @takes(Holding)
    def features(
        self,
        patterns: Patterns,
        *,
        min_gap: Span | Inherited | None = INHERITED,
        max_gap: Span | Inherited | None = INHERITED,
        max_span: Span | Inherited | None = INHERITED,
        max_step: int | Inherited | None = INHERITED,
        not_between: Items = INHERITED,
        count: str | Inherited | None = INHERITED,
        task_memory: Size = "512m",
    ) -> Frame:
        """For every sequence, the id columns and `features`: which of the given patterns it holds.

        That is a sparse vector on Spark, and in this process the list of the positions that are 1.
        """
        given, options = self._given(Holding, patterns, locals())
        return self._present(features.features(self._snapshot, given, options))

    @takes(Shuffling)
    def surprise(
        self,
        result: Frame,
        shuffles: int = 20,
        *,
        min_gap: Span | Inherited | None = INHERITED,
        max_gap: Span | Inherited | None = INHERITED,
        max_span: Span | Inherited | None = INHERITED,
        max_step: int | Inherited | None = INHERITED,
        not_between: Items = INHERITED,
        count: str | Inherited | None = INHERITED,
        task_memory: Size = "512m",
    ) -> Frame:
        """A result of patterns or rules, with the `expected` support in random order, and `z_score`."""
        given, options = self._given(Shuffling, result, locals())
        return self._present(surprise.surprise(self._snapshot, given, options))

    @takes(Prediction)
    def predict(
        self,
        rules: Frame,
        *,
        top_n: int = 3,
        min_gap: Span | Inherited | None = INHERITED,
        max_gap: Span | Inherited | None = INHERITED,
        max_span: Span | Inherited | None = INHERITED,
        max_step: int | Inherited | None = INHERITED,
        not_between: Items = INHERITED,
        count: str | Inherited | None = INHERITED,
        task_memory: Size = "512m",
    ) -> Frame:
        """For each sequence, the consequents of a result of `rules` that are still to come."""
        given, options = self._given(Prediction, rules, locals())
        return self._present(predict.predict(self._snapshot, given, options))

    @takes(RuleQuery, ContrastQuery, UtilityQuery, Query)
    def verify(
        self,
        result: Frame,
        *,
        min_support: Number | Inherited | None = INHERITED,
        min_count: int | Inherited | None = INHERITED,
        top_k: int | Inherited | None = INHERITED,
        kind: str | Inherited = INHERITED,
        algorithm: str | Inherited = INHERITED,
        min_gap: Span | Inherited | None = INHERITED,
        max_gap: Span | Inherited | None = INHERITED,
        max_span: Span | Inherited | None = INHERITED,
        max_step: int | Inherited | None = INHERITED,
        not_between: Items = INHERITED,
        count: str | Inherited | None = INHERITED,
        min_length: int | Inherited = INHERITED,
        max_length: int | Inherited | None = INHERITED,
        max_itemset_size: int | Inherited | None = INHERITED,
        starts_with: Items = INHERITED,
        ends_with: Items = INHERITED,
        must_contain: Items = INHERITED,
        exclude: Items = INHERITED,
        no_repeats: bool | Inherited = INHERITED,
        max_patterns: int | Inherited = INHERITED,
        task_memory: Size | Inherited = INHERITED,
        min_confidence: Number | Inherited = INHERITED,
        target: Any = INHERITED,
        min_utility: Number | Inherited | None = INHERITED,
    ) -> Verification:
        """Raise VerificationError unless the reference miner agrees with a result.

        It may be one of `patterns`, `rules`, `contrast` or `high_utility`. The query is the one that the
        result remembers, with any of the given options in its place.
        """
        typed = {name: value for name, value in locals().items() if name not in ("self", "result")}
        from seqmine_spark.analysis import verify  # only this needs the reference

        source = given_source(result)
        question = verify.question_of(source.schema, _chosen(typed))
        self._contents.checked(type(question), vars(question))
        if isinstance(question, ContrastQuery):
            self._contents.require_labels("Verifying this result")
        if isinstance(question, UtilityQuery):
            self._contents.require_utilities("Verifying this result")
        return verify.verify(self._snapshot, source, question)

    @property
    def _snapshot(self) -> Snapshot:
        return self._contents.snapshot

    def _given(self, group: type[Asked], given: Patterns, typed: Mapping[str, Any]) -> tuple[Source, Asked]:
        """The patterns, and the options with the limits that those remember."""
        source, chosen = given_source(given, self._contents.log.layout.item_type), _chosen(typed)
        origin = origin_of(source.schema)
        options = self._contents.checked(group, Limits.among(origin.get("options", {})).given() | chosen)
        if not (origin or chosen.keys() & Limits.names()):
            require_no_lost_limits(self._snapshot, source)
        return source, options


def _chosen(typed: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in typed.items() if value is not INHERITED}
