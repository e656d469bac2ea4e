"""Reads patterns and rules that the user hands in, from any data or typed by hand."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from seqmine_spark.errors import InputError, warn
from seqmine_spark.executors.interface import Distributed, Executor
from seqmine_spark.executors.source import Source
from seqmine_spark.ingest.cleaning import as_array
from seqmine_spark.ingest.lists import read_lists
from seqmine_spark.ingest.shards import Shard
from seqmine_spark.kernels.runtime.jit import Array
from seqmine_spark.model.arrays import ascending_union, offsets_of
from seqmine_spark.model.arrays import groups as groups_of
from seqmine_spark.model.block import Block
from seqmine_spark.model.hashing import hashes, spread
from seqmine_spark.model.results import ANTECEDENT, CONSEQUENT, PATTERN
from seqmine_spark.model.tree import Tree
from seqmine_spark.model.types import canonical, innermost, type_name
from seqmine_spark.options import StepOptions
from seqmine_spark.plan.snapshot import Snapshot
from seqmine_spark.plan.summing import PATTERNS_IN_A_GROUP
from seqmine_spark.search.trie import Trie
from seqmine_spark.stages import stage

_ITEMS_SHOWN = 5
_DEPTHS = {PATTERN: 2, ANTECEDENT: 2, CONSEQUENT: 1}
# Libraries choose their own width or unit for these.
_FAMILIES = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_timestamp)


class Given(NamedTuple):
    """Distinct patterns as a trie over their own items."""

    trie: Trie
    items: pa.Array
    nodes: Array
    """The node of each pattern as it was listed."""

    @staticmethod
    def of(blocks: Sequence[Block]) -> "Given":
        patterns = Block.united(blocks)
        paths = Tree.spelling(patterns)
        trie, places = Trie.placing(paths)
        return Given(trie, patterns.items, places[paths.reported])

    def patterns(self) -> tuple[Trie, pa.Array]:
        return self.trie, self.items


def as_block(patterns: pa.Array | pa.ChunkedArray) -> Block:
    block, _ = read_lists(patterns, None, StepOptions(), timed=False)
    if len(block) < len(patterns) or pc.list_flatten(pc.list_flatten(patterns)).null_count:
        raise InputError("A pattern is null or empty, or has a null item. Filter such rows out.")
    return block


def nested(values: pa.Array | pa.ChunkedArray) -> pa.ListArray:
    """Each value as a list of one."""
    return pa.ListArray.from_arrays(np.arange(len(values) + 1, dtype=np.int32), as_array(values))


def whole_patterns(table: pa.Table) -> pa.Array:
    """Of a result of patterns or of rules. A rule's is its two sides, one after the other."""
    if PATTERN in table.column_names:
        return as_array(table[PATTERN])
    before = as_array(table[ANTECEDENT])
    sizes, steps = pc.list_value_length(before).fill_null(0).to_numpy(), before.flatten()
    order = np.insert(np.arange(len(steps)), sizes.cumsum(), len(steps) + np.arange(len(table)))
    steps = pa.concat_arrays([steps, as_array(table[CONSEQUENT]).cast(steps.type)]).take(order)
    return pa.ListArray.from_arrays(offsets_of(sizes + 1).view(np.int32), steps)


def given_tables(
    given: Source, names: Sequence[str], item_type: pa.DataType, executor: Executor | None = None
) -> Distributed[pa.Table]:
    """These columns, with the patterns among them as lists of itemsets of the data's items."""
    for name in names:
        if name not in given.schema.names:
            raise InputError(
                f"There is no column {name!r} among {', '.join(given.schema.names)}. "
                "Give a result that has one."
            )
        if name in _DEPTHS:
            _check_type(name, given.schema.field(name).type, item_type)

    def converted(table: pa.Table) -> pa.Table:
        columns = (
            _as_lists(table[name], item_type, _DEPTHS[name]) if name in _DEPTHS else table[name]
            for name in names
        )
        return pa.table(list(columns), list(names))

    return given.tables(names, executor).map(converted)


