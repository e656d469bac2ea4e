"""Reads patterns and rules that the user hands in, from any data or typed by hand."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql import types as T

from seqmine_spark.errors import InputError
from seqmine_spark.executors.spark.executor import Distributed, tables_of
from seqmine_spark.ingest.lists import read_lists
from seqmine_spark.kernels.runtime.jit import Array
from seqmine_spark.model.arrays import groups as groups_of
from seqmine_spark.model.block import Block
from seqmine_spark.model.hashing import hashes, spread
from seqmine_spark.model.results import PATTERN
from seqmine_spark.model.tree import Tree
from seqmine_spark.options import StepOptions
from seqmine_spark.plan.snapshot import Snapshot
from seqmine_spark.search.guide import Guide
from seqmine_spark.stages import stage

PATTERNS_IN_A_GROUP = 300_000


class Given(NamedTuple):
    """Distinct patterns as a guide over their own items."""

    guide: Guide
    items: pa.Array
    nodes: Array
    """The node of each pattern as it was listed."""

    @staticmethod
    def of(patterns: pa.Array | pa.ChunkedArray, item_type: pa.DataType) -> "Given":
        block = as_block(patterns, item_type)
        paths = Tree.spelling(block)
        guide, places = Guide.placing(paths)
        return Given(guide, block.items, places[paths.reported])


def as_block(patterns: pa.Array | pa.ChunkedArray, item_type: pa.DataType) -> Block:
    try:
        patterns = patterns.cast(pa.list_(pa.list_(item_type)))
    except pa.ArrowInvalid as error:
        raise InputError(f"A pattern has an item that the data's items cannot hold: {error}.") from None
    block, _ = read_lists(patterns, None, StepOptions(), timed=False)
    items = pc.list_flatten(pc.list_flatten(patterns))
    if len(block) < len(patterns) or items.null_count:
        raise InputError("A pattern is null or empty, or has a null item. Filter such rows out.")
    return block.over(block.items.filter(pa.array(block.counted[0]["events"] > 0)))


def as_frame(given: Any, spark: SparkSession, item_type: T.DataType) -> DataFrame:
    """A DataFrame as it is, or a list of patterns (lists of itemsets or items) as a `pattern` column."""
    if hasattr(given, "sparkSession"):
        return cast(DataFrame, given)
    try:
        given = list(given)
        if any(isinstance(pattern, str) for pattern in given):
            raise TypeError("a pattern is a list, not text")
        rows = [
            ([list(step) if isinstance(step, list | tuple | set) else [step] for step in each],)
            for each in given
        ]
        of_nothing = T.StructType().add(PATTERN, T.ArrayType(item_type))
        return spark.createDataFrame(rows, [PATTERN] if rows else of_nothing)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"Cannot read the patterns: {str(error).rstrip('.')}. "
            "Give a DataFrame or a list of patterns, such as [['a', 'b'], ['c']]."
        ) from None


def pattern_column(
    frame: DataFrame, name: str, item_type: T.DataType, is_itemset: bool = False
) -> tuple[Column, T.StructField]:
    """The column as array<array<T>>, and its field. Whole numbers of any width count as one type."""
    _require(frame, name)
    field, column = frame.schema[name], F.col(name)
    items, depth = field.dataType, 0
    while isinstance(items, T.ArrayType):
        items, depth = items.elementType, depth + 1
    is_same = items == item_type or (
        isinstance(items, T.IntegralType) and isinstance(item_type, T.IntegralType)
    )
    if not is_same or not 1 <= depth <= 2 - is_itemset:
        wanted = T.ArrayType(item_type if is_itemset else T.ArrayType(item_type))
        raise InputError(
            f"Column {name} has type {field.dataType.simpleString()}, but this data needs "
            f"{wanted.simpleString()}. Cast the one or the other."
        )
    if depth == 1:
        column = F.array(column) if is_itemset else F.transform(column, lambda item: F.array(item))
    return column.alias(name), field


def select(frame: DataFrame, *columns: Column | str) -> DataFrame:
    for name in columns:
        if isinstance(name, str):
            _require(frame, name)
    return frame.select(*columns)


def _require(frame: DataFrame, name: str) -> None:
    if name not in frame.columns:
        raise InputError(
            f"There is no column {name!r} among {', '.join(frame.columns)}. Give a result that has one."
        )


def given_groups(snapshot: Snapshot, patterns: DataFrame) -> tuple[Distributed[tuple[int, Given]], int]:
    """The patterns in numbered groups, kept, with equal patterns in one group; and the number of groups."""
    item_type = snapshot.rows.arrow_item_type
    listed = tables_of(patterns, snapshot.shards.storage).map(lambda table: table[PATTERN]).keep()
    with stage("read patterns"):  # a bad pattern is refused now, not at the first action
        count = sum(listed.map(lambda part: len(as_block(part, item_type))).collect())
    groups = max(1, math.ceil(count / PATTERNS_IN_A_GROUP))

    def pieces(part: pa.ChunkedArray) -> Iterable[tuple[int, pa.Array]]:
        if groups == 1:
            return [(0, part.combine_chunks())]
        block = as_block(part, item_type)
        sums = np.add.reduceat(hashes([block.items])[block.codes], block.event_offsets[:-1])
        keys = spread([pa.array(sums)], groups)
        return ((group, part.take(rows).combine_chunks()) for group, rows in groups_of(keys))

    grouped = listed.flat_map(pieces).group(
        groups, lambda number, parts: (number, Given.of(pa.chunked_array(list(parts)), item_type))
    )
    return grouped.keep(), groups


def one_table(frame: DataFrame, limit: int, what: str) -> pa.Table | None:
    """All the rows, for a job that needs every pattern in each task. None if there are none."""
    tables = tables_of(frame.limit(limit + 1)).collect()
    if sum(map(len, tables)) > limit:
        raise InputError(
            f"There are more than {limit:,} {what}, which is the limit. Keep only the best of them."
        )
    return pa.concat_tables(tables) if tables else None
