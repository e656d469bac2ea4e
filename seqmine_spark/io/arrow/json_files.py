"""JSON with one object a line. Only the wanted fields are parsed, so the others may hold anything."""

import contextlib
import functools
import json
import re
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyarrow import json as arrow_json

from seqmine_spark.complaints import NOT_UTF8, ONE_OBJECT_A_LINE
from seqmine_spark.errors import InputError

_BYTES_IN_A_SAMPLE = 1 << 16
_BYTES_AT_A_TIME = 1 << 20  # they stay in the cache; a longer line is parsed by Python
_SCALARS = {type(None): pa.null(), bool: pa.bool_(), int: pa.int64(), float: pa.float64(), str: pa.string()}


def json_table(path: Path, block: bytes, wanted: Collection[str] | None, is_whole: bool) -> pa.Table:
    """A block of lines or, if it `is_whole`, a document. Fields that are not wanted are there as nulls."""
    if not is_whole:
        kind = _type_of(first_objects(path, block), wanted)
        needed, is_complete = _only_wanted(kind, wanted)
        if wanted and not is_complete:
            needed, is_complete = _only_wanted(kind, _named_in(block, wanted))
        if is_complete and needed and not block[:_BYTES_IN_A_SAMPLE].lstrip().startswith(b"["):
            # Else a field has several types, or a line is broken.
            with contextlib.suppress(pa.ArrowInvalid):
                return conformed(_by_arrow(block, needed), kind)
    return table_of(_objects(path, [block] if is_whole else block.splitlines()), wanted)


def table_of(objects: list[dict[str, Any]], wanted: Collection[str] | None) -> pa.Table:
    kind = _type_of(objects, wanted)
    return pa.Table.from_pylist([_as_type(each, kind) for each in objects], pa.schema(kind))


def first_objects(path: Path, block: bytes) -> list[dict[str, Any]]:
    return _objects(path, block[: block.find(b"\n", _BYTES_IN_A_SAMPLE) + 1 or None].splitlines())


def _by_arrow(block: bytes, fields: list[pa.Field]) -> pa.Table:
    reader = arrow_json.ReadOptions(use_threads=False, block_size=_BYTES_AT_A_TIME)
    parser = arrow_json.ParseOptions(explicit_schema=pa.schema(fields), unexpected_field_behavior="ignore")
    table = arrow_json.read_json(pa.py_buffer(block), reader, parser)
    table.validate(full=True)
    return table


def _named_in(block: bytes, wanted: Collection[str]) -> list[str]:
    """Without the fields that surely do not occur, which spares the slow search for their types."""
    letters = block.lower()
    leaves = {name: name.rpartition(".")[2] for name in wanted}
    return [
        name
        for name, leaf in leaves.items()
        if not re.fullmatch(r"\w+", leaf, re.ASCII) or leaf.encode() in letters
    ]


def joined(tables: list[pa.Table]) -> pa.Table:
    kind = functools.reduce(_wider, (pa.struct(table.schema) for table in tables), pa.struct([]))
    return pa.concat_tables([conformed(table, kind) for table in tables] or [pa.table({})])


def conformed(table: pa.Table, kind: pa.StructType) -> pa.Table:
    def widened(values: pa.Array | None, kind: pa.DataType, size: int) -> pa.Array:
        if values is None or values.null_count == size:
            return pa.nulls(size, kind)
        if pa.types.is_struct(kind):
            parts = dict(zip((field.name for field in values.type), values.flatten(), strict=True))
            fields = [widened(parts.get(field.name), field.type, size) for field in kind]
            return pa.StructArray.from_arrays(fields, fields=list(kind)) if fields else pa.nulls(size, kind)
        return (
            values if values.type == kind else pa.array([_as_type(v, kind) for v in values.to_pylist()], kind)
        )

    columns = {name: table[name].combine_chunks() for name in table.column_names}
    return pa.table({field.name: widened(columns.get(field.name), field.type, len(table)) for field in kind})


