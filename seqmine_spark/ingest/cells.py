"""Text cells that hold a basket or a whole sequence."""

import ast
import json
import re
import warnings
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from seqmine_spark.ingest.cleaning import plain
from seqmine_spark.ingest.columns import holds
from seqmine_spark.ingest.number_text import SPACE, trimmed

Steps = list[list[str | None]]
STEPS = pa.list_(pa.list_(pa.string()))

_NO_LIST = (
    'which is not a list, such as ["a", "b"] or [[1, 2], [3]]. '
    "If its steps stand apart by a sign such as >, give that as separator."
)
_JSON = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None)
_ONE_STRING = re.compile(rb"""[uU]?(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")""")
_LINE_BREAK = re.compile(r"[\r\n]")


def split(cells: pa.Array | pa.ChunkedArray, separator: str | None) -> pa.ListArray:
    """At the separator, or else at spaces. Parts lose their outer spaces, and empty ones are dropped."""
    cells = plain(cells).fill_null("")
    lists = pc.split_pattern(cells, separator) if separator else pc.utf8_split_whitespace(cells)
    parts = trimmed(lists.values)
    if not parts.null_count:
        return pa.ListArray.from_arrays(lists.offsets, parts)
    kept_before = np.append(np.int32(0), np.cumsum(parts.is_valid().to_numpy(False), dtype=np.int32))
    return pa.ListArray.from_arrays(kept_before[lists.offsets.to_numpy()], parts.drop_null())


def lists_in(cells: pa.Array | pa.ChunkedArray, name: str) -> pa.ListArray:
    """Sequences as JSON or Python write them. Items become text."""
    codes = trimmed(cells).dictionary_encode()
    parts = [pa.array([], STEPS)]
    for batch in pa.table([codes.dictionary], [name]).to_batches(1 << 14):
        texts = batch[0].to_pylist()
        sequences = list(map(steps_in, texts))
        if None in sequences:
            raise holds(name, texts[sequences.index(None)], _NO_LIST)
        parts.append(pa.array(sequences, STEPS))
    return pa.concat_arrays(parts).take(codes.indices)


def steps_in(text: str) -> Steps | None:
    """None unless the text is a list of items, or of lists of items."""
    try:
        try:
            # Python writes a text in double quotes only if it has a single one.
            is_plain = '"' not in text and "\\" not in text
            steps = _JSON.decode(text.replace("'", '"') if is_plain else text)
        except json.JSONDecodeError:
            steps = _from_python(_LINE_BREAK.sub(" ", text.strip(SPACE)))
        if not isinstance(steps, list):
            return None
        return [list(map(_item, step)) if isinstance(step, list | tuple) else [_item(step)] for step in steps]
    except (ValueError, SyntaxError, RecursionError, MemoryError):  # the last two from deep brackets
        return None


def _item(value: Any) -> str | None:
    if isinstance(value, str):
        value.encode()  # refuses half of a surrogate pair
        return value
    if not isinstance(value, bool | None):
        raise ValueError(value)
    return None if value is None else str(value).lower()


def _from_python(line: str) -> Any:
    """Like `ast.literal_eval`, which would take NumPy's ['a' 'b'] for ['ab']. A set comes as a tuple."""
    source = line.encode()

    def value(node: ast.expr) -> Any:
        written = source[node.col_offset : node.end_col_offset]
        match node:
            case ast.List(parts) | ast.Tuple(parts):
                return list(map(value, parts))
            case ast.Set(parts):
                return tuple(map(value, parts))
            case ast.Constant(None | True | False):
                return node.value
            case ast.Name("nan"):
                return None
            case ast.Constant(str()) if _ONE_STRING.fullmatch(written):
                return node.value
            case ast.Constant(int() | float()) | ast.UnaryOp(ast.USub(), ast.Constant(int() | float())):
                return written.decode()
        raise ValueError(written)

    with warnings.catch_warnings(action="ignore"):  # of escapes that Python does not know
        return value(ast.parse(line, mode="eval").body)
