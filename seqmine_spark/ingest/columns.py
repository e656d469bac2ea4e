"""The user's columns: found by name, checked for type, and named in complaints."""

import difflib
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import pyarrow as pa

from seqmine_spark.errors import InputError
from seqmine_spark.executors.source import COLLATION, FieldPath
from seqmine_spark.model.types import canonical, is_atomic, type_name

_MOST_LETTERS_SHOWN, _MOST_NAMES_SHOWN = 200, 100
_NEVER_COMPARED = ("time_col", "utility_col", "value_col")


class Column(NamedTuple):
    name: str
    position: int
    """In the tables that the source is asked for."""
    type: pa.DataType


class Columns:
    """Finds columns in a source's schema, and notes which to ask it for."""

    def __init__(self, schema: pa.Schema) -> None:
        self._fields = list(fields_of(schema))
        self.paths: list[FieldPath] = []

    def find(
        self,
        option: str,
        name: str,
        accepts: Callable[[pa.DataType], bool] = is_atomic,
        expected: str = "single values, such as text or numbers",
    ) -> Column:
        if not (found := self._named(name)):
            raise self.missing(option, name)
        found = [each for each in found if len(each[1]) == min(len(path) for _, path, _ in found)]
        if len(found) > 1:
            raise InputError(f"{option} {name!r} fits {len(found)} columns. Rename or drop all but one.")
        _, path, field = found[0]
        if not accepts(kind := canonical(field.type)):
            raise InputError(
                f"Column {name!r} has type {type_name(kind)}, but {option} needs {expected}. "
                "Cast it, or name another column."
            )
        if (collation := (field.metadata or {}).get(COLLATION)) and option not in _NEVER_COMPARED:
            raise InputError(
                f"Column {name!r} has the collation {collation.decode()}, but seqmine compares text "
                "byte by byte. Give each value one spelling, as with lower(), and collate it as UTF8_BINARY."
            )
        if path not in self.paths:
            self.paths.append(path)
        return Column(name, self.paths.index(path), kind)

    def has(self, name: str) -> bool:
        return bool(self._named(name))

    def _named(self, name: str) -> list[tuple[str, FieldPath, pa.Field]]:
        """The columns and nested fields of this name, or else those in another letter case."""
        return [each for each in self._fields if each[0] == name] or [
            each for each in self._fields if each[0].strip().casefold() == name.strip().casefold()
        ]

    def missing(self, option: str, name: str) -> InputError:
        names = [each[0] for each in self._fields]
        near = [each for each in names if each.endswith(f".{name}")] or difflib.get_close_matches(name, names)
        shown = ", ".join(map(repr, names[:_MOST_NAMES_SHOWN])) + ", ..." * (len(names) > _MOST_NAMES_SHOWN)
        hint = f" The nearest is {near[0]!r}." if near else ""
        return InputError(f"There is no column {name!r}. Set {option} to one of: {shown}.{hint}")


def fields_of(
    fields: Iterable[pa.Field], prefix: str = "", above: FieldPath = ()
) -> Iterator[tuple[str, FieldPath, pa.Field]]:
    """Every column and nested field, with its dotted name."""
    for position, field in enumerate(fields):
        yield prefix + field.name, (*above, position), field
        if pa.types.is_struct(field.type):
            yield from fields_of(field.type, f"{prefix}{field.name}.", (*above, position))


def holds(name: str, value: object, complaint: str) -> InputError:
    return InputError(f"Column {name!r} holds {str(value)[:_MOST_LETTERS_SHOWN]!r}, {complaint}")
