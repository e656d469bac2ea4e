"""Options that only commands have."""

from dataclasses import dataclass
from typing import Any, TypeVar, cast

from seqmine_spark.errors import OptionError
from seqmine_spark.io.options import InputOptions, SessionOptions
from seqmine_spark.options import Options, option, values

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
            *(group.source for group in self.groups if isinstance(group, EarlierResult)),
        ]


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


class EarlierResult(Options):
    """A result to apply to the input, named by two options: a path and a table."""

    def check(self) -> None:
        if len(self.given()) != 1:
            raise OptionError(f"Give one of {' and '.join(self.names())}.")

    @property
    def source(self) -> InputOptions:
        path, table = (getattr(self, name) for name in self.names())
        return InputOptions(input=path, input_table=table)


@dataclass(frozen=True, kw_only=True)
class GivenPatterns(EarlierResult):
    patterns: str | None = option(values.text, "A result, or a Parquet or JSON file with a pattern column.")
    patterns_table: str | None = option(values.text, "Catalog table with a pattern column.")


@dataclass(frozen=True, kw_only=True)
class GivenRules(EarlierResult):
    rules: str | None = option(values.text, "The result of seqmine rules.")
    rules_table: str | None = option(values.text, "Catalog table with the result of seqmine rules.")
