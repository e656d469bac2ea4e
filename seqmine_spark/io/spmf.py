"""SPMF text: `1 2 -1 3 -1 -2` is the sequence (1 2) then (3), and `@ITEM=1=apple` names an item.

In its dialects an item is a word, an itemset starts with a time, `<7>`, and an item has a utility, `1[5]`.
"""

import re
from collections import ChainMap
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from seqmine_spark.errors import InputError
from seqmine_spark.executors.interface import Distributed
from seqmine_spark.executors.source import ComputedSource, Source
from seqmine_spark.ingest.cleaning import as_array
from seqmine_spark.ingest.layout import ITEM_UTILITIES, STEP_TIMES
from seqmine_spark.ingest.number_text import trimmed
from seqmine_spark.kernels.runtime.jit import Array
from seqmine_spark.model.arrays import any_false, any_true, changes, offsets_of, owners, run_offsets
from seqmine_spark.stages import stage

SEQUENCE_COL = "sequence"
_COMMENT = r"^(?:\xef\xbb\xbf)?\s*(?:[#%@]|$)"
_NAME = re.compile(rb"\s*@ITEM=(\d{1,18})=(.*?)\s*")
_WHOLE_NUMBER = r"^\d{1,18}$"
_TOKEN = r"^(?:<(?P<time>-?\d{1,18})>|(?P<item>[^-<].*?|-\D.*?)(?:\[(?P<utility>-?\d+(?:\.\d+)?)\])?)$"
_TOTAL = r"\s+SUtility:\s*\S+\s*$"


class _Survey(NamedTuple):
    """What some lines tell of the whole."""

    first_line: int
    sequences: int = 0
    names: frozenset[tuple[int, str]] = frozenset()
    fault: bytes | None = None
    has_words: bool = False
    examples: dict[tuple[str, bool], bytes] | None = None
    """A line with and one without times, and likewise for utilities."""


class _Parsed(NamedTuple):
    items: pa.DictionaryArray
    utilities: pa.Array
    steps: Array
    """Offsets into the items."""
    times: pa.Array
    sequences: Array
    """Offsets into the steps."""


def read_spmf(lines: Distributed[pa.Table], place_of: Callable[[bytes], str]) -> Source:
    """One row a sequence, from lines as bytes with their numbers. Items are numbers, or else their names."""
    with stage("parse"):
        parsed = lines.map(_parsed).keep()
        surveys = sorted(parsed.map(lambda pair: pair[1]).collect(), key=lambda each: each.first_line)
    examples = ChainMap(*(each.examples or {} for each in surveys))
    marks = [name for name in (STEP_TIMES, ITEM_UTILITIES) if (name, True) in examples]
    faults = [each.fault for each in surveys] + [examples.get((name, False)) for name in marks]
    if fault := next(filter(None, faults), None):
        raise InputError(
            f"{place_of(fault)} is not an SPMF sequence: {fault[:80].decode(errors='replace')!r}. "
            "-1 ends an itemset and -2 the line. Every itemset starts with a <time> or none does, and every "
            "item has a [utility] or none. For another format, give input_format, such as lines or csv."
        )
    has_words = any(each.has_words for each in surveys)
    names = _names({name for each in surveys for name in each.names})
    sizes = [each.sequences for each in surveys]
    starts = dict(
        zip((each.first_line for each in surveys), offsets_of(np.array(sizes)).tolist(), strict=False)
    )

    def finished(parsed: _Parsed, survey: _Survey) -> pa.Table:
        items = parsed.items.dictionary
        if names or not has_words:
            numbers = pc.if_else(pc.match_substring_regex(items, _WHOLE_NUMBER), items, None).cast(pa.int64())
            named = pa.array(names.values(), pa.string()).take(
                pc.index_in(numbers, pa.array(names, pa.int64()))
            )
            items = pc.coalesce(named, numbers.cast(pa.string()), items) if names else numbers
        per_step = {
            SEQUENCE_COL: pa.ListArray.from_arrays(parsed.steps, items.take(parsed.items.indices)),
            STEP_TIMES: parsed.times,
            ITEM_UTILITIES: pa.ListArray.from_arrays(parsed.steps, parsed.utilities),
        }
        columns = {name: pa.ListArray.from_arrays(parsed.sequences, per_step[name]) for name in schema.names}
        return pa.table(columns | {"row": starts[survey.first_line] + np.arange(survey.sequences)})

    types = {STEP_TIMES: pa.list_(pa.int64()), ITEM_UTILITIES: pa.list_(pa.list_(pa.float64()))}
    item_type = pa.string() if names or has_words else pa.int64()
    schema = pa.schema({SEQUENCE_COL: pa.list_(pa.list_(item_type))} | {name: types[name] for name in marks})
    return ComputedSource(
        parsed.flat_map(lambda pair: [finished(pair[0], pair[1])] if pair[0] and pair[1].sequences else []),
        schema,
    )


