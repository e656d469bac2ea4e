"""The sequence database, and the questions it answers."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any, TypeVar

from pyspark.sql import DataFrame

from seqmine_spark.analysis import matching, rules
from seqmine_spark.analysis.contrast import contrast
from seqmine_spark.analysis.features import INDEX, features
from seqmine_spark.analysis.given import as_frame, pattern_column, select
from seqmine_spark.analysis.predict import predict
from seqmine_spark.analysis.profile import Profile, profile
from seqmine_spark.analysis.rules import ANTECEDENT, CONFIDENCE, CONSEQUENT
from seqmine_spark.analysis.schemas import pattern_frame, remembered_options, with_inherited_limits
from seqmine_spark.analysis.utility import high_utility
from seqmine_spark.analysis.verify import Verification, question_of, require_columns, verify
from seqmine_spark.errors import OptionError
from seqmine_spark.executors.spark.executor import tables_of
from seqmine_spark.ingest.stepping import Stepping
from seqmine_spark.model.results import PATTERN, SUPPORT, warn_of_no_patterns
from seqmine_spark.options import (
    ContrastQuery,
    DatabaseOptions,
    EventOptions,
    Matching,
    Prediction,
    Query,
    RuleQuery,
    Scope,
    SequenceOptions,
    UtilityQuery,
)
from seqmine_spark.plan import job
from seqmine_spark.plan.rows import EventRows
from seqmine_spark.plan.snapshot import Snapshot, Summary
from seqmine_spark.search.filters import filter_items
from seqmine_spark.search.reach import Reach

Patterns = DataFrame | Iterable[Iterable[Any]]
Asked = TypeVar("Asked", bound=Matching)


def from_events(df: DataFrame, **options: Any) -> "SequenceDatabase":
    """Sequences from a log with one row for each event.

    Takes `id_col`, `time_col`, `item_col` and the other fields of `options.EventOptions`.
    """
    checked = EventOptions.of(options)
    return SequenceDatabase(EventRows(df, checked), checked)


def from_sequences(df: DataFrame, **options: Any) -> "SequenceDatabase":
    """Sequences from a column of `array<array<T>>`, or of `array<T>` with one item a step.

    Takes `sequence_col` and the other fields of `options.SequenceOptions`. Time is the position.
    """
    checked = SequenceOptions.of(options)
    return SequenceDatabase(EventRows(df, checked), checked)


class SequenceDatabase:
    """Takes a snapshot of its input at the first question, and answers every question from it."""

    def __init__(self, rows: EventRows, options: DatabaseOptions) -> None:
        Stepping.of(options, rows.log.axis)
        self._rows, self._options = rows, options

    @property
    def summary(self) -> Summary:
        return self._snapshot.summary

    def patterns(self, **options: Any) -> DataFrame:
        """The frequent patterns: `pattern`, `support`, `relative_support` and `length`.

        Takes `min_support`, `min_count` or `top_k`, and the other fields of `options.Query`.
        """
        query = self._checked(Query.of(options))
        return pattern_frame(self._find(query), self._rows.item_type, query, self._snapshot.sequences)

    def profile(self, **options: Any) -> Profile:
        """The shape of the data, and the estimated number of patterns at a ladder of thresholds.

        Takes the limits and filters of `patterns`.
        """
        scope = self._checked(Scope.of(options))
        return profile(self._snapshot, scope)

    def verify(self, result: DataFrame, **options: Any) -> Verification:
        """Raise VerificationError unless the reference agrees with the result.

        That may come from `patterns`, `rules`, `contrast` or `high_utility`. The options are those that it
        remembers, with any of the given ones in their place.
        """
        name = ANTECEDENT if ANTECEDENT in result.columns else PATTERN
        column, field = pattern_column(result, name, self._rows.item_type)
        question, columns = question_of(result.columns, remembered_options(field), options)
        require_columns(self._checked(question), self._options)
        storage = self._snapshot.shards.storage
        return verify(
            self._snapshot,
            tables_of(select(result, column, *columns[1:]), storage),
            question,
            lambda query: tables_of(self.patterns(**query.given()), storage),
        )

    def rules(self, **options: Any) -> DataFrame:
        """One rule for each pattern of two or more itemsets: `antecedent`, `consequent` and their measures.

        Takes `min_confidence` and the options of `patterns` but `kind`.
        """
        query = self._checked(RuleQuery.of(options))
        return rules.rules(self._snapshot, self._find(query), query)

    def contrast(self, **options: Any) -> DataFrame:
        """For each pattern, how the sequences labelled `target` differ from the rest, and how surely.

        Takes `target` and the options of `patterns`. The database needs `label_col`.
        """
        query = self._checked(ContrastQuery.of(options))
        if self._options.label_col is None:
            raise OptionError("contrast needs labels. Give label_col when you build the database.")
        return contrast(self._snapshot, query)

    def high_utility(self, **options: Any) -> DataFrame:
        """The patterns that are worth most: `pattern`, `utility`, `support` and `length`.

        Takes `min_utility` or `top_k`, and the limits and filters of `patterns`. The database needs
        `utility_col`.
        """
        query = self._checked(UtilityQuery.of(options))
        if getattr(self._options, "utility_col", None) is None:
            raise OptionError("high_utility needs utilities. Give utility_col to from_events.")
        return high_utility(self._snapshot, query)

    def support(self, patterns: Patterns, **options: Any) -> DataFrame:
        """The given patterns, in the form of `patterns`, with their supports here, zeros included.

        Like `match`, `features` and `predict`, it takes the time and step limits and `task_memory`, and
        inherits the limits that a result remembers.
        """
        frame, checked = self._given(patterns, options)
        return matching.support(self._snapshot, frame.select(PATTERN), checked)

    def match(self, patterns: Patterns, **options: Any) -> DataFrame:
        """One row for each sequence and pattern that it holds: the id columns, `pattern` and `times`."""
        frame, checked = self._given(patterns, options)
        return matching.match(self._snapshot, frame.select(PATTERN), checked)

    def features(self, patterns: Patterns, **options: Any) -> DataFrame:
        """For every sequence, the id columns and `features`: a sparse vector of the patterns it holds."""
        frame, checked = self._given(patterns, options)
        return features(self._snapshot, frame, checked)

    def predict(self, rules: DataFrame, **options: Any) -> DataFrame:
        """For each sequence, the `top_n` consequents that are still to come, each with its best rule."""
        antecedent, field = pattern_column(rules, ANTECEDENT, self._rows.item_type)
        consequent, _ = pattern_column(rules, CONSEQUENT, self._rows.item_type, is_itemset=True)
        checked = self._checked(Prediction.of(with_inherited_limits(field, options)))
        return predict(self._snapshot, select(rules, antecedent, consequent, CONFIDENCE, SUPPORT), checked)

    def _find(self, query: Query) -> job.Found:
        found = job.find(self._snapshot, query)
        if found.is_empty:
            warn_of_no_patterns(found.threshold, self._snapshot.sequences)
        return found

    def _given(self, patterns: Patterns, options: dict[str, Any]) -> tuple[DataFrame, Matching]:
        frame = as_frame(patterns, self._rows.spark, self._rows.item_type)
        column, field = pattern_column(frame, PATTERN, self._rows.item_type)
        checked = self._checked(Matching.of(with_inherited_limits(field, options)))
        return select(frame, column, *{INDEX} & set(frame.columns)), checked

    @cached_property
    def _snapshot(self) -> Snapshot:
        return Snapshot(self._rows, self._options)

    def _checked(self, scope: Asked) -> Asked:
        """Refuse, before any data is read, options that do not suit the types of the columns."""
        Reach.of(scope, self._rows.scale)
        if isinstance(scope, Scope):
            filter_items(scope, self._rows.arrow_item_type)
        return scope
