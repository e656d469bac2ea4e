"""The error for columns that were not named: it shows the first rows, and the columns that look right."""

import re
import shlex
from collections.abc import Mapping, Sequence

import pyarrow as pa

from seqmine_spark.errors import InputError
from seqmine_spark.executors.source import Source
from seqmine_spark.ingest.columns import Columns, fields_of
from seqmine_spark.model.types import canonical, is_atomic, is_list

_DEFAULTS = {"time_col": "time", "id_col": "sequence_id", "item_col": "item"}
# The likelier first.
_WORDS = {
    "time_col": "timestamp datetime time ts date created when day",
    "id_col": "user customer visitor client patient case distinct session device machine host uid id",
    "item_col": "item activity action event page product url sku code type name",
}
_LIKE_A_TIME = re.compile(r"\d{1,4}([-/.])\w{1,3}\1\d{1,4}|\d\d:\d\d|^1\d{9}(\d{3}){0,3}$")
_LIKE_A_SEQUENCE = re.compile(r"^\s*\[.*,|\s-?>\s")
_ROWS_SHOWN, _COLUMNS_SHOWN, _LETTERS_SHOWN = 3, 12, 40


def require_columns(source: Source, named: Mapping[str, Sequence[str]]) -> None:
    """`named` has the columns of each option."""
    columns = Columns(source.schema)
    missing = [(option, name) for option, names in named.items() for name in names if not columns.has(name)]
    unnamed = [option for option, name in _DEFAULTS.items() if (option, name) in missing]
    if missing:
        error = columns.missing(*missing[0])
        raise _explained(error, source, unnamed, named) if unnamed else error


def _explained(
    error: InputError, source: Source, unnamed: list[str], named: Mapping[str, Sequence[str]]
) -> InputError:
    cells = _first_cells(source.head())
    taken = {name for names in named.values() for name in names}
    likely = _likely({name: texts for name, texts in cells.items() if name not in taken}, unnamed)
    shown = sorted(cells, key=lambda name: name not in likely.values())[:_COLUMNS_SHOWN]
    rows = [
        "{" + ", ".join(f"{name}: {cells[name][row]}" for name in cells if name in shown) + "}"
        for row in range(min(map(len, cells.values()), default=0))
    ]
    flags = [word for option, name in likely.items() for word in (f"--{option.replace('_', '-')}", name)]
    keywords = ", ".join(f"{option}={name!r}" for option, name in likely.items())
    explained = InputError(
        str(error)
        + f" The first rows are {', '.join(rows)}." * bool(rows)
        + f" These look likely: {shlex.join(flags)} (in Python, {keywords})." * bool(likely)
    )
    explained.flags = flags
    return explained


def _first_cells(head: Source) -> dict[str, list[str]]:
    paths = {
        name: path
        for name, path, field in fields_of(head.schema)
        if is_atomic(canonical(field.type)) or is_list(field.type)
    }
    tables = head.read([*paths.values()]).tables.collect() if paths else []
    first = next(filter(len, tables), pa.table({name: [] for name in paths}))[:_ROWS_SHOWN]
    return {
        name: [str(_printable(value))[:_LETTERS_SHOWN] for value in column]
        for name, column in zip(paths, first.columns, strict=True)
    }


def _printable(value: pa.Scalar) -> object:
    """Python has no nanoseconds."""
    return value.cast(pa.string()) if pa.types.is_timestamp(value.type) else value.as_py()


def _likely(cells: dict[str, list[str]], unnamed: list[str]) -> dict[str, str]:
    def score(option: str, name: str) -> tuple[bool, int]:
        words = [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]
        ranks = [rank for rank, word in enumerate(_WORDS[option].split()[::-1], 1) if word in words]
        # event_id and user_agent are not what their first words say.
        says_so = bool(ranks) and words[-1] in _WORDS[option].split()
        is_time = any(map(_LIKE_A_TIME.search, cells[name]))
        return is_time == (option == "time_col"), max(ranks, default=0) + 20 * says_so

    wholes = [name for name, texts in cells.items() if any(map(_LIKE_A_SEQUENCE.search, texts))]
    if (
        wholes
        and len(unnamed) == len(_DEFAULTS)
        and max(score("time_col", name) for name in cells) < (False, 1)
    ):
        arrow = re.search(r"\s(-?>)\s", " ".join(cells[wholes[0]]))
        return {"sequence_col": wholes[0]} | ({"separator": arrow[1]} if arrow else {})
    likely: dict[str, str] = {}
    for option in unnamed:
        if left := [name for name in cells if name not in likely.values()]:
            likely[option] = max(left, key=lambda name: score(option, name))
    return {option: likely[option] for option in ("id_col", "time_col", "item_col") if option in likely}
