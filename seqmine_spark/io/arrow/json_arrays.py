"""A JSON array as lines of one element each, which is all that Arrow reads."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from seqmine_spark.complaints import CHECK_FORMAT
from seqmine_spark.errors import InputError
from seqmine_spark.io.arrow.decoding import BYTES_IN_A_BLOCK

_MARKS, _DEPTHS = np.zeros(256, bool), np.zeros(256, np.int8)
_MARKS[[*b'"[]{},']] = True
_DEPTHS[[*b"[{"]], _DEPTHS[[*b"]}"]] = 1, -1


def as_lines(path: Path, blocks: Iterable[bytes], size: int = BYTES_IN_A_BLOCK) -> Iterator[bytes]:
    """The array's own brackets and commas become line breaks. The parser judges all that is between them."""
    rest, depth, is_open = b"", 0, False
    for block in blocks:
        unescaped = np.frombuffer(block.replace(b"\\\\", b"__").replace(b'\\"', b"__"), np.uint8)
        for start in range(0, len(block), size):
            places = np.flatnonzero(_MARKS.take(part := unescaped[start : start + size]))
            marks = part.take(places)
            in_text = np.logical_xor.accumulate(np.append(is_open, marks == ord('"')))
            places, marks, is_open = places[~in_text[1:]], marks[~in_text[1:]], in_text[-1]
            depths = np.append(depth, _DEPTHS.take(marks)).cumsum()
            before, after, depth = depths[:-1], depths[1:], depths[-1]
            ends = places[(np.minimum(before, after) == 0) | ((after == 1) & (marks == ord(",")))]
            text = bytearray(block[start : start + size].replace(b"\n", b" ").replace(b"\r", b" "))
            np.frombuffer(text, np.uint8)[ends] = ord("\n")
            if len(ends):
                yield rest + text[: ends[-1] + 1]
            rest = bytes(text[ends[-1] + 1 :]) if len(ends) else rest + text
    if depth or rest.strip():
        raise InputError(f"Cannot read {path}: its JSON array does not end with the file. {CHECK_FORMAT}")
