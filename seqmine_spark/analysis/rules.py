"""Rules: a pattern's last itemset, and how reliably it follows the rest."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from seqmine_spark.analysis.fields import SUPPORTS, no_patterns, pattern_field
from seqmine_spark.executors.interface import Distributed
from seqmine_spark.executors.source import Result
from seqmine_spark.kernels.runtime.jit import Array
from seqmine_spark.model.arrays import bundled, slices
from seqmine_spark.model.nesting import as_lists
from seqmine_spark.model.results import ANTECEDENT, CONSEQUENT, RELATIVE_SUPPORT, SUPPORT, shares
from seqmine_spark.model.tree import BYTES_IN_A_BATCH, ROOT, Tree
from seqmine_spark.options import RuleQuery
from seqmine_spark.plan.job import Found, Job
from seqmine_spark.plan.snapshot import Snapshot
from seqmine_spark.plan.summing import PATTERNS_IN_A_GROUP, count_in, reads_subjects_once
from seqmine_spark.search.trie import Trie

CONFIDENCE, LIFT = "confidence", "lift"
_NO_RULES = "There is no rule. Lower the threshold or min_confidence, or loosen the limits and filters."


class _Rules(NamedTuple):
    """For each rule, its support and the nodes of its two sides in `sides`."""

    sides: Trie
    antecedents: Array
    consequents: Array
    supports: Array


def rules(snapshot: Snapshot, query: RuleQuery) -> Result:
    """Both sides are counted afresh, on all the data: a filter may have kept them out of the search."""
    found = Job(snapshot, query).find()
    items, sequences = found.items, snapshot.sequences
    counted = count_in(snapshot, *_grouped(snapshot, found), lambda rules: (rules.sides, items), query)
    antecedents = pattern_field(snapshot, query, ANTECEDENT, threshold=found.threshold, sequences=sequences)
    measures = [*SUPPORTS, (CONFIDENCE, pa.float64()), (LIFT, pa.float64())]
    return Result(
        counted.flat_map(lambda pair: _batches(*pair, items, sequences, query)),
        pa.schema([antecedents, (CONSEQUENT, pa.list_(snapshot.item_type)), *measures]),
        (f"-{CONFIDENCE}", f"-{SUPPORT}"),
        no_patterns(found.threshold, sequences) if found.is_empty else _NO_RULES,
        found.is_empty,
    )


def _grouped(snapshot: Snapshot, found: Found) -> tuple[Distributed[tuple[int, _Rules]], int]:
    """Each group costs a pass over every shard. With one shard, rules stay in the task that found them."""
    if reads_subjects_once(len(snapshot.facts)):
        bundles = found.trees.pipe(lambda trees: bundled(trees, len, PATTERNS_IN_A_GROUP))
        return bundles.map(lambda trees: (0, _split(Tree.concatenate(trees)))).settle(), 1
    groups = max(
        1,
        math.ceil(found.expected / PATTERNS_IN_A_GROUP),
        min(snapshot.executor.cores, int(found.expected) // 20_000),
    )
    parts = found.trees.flat_map(lambda tree: tree.by_family(groups))
    return parts.group(groups, lambda key, trees: (key, _split(Tree.concatenate(list(trees))))).keep(), groups


def _split(tree: Tree) -> _Rules:
    steps, before_steps = tree.last_itemsets()
    rows = tree.reported[before_steps[tree.reported] != ROOT]
    antecedents = before_steps[rows]
    is_antecedent = np.zeros(len(tree), bool)
    is_antecedent[antecedents] = True
    before, after = tree.only(np.flatnonzero(is_antecedent)), steps.only(rows)
    sides, places = Trie.placing(Tree.concatenate([before, after]))
    return _Rules(
        sides,
        places[before.reported][np.cumsum(is_antecedent)[antecedents] - 1],
        places[len(before) + after.reported],
        tree.nodes["score"][rows],
    )


def _batches(
    rules: _Rules, sides: Tree, items: pa.Array, sequences: int, query: RuleQuery
) -> Iterator[pa.RecordBatch]:
    support_of = sides.nodes["score"]
    confidences = rules.supports / support_of[rules.antecedents]
    kept = np.flatnonzero(confidences >= float(query.min_confidence))
    sizes = sides.spelt_bytes(items)
    for part in slices(sizes[rules.antecedents[kept]] + sizes[rules.consequents[kept]], BYTES_IN_A_BATCH):
        rows = kept[part]
        lifts = confidences[rows] * sequences / support_of[rules.consequents[rows]]
        yield pa.RecordBatch.from_pydict(
            {
                ANTECEDENT: as_lists(sides.spell(rules.antecedents[rows], items)),
                CONSEQUENT: as_lists(sides.spell(rules.consequents[rows], items)).values,
                SUPPORT: rules.supports[rows],
                RELATIVE_SUPPORT: shares(
                    rules.supports[rows], None if query.counts_occurrences else sequences
                ),
                CONFIDENCE: confidences[rows],
                LIFT: pa.nulls(len(rows), pa.float64()) if query.limits.given() else lifts,
            }
        )
