"""Databases from databases: some of the sequences, their beginnings, or new labels; and a list of them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from seqmine_spark.analysis.fields import after_ids
from seqmine_spark.analysis.given import Given, as_block, warn_of_absent
from seqmine_spark.errors import InputError, OptionError
from seqmine_spark.executors.source import Result, Source
from seqmine_spark.ingest.cleaning import plain
from seqmine_spark.ingest.layout import LABEL
from seqmine_spark.ingest.shards import SESSION, Shard
from seqmine_spark.ingest.typed_patterns import typed_patterns
from seqmine_spark.kernels.runtime.jit import Array
from seqmine_spark.model.arrays import slices
from seqmine_spark.model.nesting import as_lists
from seqmine_spark.model.tree import BYTES_IN_A_BATCH
from seqmine_spark.model.types import canonical, is_atomic, type_name
from seqmine_spark.options import Matching
from seqmine_spark.plan.deriving import derived, relabelled, shortened
from seqmine_spark.plan.snapshot import Snapshot
from seqmine_spark.search.filters import as_value
from seqmine_spark.search.matching.locating import located

START, END, STEPS, PATH = "start", "end", "steps", "path"
_BYTES_PER_OFFSET = 4


def one_pattern(name: str, pattern: Any, item_type: pa.DataType) -> Given:
    """A pattern as it is typed, a list of steps, or a lone item."""
    if isinstance(pattern, str):
        return Given.of([as_block(typed_patterns([pattern], item_type))])
    if hasattr(pattern, "columns"):
        raise OptionError(f"{name} takes one pattern, not a frame. Give one such as 'cart -> purchase'.")
    steps = [[as_value(name, item, item_type)[0] for item in _parts(step)] for step in _parts(pattern)]
    if not (steps and all(step and all(item.is_valid for item in step) for step in steps)):
        raise OptionError(f"{name} has an empty step or item. Give a pattern such as 'cart -> purchase'.")
    return Given.of([as_block(pa.array([steps], pa.list_(pa.list_(item_type))))])


def where(snapshot: Snapshot, pattern: Given, options: Matching, *, holds: bool) -> Snapshot:
    def chosen(shard: Shard, ends: Array) -> Shard:
        firsts, pasts = shard.block.sequence_offsets[:-1], shard.block.sequence_offsets[1:]
        return shortened(shard, np.where((ends < pasts) == holds, pasts, firsts))

    return _by_match(snapshot, pattern, options, chosen)


def before(snapshot: Snapshot, pattern: Given, options: Matching) -> Snapshot:
    def cut(shard: Shard, ends: Array) -> Shard:
        return shortened(replace(shard, labels=pa.array(ends < shard.block.sequence_offsets[1:])), ends)

    return _by_match(snapshot, pattern, options, cut)


def label_fields(labels: Source, ids: list[pa.Field]) -> list[pa.Field]:
    """The ids by which the frame gives labels, and then the label. It may give one for all sessions."""
    if len(ids) > 1 and ids[-1].name == SESSION and SESSION not in labels.schema.names:
        ids = ids[:-1]
    names = [*(field.name for field in ids), LABEL]
    for name in names:
        if labels.schema.names.count(name) != 1:
            raise InputError(
                f"labelled needs one column each of {', '.join(names)}, but the frame has "
                f"{', '.join(labels.schema.names)}. Rename its columns."
            )
        if not is_atomic(kind := canonical(labels.schema.field(name).type)):
            raise InputError(f"Column {name!r} has type {type_name(kind)}. Give single values, such as text.")
    return [*ids, pa.field(LABEL, kind)]


def labelled(snapshot: Snapshot, labels: Source) -> Snapshot:
    fields = label_fields(labels, snapshot.id_fields)

    def cleaned(table: pa.Table) -> pa.Table:
        try:
            columns = [
                plain(column).cast(each.type) for column, each in zip(table.columns, fields, strict=True)
            ]
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
            raise InputError(
                f"The frame of labels has an id that the data's ids cannot hold: {error}. Cast that column."
            ) from None
        return pa.table(columns, table.column_names).drop_null()

    tables = labels.tables([field.name for field in fields], snapshot.executor).map(cleaned)
    return relabelled(snapshot, tables, len(fields) - 1, fields[-1].type)


def sequences(snapshot: Snapshot, label_type: pa.DataType | None) -> Result:
    axis, path = snapshot.axis, pa.list_(pa.list_(snapshot.item_type))
    label = [] if label_type is None else [(LABEL, label_type)]
    schema = after_ids(
        snapshot, (START, axis.type), (END, axis.type), (STEPS, pa.int32()), (PATH, path), *label
    )

    def batches(shard: Shard) -> Iterator[pa.RecordBatch]:
        for part in slices(_spelt_bytes(shard), BYTES_IN_A_BATCH):
            block = shard.block.take(part)
            times, offsets = block.first_times, block.sequence_offsets
            assert times is not None
            columns = [
                *shard.ids[part].columns,
                axis.restore(times[offsets[:-1]]),
                axis.restore(times[offsets[1:] - 1]),
                np.diff(offsets).astype(np.int32),
                as_lists(block),
                *([] if shard.labels is None else [shard.labels[part]]),
            ]
            yield from pa.table(columns, schema.names).to_batches()

    return Result(snapshot.shards.flat_map(batches), schema)


def _parts(value: Any) -> list[Any]:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str | bytes) else [value]


def _by_match(
    snapshot: Snapshot, pattern: Given, options: Matching, change: Callable[[Shard, Array], Shard]
) -> Snapshot:
    """`change` is told for each sequence the last step of its match, or else the step past its end."""
    constraints = snapshot.constraints(options)

    def changed(shard: Shard) -> Shard:
        block, ends = shard.block, shard.block.sequence_offsets[1:].copy()
        block = replace(block.positioned(), utilities=None)
        for found in located(block, pattern.trie, pattern.items, constraints, options.task_memory):
            assert found.part.positions is not None
            ends[found.sequences] = found.part.positions[found.steps[:, -1]]
        return change(shard, ends)

    cohort = derived(snapshot, snapshot.shards.map(changed))
    if cohort.sequences in (0, snapshot.sequences):  # or else some sequence holds all the items
        warn_of_absent(snapshot, pattern.items)
    return cohort


def _spelt_bytes(shard: Shard) -> Array:
    """About what each sequence takes as nested lists."""
    items = shard.block.items
    if items.type in (pa.string(), pa.binary()):
        widths = pc.binary_length(items).to_numpy().astype(np.int64)
    else:
        widths = np.full(len(items), items.type.bit_width // 8)
    totals = np.append(0, (widths + 2 * _BYTES_PER_OFFSET)[shard.block.codes].cumsum())
    return np.diff(totals[shard.block.event_offsets])