def _objects(path: Path, texts: Iterable[bytes]) -> list[dict[str, Any]]:
    objects = []
    for text in filter(bytes.strip, texts):
        try:
            value = json.loads(text.decode())
        except UnicodeDecodeError:
            raise InputError(f"The file {path.name} {NOT_UTF8}") from None
        except json.JSONDecodeError as error:
            value, text = None, b"\n".join(text.split(b"\n")[max(error.lineno - 2, 0) : error.lineno])
        except (ValueError, RecursionError):
            value = None
        rows = value if isinstance(value, list) else [value]
        if not all(isinstance(row, dict) for row in rows):
            shown = text[:80].decode(errors="replace")
            raise InputError(f"Cannot read {path}: Malformed record {shown!r}. {ONE_OBJECT_A_LINE}")
        objects += rows
    return objects


def _type_of(values: list[Any], wanted: Collection[str] | None) -> pa.DataType:
    """As in Spark, numbers widen to doubles, and any other mix becomes text. `wanted` has dotted names."""
    kinds = {type(value) for value in values} - {type(None)}
    if kinds == {dict} or not values:
        names = sorted({name for value in values for name in value or ()})
        inner = (
            (name, [value.get(name) for value in values if value], _below(name, wanted)) for name in names
        )
        return pa.struct([(name, _type_of(parts, below)) for name, parts, below in inner])
    if wanted is not None:
        return pa.null()
    if kinds == {list}:
        return pa.list_(_type_of([None, *(part for value in values for part in value or ())], None))
    if kinds == {int} and any(abs(value) >= 2**63 for value in values if value):
        return pa.decimal128(38, 0)
    return functools.reduce(_wider, (_SCALARS.get(kind, pa.string()) for kind in kinds), pa.null())


def _below(name: str, wanted: Collection[str] | None) -> list[str] | None:
    """What is wanted of a field: None for all of it, or else some of its own fields."""
    key = name.strip().casefold()
    if wanted is None or key in wanted:
        return None
    return [each.removeprefix(f"{key}.") for each in wanted if each.startswith(f"{key}.")]


def _only_wanted(kind: pa.StructType, wanted: Collection[str] | None) -> tuple[list[pa.Field], bool]:
    """The wanted fields, and whether that is all of them."""
    fields, found = [], 0
    for field in kind:
        if (below := _below(field.name, wanted)) is None:
            fields.append(field)
            found += 1
        elif below and pa.types.is_struct(field.type):
            inner, is_complete = _only_wanted(field.type, below)
            fields.append(pa.field(field.name, pa.struct(inner)))
            found += len(below) * is_complete
    return fields, wanted is not None and found >= len(wanted)


def _wider(one: pa.DataType, other: pa.DataType) -> pa.DataType:
    if one == other or pa.null() in (one, other):
        return other if one == pa.null() else one
    if pa.types.is_struct(one) and pa.types.is_struct(other):
        left, right = ({field.name: field.type for field in kind} for kind in (one, other))
        names = sorted(left | right)
        return pa.struct([(n, _wider(left.get(n, pa.null()), right.get(n, pa.null()))) for n in names])
    if pa.types.is_list(one) and pa.types.is_list(other):
        return pa.list_(_wider(one.value_type, other.value_type))
    numbers = [pa.int64(), pa.decimal128(38, 0), pa.float64()]
    return max(one, other, key=numbers.index) if one in numbers and other in numbers else pa.string()


def _as_type(value: Any, kind: pa.DataType) -> Any:
    if value is None or kind == pa.null():
        return None
    if pa.types.is_struct(kind):
        return {field.name: _as_type(value.get(field.name), field.type) for field in kind}
    if pa.types.is_list(kind):
        return [_as_type(part, kind.value_type) for part in value]
    if kind == pa.string() and not isinstance(value, str):
        return json.dumps(value, separators=(",", ":"), default=int)
    return float(value) if kind == pa.float64() else value
