"""How many get to each step of given patterns, and how long they take from the step before."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from seqmine_spark.analysis.fields import pattern_field
from seqmine_spark.analysis.given import Given, as_block, given_tables, one_table, warn_of_absent
from seqmine_spark.executors.in_process import LocalExecutor
from seqmine_spark.executors.source import Result, Source
from seqmine_spark.ingest.layout import LABEL
from seqmine_spark.ingest.shards import Shard
from seqmine_spark.kernels.runtime.jit import Array
from seqmine_spark.model.arrays import groups, offsets_of, owners, ranges
from seqmine_spark.model.block import Block
from seqmine_spark.model.nesting import as_lists
from seqmine_spark.model.quantiles import Distribution
from seqmine_spark.model.results import PATTERN, SUPPORT
from seqmine_spark.options import FunnelOptions
from seqmine_spark.plan.snapshot import Snapshot
from seqmine_spark.plan.stream_matching import to_match
from seqmine_spark.search.matching.locating import Located, located
from seqmine_spark.search.matching.matches import Matcher, NewMatcher
from seqmine_spark.stages import stage

STEP, ITEMSET, CONVERSION = "step", "itemset", "conversion"
WAITS = {"median_wait": Fraction(1, 2), "p90_wait": Fraction(9, 10)}
MOST_PATTERNS = 100_000
_MOST_PARTS_ON_THE_DRIVER = 128

Waits = dict[Any, Distribution]
"""By label, a wait for each match of one pattern."""


class _Reached(NamedTuple):
    support: int = 0
    waits: tuple[float | None, ...] = (None,) * len(WAITS)


def funnel(
    snapshot: Snapshot, patterns: Source, options: FunnelOptions, label_type: pa.DataType | None
) -> Result:
    measures = [(SUPPORT, pa.int64()), *((name, pa.float64()) for name in (CONVERSION, *WAITS))]
    fields = [
        pattern_field(snapshot, options, is_clock=snapshot.scale.is_clock),
        (STEP, pa.int32()),
        (ITEMSET, pa.list_(snapshot.item_type)),
    ]
    schema = pa.schema([*fields, *measures, *[(LABEL, label_type)] * options.by_label])
    given = one_table(given_tables(patterns, [PATTERN], snapshot.item_type), MOST_PATTERNS, "patterns")
    batches = []
    if given:
        block = as_block(given[PATTERN])
        block = block.take(np.sort(np.unique(Given.of([block]).nodes, return_index=True)[1]))
        prefixes = _prefixes(block)
        reached, labels = _reached(snapshot, prefixes, options)
        if not reached.keys() >= set(prefixes.nodes.tolist()):  # or else every item occurs
            warn_of_absent(snapshot, prefixes.items)
        batches = [_rows(block, prefixes.nodes, reached, labels, schema)] if labels else []
    return Result(snapshot.executor.spread(batches), schema, is_ranked=True)


def _prefixes(patterns: Block) -> Given:
    """For each step of the patterns, its pattern up to there."""
    firsts = patterns.sequence_offsets[owners(patterns.sequence_offsets)].astype(np.int64)
    pasts = np.arange(1, len(firsts) + 1)
    itemsets = as_lists(patterns).flatten().take(ranges(firsts, pasts))
    return Given.of([as_block(pa.ListArray.from_arrays(offsets_of(pasts - firsts).view(np.int32), itemsets))])


def _reached(
    snapshot: Snapshot, prefixes: Given, options: FunnelOptions
) -> tuple[dict[int, dict[Any, _Reached]], list[Any]]:
    """By node and label, what occurs; and all the labels in order. One pass over the shards."""
    constraints, ticks_per_unit = snapshot.constraints(options), snapshot.scale.ticks_per_unit
    everyone = len(prefixes.trie.tree)  # no node has this number

    def waits_in(shard: Shard, new_matcher: NewMatcher = Matcher) -> Iterator[tuple[int, Waits]]:
        labels, codes = [None], None
        if options.by_label:
            coded = pc.dictionary_encode(shard.labels, null_encoding="encode")
            labels, codes = coded.dictionary.to_pylist(), coded.indices.to_numpy()
            yield everyone, dict.fromkeys(labels, Distribution())
        for found in located(
            shard.block, prefixes.trie, prefixes.items, constraints, options.task_memory, new_matcher
        ):
            waits = _last_waits(found) / ticks_per_unit
            parts = [(0, slice(None))] if codes is None else groups(codes[found.sequences])
            yield found.node, {labels[code]: Distribution.of(waits[rows]) for code, rows in parts}

    with stage("count"):
        if snapshot.is_cut and not options.by_label:
            one = snapshot.executor.spread([(0, prefixes)]).keep()
            work = to_match(snapshot, one, 1, Given.patterns, options)
            parts = work.flat_map(lambda each: waits_in(each[0], each[-1]))
        else:
            parts = snapshot.shards.flat_map(waits_in)
        if snapshot.size * everyone <= _MOST_PARTS_ON_THE_DRIVER:  # that spares a shuffle
            parts = LocalExecutor().spread(parts.collect())
        tasks = min(snapshot.size, everyone)
        reached = dict(parts.group(tasks, lambda node, waits: (node, _summed_up(waits))).collect())
    labels = reached.pop(everyone, {}) if options.by_label else [None]
    return reached, sorted(labels, key=lambda label: (label is None, label))


def _last_waits(found: Located) -> Array:
    """In ticks, which may be 2^63 or more. A match of one step waits 0."""
    assert found.part.first_times is not None
    times = found.part.first_times.view(np.uint64)
    if found.steps.shape[1] == 1:
        return np.zeros(len(found.steps), np.uint64)
    waits: Array = times[found.steps[:, -1]] - times[found.steps[:, -2]]
    return waits


def _summed_up(parts: Iterable[Waits]) -> dict[Any, _Reached]:
    total: Waits = {}
    for part in parts:
        for label, waits in part.items():
            total[label] = total[label].joined(waits) if label in total else waits
    return {
        label: _Reached(waits.size, tuple(map(waits.quantile, WAITS.values())))
        for label, waits in total.items()
    }


def _rows(
    patterns: Block,
    nodes: Array,
    reached: dict[int, dict[Any, _Reached]],
    labels: list[Any],
    schema: pa.Schema,
) -> pa.RecordBatch:
    """In the order of the patterns, then of the labels, then of the steps."""
    offsets, lists = patterns.sequence_offsets.astype(np.int64), as_lists(patterns)
    firsts, pasts = (np.repeat(each, len(labels)) for each in (offsets[:-1], offsets[1:]))
    steps, funnels = ranges(firsts, pasts), owners(offsets_of(pasts - firsts))
    numbers, own_labels = steps - firsts[funnels] + 1, [labels[at] for at in funnels % len(labels)]
    found = [
        reached.get(node, {}).get(label, _Reached())
        for node, label in zip(nodes[steps].tolist(), own_labels, strict=True)
    ]
    supports = np.array([each.support for each in found])
    waits = np.array([each.waits for each in found], float)
    earlier = np.where(numbers > 1, np.roll(supports, 1), 0)
    columns = [
        lists.take(funnels // len(labels)),
        pa.array(numbers, pa.int32()),
        lists.flatten().take(steps),
        pa.array(supports, pa.int64()),
        pa.array(supports / np.maximum(earlier, 1), mask=earlier == 0),
        *(pa.array(column, mask=(numbers == 1) | (supports == 0)) for column in waits.T),
        *([pa.array(own_labels, schema.field(LABEL).type)] if LABEL in schema.names else []),
    ]
    return pa.record_batch(columns, schema.names)