def given_groups(
    snapshot: Snapshot, given: Source, warns: bool = True
) -> tuple[Distributed[tuple[int, Given]], int]:
    """The patterns in numbered groups, kept, with equal patterns in one group; and the number of groups."""
    tables = given_tables(given, [PATTERN], snapshot.item_type, snapshot.executor)
    with stage("read patterns"):  # a bad pattern is refused now, not at the first action
        blocks = tables.map(lambda table: as_block(table[PATTERN])).keep()
        parts = blocks.map(lambda block: (len(block), block.used_items)).collect()
        groups = max(1, math.ceil(sum(size for size, _ in parts) / PATTERNS_IN_A_GROUP))
    if parts and warns:
        warn_of_absent(snapshot, ascending_union(items for _, items in parts))

    def pieces(block: Block) -> Iterable[tuple[int, Block]]:
        if groups == 1:
            return [(0, block)]
        sums = np.add.reduceat(hashes([block.items])[block.codes], block.event_offsets[:-1])
        return ((group, block.take(rows)) for group, rows in groups_of(spread([pa.array(sums)], groups)))

    grouped = blocks.flat_map(pieces).group(groups, lambda number, parts: (number, Given.of(list(parts))))
    return grouped.keep(), groups


def warn_of_absent(snapshot: Snapshot, items: pa.Array) -> None:
    """Of the items of given patterns that no sequence holds."""

    def held(shards: Iterable[Shard]) -> list[Array]:
        is_held = np.zeros(len(items), bool)
        for shard in shards:
            is_held |= pc.is_in(items, value_set=shard.block.used_items).to_numpy(False)
        return [is_held]

    is_held = np.any([np.zeros(len(items), bool), *snapshot.parts.pipe(held).collect()], axis=0)
    absent = items.filter(pa.array(~is_held))
    if len(absent):
        shown = ", ".join(map(repr, absent[:_ITEMS_SHOWN].to_pylist()))
        more = f" and {len(absent) - _ITEMS_SHOWN:,} more" * (len(absent) > _ITEMS_SHOWN)
        warn(f"A given pattern names an item that never occurs: {shown}{more}. Check the spelling.")


def one_table(tables: Distributed[pa.Table], limit: int, what: str) -> pa.Table | None:
    """All the rows, for a job that needs every pattern in each task. None if there are none."""

    def within_limit(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
        rows = 0
        for table in tables:
            if (rows := rows + len(table)) > limit:
                raise InputError(
                    f"There are more than {limit:,} {what}, which is the limit. Keep only the best of them."
                )
            yield table

    parts = tables.pipe(within_limit).gather(lambda parts: list(within_limit(parts))).collect()
    return pa.concat_tables(parts[0]) if any(parts) else None


def _check_type(name: str, kind: pa.DataType, item_type: pa.DataType) -> None:
    items, depth = innermost(kind)
    is_alike = canonical(items) == item_type or any(test(items) and test(item_type) for test in _FAMILIES)
    if not (is_alike and 1 <= depth <= _DEPTHS[name]) and items != pa.null():
        wanted = pa.list_(item_type) if _DEPTHS[name] == 1 else pa.list_(pa.list_(item_type))
        raise InputError(
            f"Column {name} has type {type_name(canonical(kind))}, but this data needs {type_name(wanted)}. "
            "Cast the one or the other."
        )


def _as_lists(column: pa.ChunkedArray, item_type: pa.DataType, depth: int) -> pa.Array:
    """A flat list is a pattern of one item a step."""
    is_nested = innermost(column.type)[1] == 2
    try:
        lists = as_array(column.cast(pa.list_(pa.list_(item_type) if is_nested else item_type)))
    except pa.ArrowInvalid as error:
        raise InputError(f"A pattern has an item that the data's items cannot hold: {error}.") from None
    if is_nested or depth == 1:
        return lists
    sizes = pc.list_value_length(lists).fill_null(0).to_numpy()
    return pa.ListArray.from_arrays(offsets_of(sizes).view(np.int32), nested(lists.flatten()))
