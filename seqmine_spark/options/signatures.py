"""What ties a public function to the options that it takes."""

import dataclasses
import enum
import functools
import inspect
import os
import textwrap
from collections.abc import Callable, Iterable, Mapping
from datetime import timedelta
from decimal import Decimal
from typing import TYPE_CHECKING, Any, Final, Literal, ParamSpec, TypeAlias, TypeVar

from seqmine_spark.options.base import Options, refuse_unknown

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")


class Inherited(enum.Enum):
    """The default of an option that a result remembers. `None` lifts it instead."""

    INHERITED = enum.auto()

    def __repr__(self) -> str:
        return "INHERITED"


INHERITED: Final = Inherited.INHERITED

Frame: TypeAlias = Any
"""A Spark or pandas DataFrame, or a pyarrow Table: the kind that was given."""
Session: TypeAlias = "SparkSession | None"
Names: TypeAlias = str | Iterable[str]
Items: TypeAlias = Any
Number: TypeAlias = float | Decimal
Span: TypeAlias = str | timedelta | float | Decimal
Size: TypeAlias = str | int
PathLike: TypeAlias = str | os.PathLike[str]
Settings: TypeAlias = Mapping[str, str] | Names
TimeUnit: TypeAlias = Literal["s", "ms", "us", "ns"]


def takes(*groups: type[Options]) -> Callable[[Callable[Arguments, Returned]], Callable[Arguments, Returned]]:
    """Explain each keyword in the docstring as its flag is, and meet a wrong one with the nearest."""
    helps = {field.name: field.metadata["help"] for group in groups for field in dataclasses.fields(group)}

    def decorate(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
        names = list(inspect.signature(function).parameters)

        @functools.wraps(function)
        def checked(*values: Arguments.args, **keywords: Arguments.kwargs) -> Returned:
            refuse_unknown(keywords, [name for name in names if name != "self"])
            return function(*values, **keywords)

        lines = (textwrap.indent(f"{name}: {helps[name]}", "    ") for name in names if name in helps)
        checked.__doc__ = "\n".join([inspect.getdoc(function) or "", "", "Options:", *lines])
        return checked

    return decorate
