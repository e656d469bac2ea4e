"""Given patterns applied to a database: how many sequences hold them, which, and as features."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from seqmine_spark.engine.counting import count_each
from seqmine_spark.engine.frames import id_schema, pattern_field, pattern_schema
from seqmine_spark.engine.given import Given, given_groups, one_table
from seqmine_spark.engine.shards import Shard
from seqmine_spark.engine.snapshot import Snapshot
from seqmine_spark.errors import InputError
from seqmine_spark.kernels.jit import Array
from seqmine_spark.mining.arrays import offsets_of, sort_order
from seqmine_spark.mining.counting import count_given
from seqmine_spark.mining.lists import as_lists
from seqmine_spark.mining.matches import Matcher
from seqmine_spark.mining.reach import Reach
from seqmine_spark.mining.results import PATTERN, pattern_batches
from seqmine_spark.options import Matching

TIMES, FEATURES, INDEX = "times", "features", "index"
MAX_FEATURES = 1_000_000
_ROWS_IN_A_BATCH = 1 << 16
_ONES_IN_A_BATCH = 1 << 23


def support(snapshot: Snapshot, patterns: DataFrame, options: Matching) -> DataFrame:
    reach, sequences = Reach.of(options, snapshot.rows.scale), snapshot.sequences
    groups, size = given_groups(snapshot, patterns)
    counted = count_each(
        snapshot.shards,
        groups,
        size,
        lambda shard, given: count_given(shard.block, given.guide, given.items, reach, options.task_memory),
        lambda given: given.guide.tree,
    )
    field = pattern_field(PATTERN, snapshot.rows.item_type, options, sequences=sequences)
    return counted.to_rows(
        lambda pair: pattern_batches(pair[1], pair[0].items, sequences), pattern_schema(field)
    )


def match(snapshot: Snapshot, patterns: DataFrame, options: Matching) -> DataFrame:
    reach = Reach.of(options, snapshot.rows.scale)
    schema = id_schema(snapshot, pattern_field(PATTERN, snapshot.rows.item_type, options))
    schema.add(TIMES, T.ArrayType(T.LongType()))
    pairs = snapshot.shards.pairs(given_groups(snapshot, patterns)[0])
    rows = pairs.to_rows(
        lambda pair: _match_batches(pair[0], pair[1][1], reach, options, schema.names), schema
    )
    return rows.withColumn(TIMES, F.transform(TIMES, lambda ticks: snapshot.rows.restore_time(ticks)))


def _match_batches(
    shard: Shard, given: Given, reach: Reach, options: Matching, names: list[str]
) -> Iterator[pa.RecordBatch]:
    for ids, block in shard.split(options.task_memory):
        matcher = Matcher(block, given.items, reach)
        assert matcher.block.first_times is not None
        found = ((each.node, each.sequences, matcher.steps(each)) for each in matcher.each(given.guide))
        for portion in _portions(found):
            nodes, sequences, steps = zip(*portion, strict=True)
            repeats = [len(each) for each in sequences]
            patterns = as_lists(given.guide.tree.spell(np.array(nodes), given.items))
            sizes = np.repeat([each.shape[1] for each in steps], repeats)
            times = matcher.block.first_times[np.concatenate([each.ravel() for each in steps])]
            columns = [
                *ids.take(pa.array(np.concatenate(sequences))).columns,
                patterns.take(np.repeat(np.arange(len(nodes)), repeats)),
                pa.ListArray.from_arrays(offsets_of(sizes).view(np.int32), times),
            ]
            yield from pa.table(columns, names).to_batches(_ROWS_IN_A_BATCH)


def _portions(found: Iterable[tuple[int, Array, Array]]) -> Iterator[list[tuple[int, Array, Array]]]:
    portion, rows = [], 0
    for each in found:
        portion.append(each)
        rows += len(each[1])
        if rows >= _ROWS_IN_A_BATCH:
            yield portion
            portion, rows = [], 0
    if portion:
        yield portion


def features(snapshot: Snapshot, patterns: DataFrame, options: Matching) -> DataFrame:
    from pyspark.ml.linalg import VectorUDT

    table = one_table(snapshot, patterns, MAX_FEATURES, "patterns for features")
    if table is None:
        raise InputError("There are no patterns, so there would be no features. Give at least one.")
    reach, given = (
        Reach.of(options, snapshot.rows.scale),
        Given.of(table[PATTERN], snapshot.rows.arrow_item_type),
    )
    index_of, names = _numbered(given, table[INDEX] if INDEX in table.column_names else None)
    size = max(names) + 1
    attributes = {
        "num_attrs": size,
        "attrs": {"binary": [{"idx": at, "name": names[at]} for at in sorted(names)]},
    }
    schema = id_schema(snapshot, T.StructField(FEATURES, VectorUDT(), metadata={"ml_attr": attributes}))
    columns = schema.names

    def batches(shard: Shard) -> Iterator[pa.RecordBatch]:
        # A sequence can hold every pattern, so the part must be small enough for that.
        for ids, block in shard.split(
            options.task_memory, most_sequences=max(1, 8 * _ONES_IN_A_BATCH // size)
        ):
            vectors = _vectors(Matcher(block, given.items, reach), given, index_of, size)
            yield from pa.table([*ids.columns, vectors], columns).to_batches(max(1, _ONES_IN_A_BATCH // size))

    return snapshot.shards.to_rows(batches, schema)


def _numbered(given: Given, indices: pa.ChunkedArray | None) -> tuple[Array, dict[int, str]]:
    """The index of each node of the guide, and the name at each index."""
    tree = given.guide.tree
    nodes, patterns = tree.reported, as_lists(tree.spell(tree.reported, given.items)).to_pylist()
    index_of = np.full(len(tree), MAX_FEATURES)
    if indices is None:
        index_of[nodes[np.argsort(tree.item_order()[nodes])]] = np.arange(len(nodes))
    elif pa.types.is_integer(indices.type) and not indices.null_count:
        np.minimum.at(index_of, given.nodes, indices.to_numpy())
    used = index_of[nodes]
    if used.min() < 0 or used.max() >= MAX_FEATURES or len(np.unique(used)) < len(used):
        raise InputError(
            f"The index column must give each pattern its own whole number from 0 to {MAX_FEATURES - 1:,}. "
            "Renumber it, or drop it."
        )
    labels = (" > ".join(" + ".join(map(str, itemset)) for itemset in pattern) for pattern in patterns)
    return index_of, dict(zip(used.tolist(), labels, strict=True))


def _vectors(matcher: Matcher, given: Given, index_of: Array, size: int) -> pa.StructArray:
    """Sparse vectors in the layout of `pyspark.ml.linalg.VectorUDT`."""
    found = [(each.node, each.sequences) for each in matcher.each(given.guide)]
    sequences = np.concatenate([np.empty(0, np.uint32), *(each for _, each in found)])
    indices = np.repeat(
        index_of[[node for node, _ in found]].astype(np.int32), [len(each) for _, each in found]
    )
    rows = len(matcher.block)
    offsets = offsets_of(np.bincount(sequences, minlength=rows)).view(np.int32)
    columns = {
        "type": pa.array(np.zeros(rows, np.int8)),
        "size": pa.array(np.full(rows, size, np.int32)),
        "indices": pa.ListArray.from_arrays(offsets, indices[sort_order(sequences, indices)]),
        "values": pa.ListArray.from_arrays(offsets, np.ones(len(indices))),
    }
    return pa.StructArray.from_arrays(list(columns.values()), list(columns))
