"""Found patterns as Arrow batches."""

from collections.abc import Iterator

import pyarrow as pa

from seqmine_spark.kernels.runtime.jit import Array
from seqmine_spark.model.nesting import as_lists
from seqmine_spark.model.tree import Tree

PATTERN, SUPPORT, RELATIVE_SUPPORT, LENGTH = "pattern", "support", "relative_support", "length"
ANTECEDENT, CONSEQUENT, RANK = "antecedent", "consequent", "rank"


def shares(supports: Array, sequences: int | None) -> Array | pa.Array:
    """Without a number of sequences, the supports count occurrences."""
    return pa.nulls(len(supports), pa.float64()) if sequences is None else supports / max(sequences, 1)


def pattern_batch(tree: Tree, rows: Array, items: pa.Array, sequences: int | None) -> pa.RecordBatch:
    supports = tree.nodes["score"][rows]
    return pa.RecordBatch.from_pydict(
        {
            PATTERN: as_lists(tree.spell(rows, items)),
            SUPPORT: supports,
            RELATIVE_SUPPORT: shares(supports, sequences),
            LENGTH: tree.nodes["length"][rows],
        }
    )


def pattern_batches(tree: Tree, items: pa.Array, sequences: int | None) -> Iterator[pa.RecordBatch]:
    return (pattern_batch(tree, rows, items, sequences) for rows in tree.batches(items))
