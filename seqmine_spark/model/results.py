"""Found patterns as Arrow batches."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from seqmine_spark.errors import warn
from seqmine_spark.kernels.runtime.jit import Array
from seqmine_spark.model.nesting import as_lists
from seqmine_spark.model.tree import Tree

PATTERN, SUPPORT, RELATIVE_SUPPORT, LENGTH = "pattern", "support", "relative_support", "length"


def pattern_batch(tree: Tree, rows: Array, items: pa.Array, sequences: int) -> pa.RecordBatch:
    supports = tree.nodes["support"][rows]
    return pa.RecordBatch.from_pydict(
        {
            PATTERN: as_lists(tree.spell(rows, items)),
            SUPPORT: supports,
            RELATIVE_SUPPORT: supports / max(sequences, 1),
            LENGTH: tree.nodes["length"][rows],
        }
    )


def pattern_batches(tree: Tree, items: pa.Array, sequences: int) -> Iterator[pa.RecordBatch]:
    return (pattern_batch(tree, rows, items, sequences) for rows in tree.batches(items))


def pattern_schema(items: pa.Array) -> pa.Schema:
    return pattern_batch(Tree.concatenate([]), np.empty(0, np.int64), items, 1).schema


def warn_of_no_patterns(threshold: int, sequences: int) -> None:
    warn(
        f"No pattern is in {threshold:,} of the {sequences:,} sequences. Lower the threshold, loosen the "
        "limits and filters, or give top_k to see the most frequent patterns."
        if sequences
        else "There are no sequences to mine. Check that the input has rows without nulls."
    )
