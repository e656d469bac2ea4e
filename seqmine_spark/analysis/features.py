"""Given patterns as a sparse vector for each sequence."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from seqmine_spark.analysis.fields import after_ids
from seqmine_spark.analysis.given import Given, as_block, given_tables, one_table, warn_of_absent
from seqmine_spark.errors import InputError
from seqmine_spark.executors.source import Result, Source
from seqmine_spark.ingest.shards import Shard
from seqmine_spark.kernels.runtime.jit import Array
from seqmine_spark.kernels.search.holders import by_sequence
from seqmine_spark.model.arrays import pooled, slices
from seqmine_spark.model.block import Block
from seqmine_spark.model.nesting import as_lists
from seqmine_spark.model.results import PATTERN
from seqmine_spark.model.schemas import VECTOR, noted
from seqmine_spark.options import Matching
from seqmine_spark.plan.snapshot import Snapshot
from seqmine_spark.search.constraints import Constraints
from seqmine_spark.search.index import Index
from seqmine_spark.search.matching.holders import holders
from seqmine_spark.search.problem import BYTES_PER_EVENT, Problem

FEATURES, INDEX = "features", "index"
MAX_FEATURES = 1_000_000
_ONES_IN_A_BATCH, _MOST_ONES = 1 << 20, 1 << 27
_BYTES_PER_ONE = 24


def features(snapshot: Snapshot, patterns: Source, options: Matching) -> Result:
    wanted = [PATTERN, *{INDEX} & {*patterns.schema.names}]
    table = one_table(
        given_tables(patterns, wanted, snapshot.item_type), MAX_FEATURES, "patterns for features"
    )
    if table is None:
        raise InputError("There are no patterns, so there would be no features. Give at least one.")
    constraints = snapshot.constraints(options)
    given = Given.of([as_block(table[PATTERN])])
    warn_of_absent(snapshot, given.items)
    index_of, names = _numbered(given, table[INDEX] if INDEX in table.column_names else None)
    size = max(names) + 1
    attributes = {
        "num_attrs": size,
        "attrs": {"binary": [{"idx": at, "name": names[at]} for at in sorted(names)]},
    }
    schema = after_ids(snapshot, noted(pa.field(FEATURES, VECTOR), {"ml_attr": attributes}))
    columns = schema.names

    def batches(shard: Shard) -> Iterator[pa.RecordBatch]:
        for ids, block in shard.split(options.task_memory // BYTES_PER_EVENT):
            for part, found in _holders(block, given, constraints, options.task_memory):
                offsets, indices = _by_sequence(*found, part.stop - part.start, index_of)
                for rows, vectors in _vectors(offsets, indices, size):
                    yield from pa.table([*ids[part][rows].columns, vectors], columns).to_batches()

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
) -> Iterator[tuple[slice, tuple[Array, Array, Array]]]:
    """Parts of the block, with each node's sequences in them. A part with too many to hold is halved."""
    problem, room = Problem.counting(given.items, constraints, task_memory), task_memory // _BYTES_PER_ONE
    block, start, rows = problem.restrict(block), 0, len(block)
    while start < len(block):
        part = slice(start, min(start + rows, len(block)))
        index = Index(block if rows == len(block) else block.take(part), constraints)
        most = max(min(room, _MOST_ONES), len(given.trie.tree))  # one sequence always fits
        found = next(holders(index, problem, given.trie, most))
        if len(found[2]) > most:
            rows //= 2
        else:
            yield part, found
            start = part.stop


def _by_sequence(
    nodes: Array, bounds: Array, sequences: Array, rows: int, index_of: Array
) -> tuple[Array, Array]:
    """Offsets, and the ascending indices of each sequence's ones."""
    order = np.argsort(index_of[nodes])
    offsets, indices = np.zeros(rows + 2, np.uint32), pooled(len(sequences), np.int32)
    by_sequence(sequences, bounds[order], bounds[order + 1], index_of[nodes[order]], offsets, indices)
    return offsets[:-1].view(np.int32), indices


def _vectors(offsets: Array, indices: Array, size: int) -> Iterator[tuple[slice, pa.StructArray]]:
    """Batches of sparse vectors in the layout of `pyspark.ml.linalg.VectorUDT`."""
    ones = np.ones(min(len(indices), _ONES_IN_A_BATCH + size))
    for rows in slices(np.diff(offsets) + 1, _ONES_IN_A_BATCH):
        own = offsets[rows.start : rows.stop + 1]
        columns = {
            "type": pa.array(np.zeros(len(own) - 1, np.int8)),
            "size": pa.array(np.full(len(own) - 1, size, np.int32)),
            "indices": pa.ListArray.from_arrays(own - own[0], indices[own[0] : own[-1]]),
            "values": pa.ListArray.from_arrays(own - own[0], ones[: own[-1] - own[0]]),
        }
        fields = [columns[each.name].cast(each.type) for each in VECTOR]
        yield rows, pa.StructArray.from_arrays(fields, fields=list(VECTOR))
