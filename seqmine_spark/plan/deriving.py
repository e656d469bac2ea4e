"""Snapshots from snapshots. Each shard is made from the parent's of the same number."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from seqmine_spark.errors import InputError
from seqmine_spark.executors.interface import Distributed
from seqmine_spark.ingest.cleaning import as_array
from seqmine_spark.ingest.scattering import id_text, ranks
from seqmine_spark.ingest.shards import Shard
from seqmine_spark.kernels.runtime.jit import Array
from seqmine_spark.model.arrays import groups
from seqmine_spark.model.coding import encode
from seqmine_spark.model.hashing import spread
from seqmine_spark.plan.item_counting import count_parts
from seqmine_spark.plan.snapshot import COUNTS, Snapshot

# What travels to find a label: the ids, then the shard and the sequence, or else the label.
_SHARD, _SEQUENCE, _LABEL = "shard", "sequence", "label"


class _View(Snapshot):
    """Keeps only its item counts, and makes its shards from the parent's in each pass."""

    @cached_property
    def _kept(self) -> Distributed[Any]:
        counters = self._counters
        return self._read.flat_map(lambda shard: count_parts(shard, counters)).keep(lambda _: COUNTS)

    @property
    def parts(self) -> Distributed[Shard]:
        return self._read


def derived(parent: Snapshot, shards: Distributed[Shard], *, is_shuffled: bool = False) -> Snapshot:
    def with_own_facts(shard: Shard) -> Shard:
        """The parent has already warned of what it left out, and of items that look alike."""
        sizes = {"sequences": len(shard.block), "events": len(shard.block.codes)}
        return replace(shard, facts=shard.facts._replace(**sizes, left_out=Counter(), suspects=()))

    kinds = parent.axis, parent.item_type, parent.id_fields, parent.has_hierarchy
    is_stored = is_shuffled or _is_worth_storing(parent)
    return (Snapshot if is_stored else _View)(shards.map(with_own_facts), parent.size, *kinds)


def _is_worth_storing(parent: Snapshot) -> bool:
    """On Spark, storing a shard costs more than making it again. A lone shard has no item counts to keep."""
    return parent.executor.shares_memory or parent.size == 1


def shortened(shard: Shard, past_steps: Array) -> Shard:
    """Each sequence up to the given step. One that is left empty is dropped."""
    first_steps = shard.block.sequence_offsets[:-1]
    kept = np.flatnonzero(past_steps > first_steps)
    # As if what is kept of a sequence, and the rest of it, were two.
    halves = replace(shard.block, sequence_offsets=np.column_stack([first_steps, past_steps]).ravel())
    labels = None if shard.labels is None else shard.labels.take(kept)
    return replace(shard, block=halves.take(2 * kept), ids=shard.ids.take(kept), labels=labels)


def relabelled(
    parent: Snapshot, labels: Distributed[pa.Table], id_columns: int, label_type: pa.DataType
) -> Snapshot:
    """`labels` has the first so many id columns and then the label, in their types and without nulls.

    Ids meet their labels under a hash of their own, so no task holds more than its share of either.
    """
    size, names = parent.size, [f"id_{at}" for at in range(id_columns)]
    may_be_lost = not parent.executor.shares_memory

    def places(shard: Shard) -> pa.Table:
        rows = np.arange(len(shard.block), dtype=np.int32)
        columns = [*shard.ids.columns[:id_columns], np.full_like(rows, shard.facts.number), rows]
        return pa.table(columns, [*names, _SHARD, _SEQUENCE])

    def scattered(table: pa.Table) -> Iterator[tuple[int, pa.Table]]:
        parts = spread([as_array(table[name]) for name in names], size)
        return ((part, table.take(rows)) for part, rows in groups(parts))

    def with_labels(_: int, parts: Iterator[Shard | pa.Table]) -> Shard:
        shard, *found = sorted(parts, key=lambda part: not isinstance(part, Shard))
        values = pa.nulls(len(shard.block), label_type)
        if found:
            table = pa.concat_tables(found)
            values = as_array(table.sort_by(_SEQUENCE)[_LABEL])
        shard = replace(shard, labels=values)
        # The frame of labels, too, may give other rows when Spark computes a lost shard again.
        fingerprint = shard.fingerprint() if may_be_lost and found else 0
        return replace(shard, facts=shard.facts._replace(fingerprint=fingerprint))

    known = labels.map(lambda table: table.rename_columns([*names, _LABEL]))
    met = parent.shards.map(places).union(known).flat_map(scattered)
    answers = met.group(size, lambda _, tables: _looked_up(list(tables), names, label_type))
    numbered: Distributed[tuple[int, Shard | pa.Table]]
    numbered = parent.shards.map(lambda shard: (shard.facts.number, shard))
    shards = numbered.union(answers.flat_map(iter)).group(size, with_labels)
    return derived(parent, shards, is_shuffled=True)


def _looked_up(
    tables: list[pa.Table], names: list[str], label_type: pa.DataType
) -> list[tuple[int, pa.Table]]:
    """For each shard that asks, the labels of its sequences, null where there is none."""
    asking = [table for table in tables if _SHARD in table.column_names]
    known = [table for table in tables if _LABEL in table.column_names]
    if not asking:
        return []
    places = pa.concat_tables(asking)
    ids = pa.concat_tables(table.select(names) for table in [*asking, *known])
    numbers = ranks(ids.columns)
    asked, told = numbers[: len(places)], numbers[len(places) :]
    labels = pa.nulls(len(places), label_type)
    if known:
        distinct, codes = encode(pa.concat_tables(known)[_LABEL])
        code_of = np.full(int(numbers.max()) + 1, -1)
        code_of[told] = codes
        if (differs := code_of[told] != codes).any():
            name = id_text(ids, len(places) + int(differs.argmax()))
            raise InputError(f"The id {name} has two labels. Give each id one row in the frame of labels.")
        labels = distinct.take(pa.array(code_of[asked], mask=code_of[asked] < 0))
    found = pa.table({_SEQUENCE: places[_SEQUENCE], _LABEL: labels})
    return [(shard, found.take(rows)) for shard, rows in groups(places[_SHARD].to_numpy())]