def _parsed(table: pa.Table) -> tuple[_Parsed | None, _Survey]:
    lines = as_array(table[0]).cast(pa.large_binary())
    is_comment = pc.match_substring_regex(lines, _COMMENT)
    found = filter(None, map(_NAME.fullmatch, lines.filter(is_comment).to_pylist()))
    survey = _Survey(
        table[1][0].as_py(),
        names=frozenset((int(each[1]), each[2].decode(errors="replace")) for each in found),
    )
    lines = lines.filter(pc.invert(is_comment))
    bare = (
        pc.replace_substring_regex(lines, _TOTAL, "")
        if any_true(pc.match_substring(lines, "SUtility:"))
        else lines
    )
    words = pc.ascii_split_whitespace(pc.ascii_trim_whitespace(bare.view(pa.large_string())))
    tokens, line_of = words.flatten().dictionary_encode(), owners(words.offsets.to_numpy())
    try:
        distinct = tokens.dictionary.view(pa.large_binary()).cast(pa.string())
        codes = tokens.indices.to_numpy()
    except pa.ArrowInvalid:
        raise InputError("The input is not UTF-8. Save it as UTF-8.") from None
    times, items, utilities = map(trimmed, pc.extract_regex(distinct, _TOKEN).flatten())
    is_time, is_item, ends_step, ends_line = (
        each.to_numpy(False)[codes]
        for each in (times.is_valid(), items.is_valid(), pc.equal(distinct, "-1"), pc.equal(distinct, "-2"))
    )
    is_last, after_item = np.roll(changes(line_of), -1), np.roll(is_item, 1)
    is_wrong = np.where(is_last, ~ends_line, ~(is_item | ends_step | (is_time & ~after_item)))
    if is_wrong.any():
        return None, survey._replace(fault=lines[line_of[is_wrong.argmax()]].as_py())
    opens_step, items = is_item & ~after_item, items.dictionary_encode()
    firsts, used = np.flatnonzero(opens_step), codes[is_item]
    parsed = _Parsed(
        pa.DictionaryArray.from_arrays(items.indices.take(used), items.dictionary),
        _taken(utilities.cast(pa.float64()), used),
        run_offsets(opens_step[is_item]).view(np.int32),
        _taken(times.cast(pa.int64()), codes[firsts - 1]),
        offsets_of(np.bincount(line_of[firsts], minlength=len(lines))).view(np.int32),
    )
    examples = {}
    for name, marks, places in (
        (STEP_TIMES, parsed.times, opens_step),
        (ITEM_UTILITIES, parsed.utilities, is_item),
    ):
        for is_there in (True, False):
            if (at := pc.index(marks.is_valid(), is_there).as_py()) >= 0:
                examples[name, is_there] = lines[line_of[np.flatnonzero(places)[at]]].as_py()
    has_words = any_false(pc.match_substring_regex(items.dictionary, _WHOLE_NUMBER))
    return parsed, survey._replace(sequences=len(lines), has_words=has_words, examples=examples)


def _taken(values: pa.Array, places: Array) -> pa.Array:
    return pa.nulls(len(places), values.type) if values.null_count == len(values) else values.take(places)


def _names(pairs: set[tuple[int, str]]) -> dict[int, str]:
    names: dict[int, str] = {}
    for number, name in sorted(pairs):
        if names.setdefault(number, name) != name:
            raise InputError(f"Item {number} is named both {names[number]} and {name}. Keep one name.")
    return names
