"""Which patterns set one group of sequences apart from the rest, and how surely."""

import dataclasses
from collections.abc import Iterable, Iterator
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from seqmine_spark.analysis.fields import no_patterns, pattern_field
from seqmine_spark.analysis.given import Given, as_block
from seqmine_spark.analysis.significance import fisher_p_values, q_values
from seqmine_spark.errors import InputError, TooManyPatternsError
from seqmine_spark.executors.source import Result
from seqmine_spark.ingest.shards import Shard
from seqmine_spark.kernels.runtime.jit import Array
from seqmine_spark.model.arrays import summed_by
from seqmine_spark.model.block import Block
from seqmine_spark.model.item_counts import ItemCounts
from seqmine_spark.model.nesting import as_lists
from seqmine_spark.model.results import PATTERN
from seqmine_spark.model.tree import Tree
from seqmine_spark.options import ContrastQuery
from seqmine_spark.plan import sampling
from seqmine_spark.plan.job import Job
from seqmine_spark.plan.snapshot import Snapshot
from seqmine_spark.plan.summing import counted_few
from seqmine_spark.search.filters import as_value, warn_of_absent_items
from seqmine_spark.search.findings.differences import (
    FEWEST_HOLDERS,
    LEVEL,
    TARGET_SUPPORT,
    Groups,
    differences,
)
from seqmine_spark.search.problem import Problem
from seqmine_spark.stages import stage

OTHER_SUPPORT = "other_support"
TARGET_SHARE, OTHER_SHARE = "target_share", "other_share"
GROWTH, P_VALUE, Q_VALUE = "growth", "p_value", "q_value"
EVENTS_IN_THE_SAMPLE = 1_000_000
_MEASURES = [
    *(pa.field(name, pa.int64()) for name in (TARGET_SUPPORT, OTHER_SUPPORT)),
    *(pa.field(name, pa.float64()) for name in (GROWTH, P_VALUE, Q_VALUE, TARGET_SHARE, OTHER_SHARE)),
]
_NO_DIFFERENCE = "No pattern tells the groups apart by more than chance would."
MAX_TESTS = 20_000_000


def contrast(snapshot: Snapshot, query: ContrastQuery) -> Result:
    groups = _group_sizes(snapshot, query.target)
    return (_strongest if query.top_k else _of_each)(snapshot, query, *groups)


def _of_each(snapshot: Snapshot, query: ContrastQuery, targets: int, others: int) -> Result:
    """The patterns are those of the query alone. Labels ride along as a tally, and choose nothing."""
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
    measures = _measures(inside, totals - inside, p, q_values(p, repeats), targets, others)

    def batches(tree: Tree) -> Iterator[pa.RecordBatch]:
        for rows in tree.batches(items):
            at = np.searchsorted(splits, _splits(tree, rows, targets))
            columns = {name: values[at] for name, values in measures.items()}
            yield pa.RecordBatch.from_pydict({PATTERN: as_lists(tree.spell(rows, items)), **columns})

    schema = _schema(snapshot, query, targets, found.threshold)
    return Result(trees.flat_map(batches), schema, (P_VALUE,), no_patterns(found.threshold, targets + others))


def _strongest(snapshot: Snapshot, query: ContrastQuery, targets: int, others: int) -> Result:
    """They are chosen on a sample, to which a small group gives more than its share, and tested on all."""
    constraints, threshold = snapshot.constraints(query), query.threshold(snapshot.sequences)
    wanted = sampling.share_for(snapshot, EVENTS_IN_THE_SAMPLE) * snapshot.sequences
    other_chance, target_chance = (
        min(1, max(wanted / 2, wanted - rest) / own) for own, rest in ((others, targets), (targets, others))
    )
    if query.item_filters:
        warn_of_absent_items(
            query, snapshot.item_counts(dataclasses.replace(query, min_support=Decimal(1), min_count=None))
        )

    def chances(shard: Shard) -> tuple[Block, Array]:
        block = _labelled(shard, query.target)
        return block, np.where(block.tallied[TARGET_SUPPORT], target_chance, other_chance)

    def choose(sample: Block) -> tuple[pa.Array, Array]:
        least = max(FEWEST_HOLDERS, int(threshold * min(target_chance, other_chance)))
        problem = Problem.of(query, constraints, least, ItemCounts.of(sample))
        found, log_shares = differences(constraints.prepare(sample).over(problem.items), problem)
        return as_lists(found), log_shares

    with stage("choose"):
        ((patterns, log_shares),) = (
            sampling.sample(snapshot, EVENTS_IN_THE_SAMPLE, chances).map(choose).collect()
        )
    schema, batches = _schema(snapshot, query, targets, threshold), []
    if len(patterns):
        given = Given.of([as_block(patterns)])
        counts = counted_few(
            snapshot, given.trie, given.items, query, lambda shard: _labelled(shard, query.target)
        )
        totals = counts.nodes["score"][given.nodes]
        inside = counts.tally(TARGET_SUPPORT)[given.nodes].astype(np.int64)
        p, by_total = np.empty(len(totals)), np.argsort(totals)
        p[by_total] = fisher_p_values(inside[by_total], totals[by_total], targets, others)
        measures = _measures(
            inside, totals - inside, p, np.minimum(p * np.exp(-log_shares), 1), targets, others
        )
        rows = np.argsort(-abs(Groups(targets, others).evidence(inside, totals - inside)), kind="stable")
        rows = rows[((measures[Q_VALUE] <= LEVEL) & (totals >= threshold))[rows]]
        batches = [pa.record_batch([patterns, *measures.values()], schema.names).take(rows)] * bool(len(rows))
    return Result(
        snapshot.executor.spread(batches),
        schema,
        if_empty=_NO_DIFFERENCE,
        is_empty=not batches,
        is_ranked=True,
    )


def _measures(
    inside: Array, outside: Array, p: Array, q: Array, targets: int, others: int
) -> dict[str, Array]:
    growth = np.divide(
        inside * float(others), outside * float(targets), out=np.full(len(p), np.inf), where=outside > 0
    )
    columns = inside, outside, growth, p, q, inside / targets, outside / others
    return {field.name: column for field, column in zip(_MEASURES, columns, strict=True)}


def _schema(snapshot: Snapshot, query: ContrastQuery, targets: int, threshold: int) -> pa.Schema:
    facts = {"threshold": threshold, "sequences": snapshot.sequences, "targets": targets}
    return pa.schema([pattern_field(snapshot, query, PATTERN, **facts), *_MEASURES])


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
    return summed_by(splits, repeats)
