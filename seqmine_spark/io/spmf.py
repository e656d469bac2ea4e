"""SPMF text: `1 2 -1 3 -1 -2` is the sequence (1 2) then (3), and `@ITEM=1=apple` names an item."""

import json
import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from seqmine_spark.errors import InputError
from seqmine_spark.executors.interface import Distributed
from seqmine_spark.executors.source import ComputedSource, Source
from seqmine_spark.ingest.cleaning import as_array, as_text, pruned
from seqmine_spark.kernels.runtime.jit import Array
from seqmine_spark.model.arrays import changes, offsets_of, owners, run_offsets
from seqmine_spark.model.results import PATTERN, SUPPORT
from seqmine_spark.stages import stage

SEQUENCE_COL = "sequence"
_COMMENT = r"^(?:\xef\xbb\xbf)?\s*(?:[#%@]|$)"
_NAME = re.compile(rb"\s*@ITEM=(\d{1,18})=(.*?)\s*")
_WHOLE_NUMBER = r"^\d{1,18}$"
_BARE = re.compile(r'[^-#%@"\s]\S*')


class _Survey(NamedTuple):
    """What some lines tell of the whole."""

    first_line: int
    sequences: int = 0
    names: frozenset[tuple[int, str]] = frozenset()
    fault: bytes | None = None


def read_spmf(lines: Distributed[pa.Table], place_of: Callable[[bytes], str]) -> Source:
    """One row a sequence, from lines as bytes with their numbers. Items are numbers, or else their names."""
    with stage("parse"):
        parsed = lines.map(_parsed).keep()
        surveys = sorted(parsed.map(lambda pair: pair[1]).collect(), key=lambda each: each.first_line)
    if fault := next((each.fault for each in surveys if each.fault), None):
        raise InputError(
            f"{place_of(fault)} is not an SPMF sequence: {fault[:80].decode(errors='replace')!r}. Items are "
            "whole numbers, -1 ends an itemset and -2 the line. For another format, give input_format."
        )
    names = _names({name for each in surveys for name in each.names})
    sizes = [each.sequences for each in surveys]
    starts = dict(
        zip((each.first_line for each in surveys), offsets_of(np.array(sizes)).tolist(), strict=False)
    )

    def finished(sequences: pa.ListArray, survey: _Survey) -> pa.Table:
        steps = sequences.values
        items = steps.values.dictionary.cast(pa.int64())
        if names:
            named = pa.array(names.values()).take(pc.index_in(items, pa.array(names.keys())))
            items = pc.coalesce(named, items.cast(pa.string()))
        steps = pa.ListArray.from_arrays(steps.offsets, items.take(steps.values.indices))
        numbers = starts[survey.first_line] + np.arange(len(sequences))
        return pa.table([pa.ListArray.from_arrays(sequences.offsets, steps), numbers], [SEQUENCE_COL, "row"])

    schema = pa.schema({SEQUENCE_COL: pa.list_(pa.list_(pa.string() if names else pa.int64()))})
    return ComputedSource(
        parsed.flat_map(lambda pair: [finished(*pair)] if pair[1].sequences else []), schema
    )


def spmf_lines(patterns: pa.RecordBatch) -> pa.RecordBatch:
    """Lines such as `1 2 -1 3 -1 #SUP: 5`. An item that could be taken for a mark is a JSON string."""
    steps = patterns[PATTERN].values
    items = steps.values.dictionary_encode()
    texts = as_text(items.dictionary, "UTC").to_pylist()
    tokens = [text if _BARE.fullmatch(text) else json.dumps(text, ensure_ascii=False) for text in texts]
    itemsets = pa.ListArray.from_arrays(steps.offsets, pa.array(tokens, pa.string()).take(items.indices))
    joined = pc.binary_join(
        pa.ListArray.from_arrays(patterns[PATTERN].offsets, pc.binary_join(itemsets, " ")), " -1 "
    )
    return pa.record_batch(
        [pc.binary_join_element_wise(joined, patterns[SUPPORT].cast(pa.string()), " -1 #SUP: ")], ["value"]
    )


def _parsed(table: pa.Table) -> tuple[pa.ListArray | None, _Survey]:
    lines = as_array(table[0]).cast(pa.large_binary())
    is_comment = pc.match_substring_regex(lines, _COMMENT)
    found = filter(None, map(_NAME.fullmatch, lines.filter(is_comment).to_pylist()))
    survey = _Survey(
        table[1][0].as_py(),
        names=frozenset((int(each[1]), each[2].decode(errors="replace")) for each in found),
    )
    lines = lines.filter(pc.invert(is_comment))
    words = pc.ascii_split_whitespace(pc.ascii_trim_whitespace(lines.view(pa.large_string())))
    tokens, offsets = words.flatten().dictionary_encode(), words.offsets.to_numpy()
    codes, line_of = tokens.indices.to_numpy(), owners(offsets)

    def are(pattern: str) -> Array:
        matches: Array = pc.match_substring_regex(
            tokens.dictionary.view(pa.large_binary()), pattern
        ).to_numpy(False)
        return matches

    is_item, ends_step, ends_line = (are(pattern)[codes] for pattern in (_WHOLE_NUMBER, "^-1$", "^-2$"))
    is_last = np.roll(changes(line_of), -1)
    if (is_wrong := np.where(is_last, ~ends_line, ~(is_item | ends_step))).any():
        return None, survey._replace(fault=lines[line_of[is_wrong.argmax()]].as_py())
    opens_step = is_item & ~np.roll(is_item, 1)
    items = pruned(tokens.filter(is_item))
    steps = pa.ListArray.from_arrays(run_offsets(opens_step[is_item]).view(np.int32), items)
    sizes = np.bincount(line_of[opens_step], minlength=len(lines))
    return pa.ListArray.from_arrays(offsets_of(sizes).view(np.int32), steps), survey._replace(
        sequences=len(lines)
    )


def _names(pairs: set[tuple[int, str]]) -> dict[int, str]:
    names: dict[int, str] = {}
    for number, name in sorted(pairs):
        if names.setdefault(number, name) != name:
            raise InputError(f"Item {number} is named both {names[number]} and {name}. Keep one name.")
    return names
