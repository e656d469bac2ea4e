"""Options that only commands have."""

import json
import os
from dataclasses import dataclass
from typing import Any, TypeVar, cast

from seqmine_spark.cli.series import SeriesFlags, sax_options
from seqmine_spark.errors import OptionError
from seqmine_spark.io.options import InputOptions, SessionOptions
from seqmine_spark.options import DatabaseOptions, EventOptions, Options, SequenceOptions, option, values
from seqmine_spark.options.sax import named_columns

Group = TypeVar("Group", bound=Options)


@dataclass(frozen=True)
class Checked:
    """All options of one run, found by their class."""

    groups: list[Options]

    def __contains__(self, kind: type[Options]) -> bool:
        return kind in map(type, self.groups)

    def __getitem__(self, kind: type[Group]) -> Group:
        return cast(Group, {type(group): group for group in self.groups}[kind])

    @property
    def sources(self) -> list[InputOptions]:
        """The input, and then the earlier result if there is one."""
        return [
            self[InputOptions],
            *(group.source for group in self.groups if isinstance(group, EarlierResult) and not group.typed),
        ]

    @property
    def shape(self) -> DatabaseOptions:
        """How the input's rows become sequences."""
        return self[SequenceOptions] if SequenceOptions in self else self[EventOptions]

    @property
    def named_columns(self) -> dict[str, tuple[str, ...]]:
        """The input's columns, by the option that names them."""
        if SeriesFlags in self:
            return named_columns(self[EventOptions], sax_options(self[SeriesFlags]))
        return self.shape.named_columns


def _rows(value: Any) -> int:
    if not str(value).isdecimal():
        raise ValueError("a whole number of at least 0")
    return int(value)


@dataclass(frozen=True, kw_only=True)
class RunOptions(SessionOptions):
    show: int = option(_rows, "How many leading rows of the result to print.", default=15)


@dataclass(frozen=True, kw_only=True)
class VerifyOptions(Options):
    verify: bool = option(
        values.switch, "Check the result with the reference miner before it is published.", default=False
    )


@dataclass(frozen=True, kw_only=True)
class PageOptions(Options):
    output: str = option(values.path, "HTML file to write.", default="report.html")
    title: str | None = option(values.text, "Heading of the page.")
    overwrite: bool = option(values.switch, "Also replace a file that is not a report.", default=False)


class EarlierResult(Options):
    """A result to apply to the input, named by two options: a path and a table."""

    def check(self) -> None:
        if len(self.given()) != 1:
            raise OptionError(f"Give one of {' and '.join(self.names())}.")

    @property
    def typed(self) -> tuple[str, ...]:
        """Patterns that are typed in place of the path."""
        return ()

    @property
    def source(self) -> InputOptions:
        path, table = (self.given().get(name) for name in self.names())
        return InputOptions(input=path, input_table=table)


def _path_or_pattern(value: Any) -> str:
    return json.dumps(value, default=str) if isinstance(value, list) else values.text(value)


@dataclass(frozen=True, kw_only=True)
class GivenPatterns(EarlierResult):
    patterns: tuple[str, ...] | None = option(
        _path_or_pattern,
        "A result, a Parquet or JSON file with a pattern column, or a pattern such as 'cart -> purchase'.",
        many=True,
    )
    patterns_table: str | None = option(values.text, "Catalog table with a pattern column.")

    def check(self) -> None:
        super().check()
        if len(self.patterns or ()) > 1 and not self.typed:
            raise OptionError('patterns takes one path, or typed patterns. Write a lone item as ["cart"].')

    def given(self) -> dict[str, Any]:
        """A path stands in the record as text."""
        is_path = self.patterns and len(self.patterns) == 1 and not self.typed
        return super().given() | ({"patterns": self.patterns[0]} if self.patterns and is_path else {})

    @property
    def typed(self) -> tuple[str, ...]:
        texts = self.patterns or ()
        are_typed = any(values.is_typed_pattern(text) and not os.path.lexists(text) for text in texts)
        return texts if are_typed else ()


def _pattern(value: Any) -> str:
    """A config file may hold a lone item that is a number."""
    return str(value) if isinstance(value, int | float) else _path_or_pattern(value)


@dataclass(frozen=True, kw_only=True)
class CohortOptions(Options):
    """They apply in this order, under the command's limits."""

    has: tuple[str, ...] | None = option(
        _pattern,
        "Keep the sequences that hold this item, or a pattern such as 'cart -> purchase'.",
        many=True,
    )
    lacks: tuple[str, ...] | None = option(
        _pattern, "Keep the sequences that do not hold this item or pattern.", many=True
    )
    before: str | None = option(
        _pattern, "Cut each sequence before this item or pattern, and label it true if it has one."
    )


@dataclass(frozen=True, kw_only=True)
class GivenRules(EarlierResult):
    rules: str | None = option(values.path, "The result of seqmine rules.")
    rules_table: str | None = option(values.text, "Catalog table with the result of seqmine rules.")
