"""A first look: the few questions that need nothing but the data."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from seqmine_spark.analysis import contrast, funnel, highlights, patterns, profile
from seqmine_spark.analysis.fields import SUPPORTS
from seqmine_spark.errors import InputError
from seqmine_spark.executors.source import TableSource
from seqmine_spark.ingest.marks import are_marks
from seqmine_spark.ingest.shards import Shard
from seqmine_spark.kernels.runtime.jit import Array
from seqmine_spark.model.arrays import ranges
from seqmine_spark.model.block import Block
from seqmine_spark.model.results import PATTERN
from seqmine_spark.options import ContrastQuery, FunnelOptions, HighlightQuery, Query
from seqmine_spark.plan.commonest import Commonest, View, commonest
from seqmine_spark.plan.deriving import derived, shortened
from seqmine_spark.plan.snapshot import Snapshot
from seqmine_spark.stages import stage

_ROWS, _ENDS, _LABELS = 10, 5, 4


class Overview(NamedTuple):
    statistics: dict[str, int | float]
    starts: pa.Table
    ends: pa.Table
    paths: pa.Table
    """Those that more than one sequence takes."""
    distinct_paths: int
    pairs: pa.Table
    """The second step of the funnel of each."""
    highlights: pa.Table
    contrasts: list[pa.Table]
    labels: int
    unlabelled: int


def overview(snapshot: Snapshot, has_labels: bool) -> Overview:
    if not snapshot.sequences:
        raise InputError(
            "There are no sequences to look at. Check the input for nulls, and any cohort's pattern."
        )
    with stage("count"):
        views = [View(_first_items), View(_last_items), View(lambda shard: shard.block, least=2)]
        views += [View(_labels)] * has_labels
        starts, ends, paths, *labels = commonest(snapshot, views, _ROWS)
        statistics = profile.statistics(snapshot)
    return Overview(
        statistics,
        _shares(snapshot, starts)[:_ENDS],
        _shares(snapshot, ends)[:_ENDS],
        _shares(snapshot, paths),
        paths.distinct,
        _pairs(snapshot),
        highlights.highlights(snapshot, HighlightQuery.of({"top_k": _ROWS})).collected(),
        _contrasts(snapshot, *labels) if labels else [],
        labels[0].distinct if labels else 0,
        snapshot.sequences - labels[0].total if labels else 0,
    )


def _first_items(shard: Shard) -> Block:
    return _items_of(shard.block, _outer_steps(shard)[0])


def _last_items(shard: Shard) -> Block:
    return _items_of(shard.block, _outer_steps(shard)[1])


def _outer_steps(shard: Shard) -> tuple[Array, Array]:
    """The first and last of each sequence, marks aside. A cohort may have cut off a mark, or all else."""
    offsets = shard.block.sequence_offsets.astype(np.int64)
    first, last = offsets[:-1], offsets[1:] - 1
    if shard.has_marks:
        is_mark = are_marks(shard.block)
        first, last = first + is_mark[first], last - is_mark[last]
    return first[first <= last], last[first <= last]


def _labels(shard: Shard) -> Block:
    assert shard.labels is not None
    coded = pc.dictionary_encode(shard.labels.drop_null())
    return _one_each(coded.dictionary, coded.indices.to_numpy().astype(np.uint32))


def _items_of(block: Block, steps: Array) -> Block:
    return _one_each(
        block.items, block.codes[ranges(block.step_offsets[steps], block.step_offsets[steps + 1])]
    )


def _one_each(items: pa.Array, codes: Array) -> Block:
    """Each item as a sequence of its own."""
    offsets = np.arange(len(codes) + 1, dtype=np.uint32)
    return Block(items, codes, offsets, offsets)


def _shares(snapshot: Snapshot, found: Commonest) -> pa.Table:
    schema = pa.schema([(PATTERN, pa.list_(pa.list_(snapshot.item_type))), *SUPPORTS])
    return pa.table(
        [found.sequences, found.counts, np.divide(found.counts, snapshot.sequences)], schema=schema
    )


def _pairs(snapshot: Snapshot) -> pa.Table:
    limits = {"max_step": 1, "count": "occurrences" if snapshot.sequences == 1 else "sequences"}
    query = Query.of(limits | {"top_k": _ROWS, "min_length": 2, "max_length": 2, "max_itemset_size": 1})
    pairs = TableSource(patterns.patterns(snapshot, query).collected())
    steps = funnel.funnel(snapshot, pairs, FunnelOptions.of(limits), None).collected()
    return steps.filter(pc.equal(steps[funnel.STEP], 2))


def _contrasts(snapshot: Snapshot, labels: Commonest) -> list[pa.Table]:
    """Of two labels, the rarer tells all."""
    targets = [label for ((label,),) in labels.sequences]
    targets = targets[1:] if labels.distinct <= 2 else targets[:_LABELS]
    if targets and labels.total < snapshot.sequences:
        snapshot = derived(snapshot, snapshot.shards.map(_only_labelled))
    return [
        contrast.contrast(snapshot, ContrastQuery.of({"target": target, "top_k": _ROWS})).collected()
        for target in targets
    ]


def _only_labelled(shard: Shard) -> Shard:
    assert shard.labels is not None
    offsets = shard.block.sequence_offsets
    return shortened(shard, np.where(shard.labels.is_valid().to_numpy(False), offsets[1:], offsets[:-1]))
