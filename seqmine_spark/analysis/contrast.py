"""Which patterns set one group of sequences apart from the rest, and how surely."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from seqmine_spark.analysis.fields import no_patterns, pattern_field
from seqmine_spark.errors import InputError, TooManyPatternsError
from seqmine_spark.executors.source import Result
from seqmine_spark.ingest.shards import Shard
from seqmine_spark.kernels.runtime.jit import Array
from seqmine_spark.model.block import Block
from seqmine_spark.model.nesting import as_lists
from seqmine_spark.model.results import PATTERN
from seqmine_spark.model.tree import Tree
from seqmine_spark.options import ContrastQuery
from seqmine_spark.plan.job import Job
from seqmine_spark.plan.snapshot import Snapshot
from seqmine_spark.search.filters import as_value
from seqmine_spark.stages import stage

TARGET_SUPPORT, OTHER_SUPPORT, GROWTH, P_VALUE, Q_VALUE = (
    "target_support",
    "other_support",
    "growth",
    "p_value",
    "q_value",
)
MAX_TESTS = 20_000_000


def contrast(snapshot: Snapshot, query: ContrastQuery) -> Result:
    """The patterns are those of the query alone. Labels ride along as a tally, and choose nothing."""
    from seqmine_spark.analysis.statistics import fisher_p_values, q_values  # workers need no SciPy

    targets, others = _group_sizes(snapshot, query.target)
    found = Job(snapshot, query, lambda shard: _labelled(shard, query.target)).find()
    with stage("mine"):
        trees, items = found.trees.keep(), found.items
        parts = trees.map(lambda tree: np.unique(_splits(tree, tree.reported, targets), return_counts=True))
        splits, repeats = _merged(parts.pipe(lambda counts: [_merged(counts)]).collect())
    if repeats.sum() > MAX_TESTS:
        raise TooManyPatternsError(
            f"contrast tests at most {MAX_TESTS:,} patterns, and the query gives {repeats.sum():,}. "
            "Raise the threshold."
        )
    totals, inside = np.divmod(splits, targets + 1)
    p = fisher_p_values(inside, totals, targets, others)
    q = q_values(p, repeats)
    growth = np.divide(
        inside * float(others),
        (totals - inside) * float(targets),
        out=np.full(len(p), np.inf),
        where=totals > inside,
    )
    measures = {
        TARGET_SUPPORT: inside,
        OTHER_SUPPORT: totals - inside,
        GROWTH: growth,
        P_VALUE: p,
        Q_VALUE: q,
    }

    def batches(tree: Tree) -> Iterator[pa.RecordBatch]:
        for rows in tree.batches(items):
            at = np.searchsorted(splits, _splits(tree, rows, targets))
            columns = {name: values[at] for name, values in measures.items()}
            yield pa.RecordBatch.from_pydict({PATTERN: as_lists(tree.spell(rows, items)), **columns})

    field = pattern_field(snapshot, query, threshold=found.threshold, sequences=targets + others)
    schema = pa.schema([field, *((name, pa.from_numpy_dtype(each.dtype)) for name, each in measures.items())])
    return Result(trees.flat_map(batches), schema, (P_VALUE,), no_patterns(found.threshold, targets + others))


def _group_sizes(snapshot: Snapshot, target: object) -> tuple[int, int]:
    def sizes(shard: Shard) -> tuple[int, int, list[object]]:
        assert shard.labels is not None
        return (
            int(_is_target(shard, target).sum()),
            shard.labels.null_count,
            pc.unique(shard.labels)[:10].to_pylist(),
        )

    counts = snapshot.shards.map(sizes).collect()
    targets, unlabelled = (sum(count[column] for count in counts) for column in (0, 1))  # type: ignore[misc]
    if unlabelled:
        raise InputError(f"{unlabelled:,} sequences have no label. Fill label_col, or filter them out.")
    if targets in (0, snapshot.sequences):
        labels = list(dict.fromkeys(label for count in counts for label in count[2]))[:10]
        raise InputError(
            f"{'Every' if targets else 'No'} sequence has the label {target!r}, so there is "
            f"nothing to compare. Choose a target that some have. The labels include {labels}."
        )
    return targets, snapshot.sequences - targets


def _is_target(shard: Shard, target: object) -> Array:
    assert shard.labels is not None
    wanted: Array = pc.is_in(shard.labels, value_set=as_value("target", target, shard.labels.type)).to_numpy(
        False
    )
    return wanted


def _labelled(shard: Shard, target: object) -> Block:
    return shard.block.tallying({TARGET_SUPPORT: _is_target(shard, target)})


def _splits(tree: Tree, rows: Array, targets: int) -> Array:
    """Each pattern's support and target support as one number. Equal splits have equal statistics."""
    splits: Array = tree.nodes["score"][rows] * (targets + 1) + tree.tally(TARGET_SUPPORT)[rows].astype(
        np.int64
    )
    return splits


def _merged(counts: Iterable[tuple[Array, Array]]) -> tuple[Array, Array]:
    splits, repeats = map(np.concatenate, zip((np.empty(0, np.int64),) * 2, *counts, strict=True))
    distinct, places = np.unique(splits, return_inverse=True)
    return distinct, np.bincount(places, repeats).astype(np.int64)
