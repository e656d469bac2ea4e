"""Given patterns as a sparse vector for each sequence."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from seqmine_spark.analysis.given import Given, as_block, given_tables, one_table, warn_of_absent
from seqmine_spark.errors import InputError
from seqmine_spark.executors.source import Result, Source
from seqmine_spark.ingest.shards import Shard
from seqmine_spark.kernels.runtime.jit import Array
from seqmine_spark.model.arrays import offsets_of, sort_order
from seqmine_spark.model.block import Block
from seqmine_spark.model.nesting import as_lists
from seqmine_spark.model.results import PATTERN
from seqmine_spark.model.schemas import VECTOR, noted
from seqmine_spark.options import Matching
from seqmine_spark.plan.snapshot import Snapshot
from seqmine_spark.search.constraints import Constraints
from seqmine_spark.search.matches import Matcher

FEATURES, INDEX = "features", "index"
MAX_FEATURES = 1_000_000
_ONES_IN_A_BATCH, _CELLS_AT_A_TIME = 1 << 23, 1 << 26
_BYTES_PER_ONE = 64


def features(snapshot: Snapshot, patterns: Source, options: Matching) -> Result:
    wanted = [PATTERN, *{INDEX} & {*patterns.schema.names}]
    table = one_table(
        given_tables(patterns, wanted, snapshot.item_type), MAX_FEATURES, "patterns for features"
    )
    if table is None:
        raise InputError("There are no patterns, so there would be no features. Give at least one.")
    constraints, given = (
        Constraints.of(options, snapshot.scale),
        Given.of([as_block(table[PATTERN])]),
    )
    warn_of_absent(snapshot, given.items)
    index_of, names = _numbered(given, table[INDEX] if INDEX in table.column_names else None)
    size = max(names) + 1
    attributes = {
        "num_attrs": size,
        "attrs": {"binary": [{"idx": at, "name": names[at]} for at in sorted(names)]},
    }
    schema = pa.schema([*snapshot.id_fields, noted(pa.field(FEATURES, VECTOR), {"ml_attr": attributes})])
    columns = schema.names

    def batches(shard: Shard) -> Iterator[pa.RecordBatch]:
        for ids, block in shard.split(options.task_memory, most_sequences=max(1, _CELLS_AT_A_TIME // size)):
            for part, found in _holders(block, given, constraints, options.task_memory):
                vectors = _vectors(found, part.stop - part.start, index_of, size)
                table = pa.table([*ids[part].columns, vectors], columns)
                yield from table.to_batches(max(1, _ONES_IN_A_BATCH // size))

    return Result(snapshot.shards.flat_map(batches), schema)


def _numbered(given: Given, indices: pa.ChunkedArray | None) -> tuple[Array, dict[int, str]]:
    """The index of each node of the trie, and the name at each index."""
    tree = given.trie.tree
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


def _holders(
    block: Block, given: Given, constraints: Constraints, task_memory: int
) -> Iterator[tuple[slice, list[tuple[int, Array]]]]:
    """Parts of the block, with each node's sequences in them. A part with too many to hold is halved."""
    start, rows = 0, len(block)
    while start < len(block):
        part, found, ones = slice(start, min(start + rows, len(block))), [], 0
        taken = block if rows == len(block) else block.take(part)
        for each in Matcher(taken, given.items, constraints, task_memory).each(given.trie):
            found.append((each.node, each.sequences))
            ones += len(each.sequences)
            if ones * _BYTES_PER_ONE > task_memory and rows > 1:
                rows //= 2
                break
        else:
            yield part, found
            start = part.stop


def _vectors(found: list[tuple[int, Array]], rows: int, index_of: Array, size: int) -> pa.StructArray:
    """Sparse vectors in the layout of `pyspark.ml.linalg.VectorUDT`."""
    sequences = np.concatenate([np.empty(0, np.uint32), *(each for _, each in found)])
    indices = np.repeat(
        index_of[[node for node, _ in found]].astype(np.int32), [len(each) for _, each in found]
    )
    offsets = offsets_of(np.bincount(sequences, minlength=rows)).view(np.int32)
    columns = {
        "type": pa.array(np.zeros(rows, np.int8)),
        "size": pa.array(np.full(rows, size, np.int32)),
        "indices": pa.ListArray.from_arrays(offsets, indices[sort_order(sequences, indices)]),
        "values": pa.ListArray.from_arrays(offsets, np.ones(len(indices))),
    }
    return pa.StructArray.from_arrays(
        [columns[each.name].cast(each.type) for each in VECTOR], fields=list(VECTOR)
    )
