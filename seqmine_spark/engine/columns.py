"""The user's columns: found by their literal names, checked for type, and named in complaints."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from seqmine_spark.engine.failures import refusal
from seqmine_spark.errors import InputError

_MOST_SHOWN = 200


class Columns:
    """`frame` is the user's DataFrame with positional names, so no name is ever parsed by Spark."""

    def __init__(self, df: DataFrame) -> None:
        self._fields = df.schema.fields
        self.frame = df.toDF(*(f"_{position}" for position in range(len(self._fields))))

    def find(self, option: str, name: str) -> tuple[Column, T.DataType]:
        """The column of this name or, failing that, of this name in another letter case."""
        names = [field.name for field in self._fields]
        found = [at for at, other in enumerate(names) if other == name] or [
            at for at, other in enumerate(names) if other.strip().casefold() == name.strip().casefold()
        ]
        if not found:
            raise InputError(
                f"There is no column {name!r}. Set {option} to one of: {', '.join(map(repr, names))}."
            )
        if len(found) > 1:
            raise InputError(f"{option} {name!r} fits {len(found)} columns. Rename or drop all but one.")
        return F.col(f"_{found[0]}"), self._fields[found[0]].dataType

    def atomic(self, option: str, name: str) -> tuple[Column, T.DataType]:
        column, kind = self.find(option, name)
        if not is_atomic(kind):
            raise wrong_type(option, name, kind, "single values, such as text or numbers")
        return without_nan(column, kind), kind


def is_atomic(kind: T.DataType) -> bool:
    return isinstance(kind, T.AtomicType) and kind.typeName() != "variant"


def without_nan(column: Column, kind: T.DataType) -> Column:
    """NaN becomes null, and -0.0 becomes 0.0, so that equal values have equal bytes."""
    if isinstance(kind, T.FloatType | T.DoubleType):
        return F.when(~F.isnan(column), column + F.lit(0).cast(kind))
    return column


def wrong_type(option: str, name: str, kind: T.DataType, expected: str) -> InputError:
    return InputError(
        f"Column {name!r} has type {kind.simpleString()}, but {option} needs {expected}. "
        "Cast it, or name another column."
    )


def holds(name: str, text: str, complaint: str) -> str:
    return f"Column {name!r} holds {text[:_MOST_SHOWN]!r}, {complaint}"


def or_refuse(converted: Column, given: Column, name: str, complaint: str) -> Column:
    """`converted`, unless it lost a value: then the job fails, inside `own_errors` with an InputError."""
    message = F.concat(
        F.lit(f"Column {name!r} holds '"),
        given.cast("string").substr(1, _MOST_SHOWN),
        F.lit(f"', {complaint}"),
    )
    return F.coalesce(converted, F.when(given.isNotNull(), refusal(message)))


def quoted(name: str) -> str:
    """The name as Spark must be given it to take it literally."""
    return "`" + name.replace("`", "``") + "`"
