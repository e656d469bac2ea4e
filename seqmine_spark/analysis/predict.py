"""What is about to happen in each sequence, by the rules that fire at its end."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import types as T

from seqmine_spark.analysis.rules import ANTECEDENT, CONFIDENCE, CONSEQUENT
from seqmine_spark.engine.frames import id_schema, pattern_field
from seqmine_spark.engine.given import Given, one_table
from seqmine_spark.engine.shards import Shard
from seqmine_spark.engine.snapshot import Snapshot
from seqmine_spark.errors import InputError
from seqmine_spark.kernels.jit import Array
from seqmine_spark.mining.arrays import changes, owners, run_offsets, sort_order
from seqmine_spark.mining.block import Block
from seqmine_spark.mining.guide import Guide
from seqmine_spark.mining.lists import as_lists
from seqmine_spark.mining.matches import Matcher, Matches
from seqmine_spark.mining.reach import Reach
from seqmine_spark.mining.results import SUPPORT
from seqmine_spark.mining.tree import Tree
from seqmine_spark.options import Prediction

RANK = "rank"
MAX_RULES = 2_000_000
_PAIRS_AT_A_TIME = 1 << 21


class _Rules(NamedTuple):
    """The best first. Each side is a node of `sides`."""

    sides: Tree
    items: pa.Array
    antecedents: Array
    consequents: Array
    confidences: Array


def predict(snapshot: Snapshot, frame: DataFrame, options: Prediction) -> DataFrame:
    item_type, reach = snapshot.rows.item_type, Reach.of(options, snapshot.rows.scale)
    schema = id_schema(
        snapshot,
        T.StructField(CONSEQUENT, T.ArrayType(item_type)),
        pattern_field(ANTECEDENT, item_type, options),
    )
    names = schema.add(CONFIDENCE, "double").add(RANK, "integer").names
    table = one_table(snapshot, frame, MAX_RULES, "rules")
    rules = None if table is None else _ranked(table, snapshot.rows.arrow_item_type)

    def batches(shard: Shard) -> Iterator[pa.RecordBatch]:
        for ids, block in shard.split(options.task_memory) if rules else ():
            assert rules is not None
            sequences, best, ranks = _best_firing(block, rules, reach, options.top_n)
            columns = [
                as_lists(rules.sides.spell(rules.consequents[best], rules.items)).values,
                as_lists(rules.sides.spell(rules.antecedents[best], rules.items)),
                rules.confidences[best],
                (ranks + 1).astype(np.int32),
            ]
            yield from pa.table([*ids.take(pa.array(sequences)).columns, *columns], names).to_batches()

    return snapshot.shards.to_rows(batches, schema)


def _ranked(table: pa.Table, item_type: pa.DataType) -> _Rules:
    if table[CONFIDENCE].null_count or table[SUPPORT].null_count:
        raise InputError("A rule has no confidence or no support. Filter such rows out.")
    nested = pa.list_(pa.list_(table[ANTECEDENT].type.value_type.value_type))
    given = Given.of(
        pa.chunked_array(
            [chunk.cast(nested) for side in (ANTECEDENT, CONSEQUENT) for chunk in table[side].chunks]
        ),
        item_type,
    )
    tree, (antecedents, consequents) = given.guide.tree, np.split(given.nodes, 2)
    places = tree.item_order()
    keys = pa.table(
        [table[CONFIDENCE], table[SUPPORT], places[consequents], places[antecedents]], list("csqp")
    )
    order = pc.sort_indices(
        keys, [("c", "descending"), ("s", "descending"), ("q", "ascending"), ("p", "ascending")]
    ).to_numpy()
    return _Rules(
        tree, given.items, antecedents[order], consequents[order], table[CONFIDENCE].to_numpy()[order]
    )


def _best_firing(block: Block, rules: _Rules, reach: Reach, top_n: int) -> tuple[Array, Array, Array]:
    """The sequence, rule and rank of each prediction.

    Only the last match of an antecedent matters: it is the least likely to be followed or to be too old.
    """
    matcher = Matcher(block, rules.items, reach)
    last_seen = _LastSeen(matcher, _guide_to(rules.sides, rules.consequents))
    by_antecedent = sort_order(rules.antecedents)
    offsets = np.searchsorted(rules.antecedents[by_antecedent], np.arange(len(rules.sides) + 1))
    best = _Best(len(block), rules.consequents, top_n)
    for matches in matcher.each(_guide_to(rules.sides, rules.antecedents), last=True):
        is_open = _can_go_on(block, matcher, matches, reach)
        sequences, next_from = matches.sequences[is_open], matcher.links["next_from"][matches.ends[is_open]]
        own = by_antecedent[offsets[matches.node] : offsets[matches.node + 1]]
        for some in np.array_split(own, 1 + len(own) * len(sequences) // _PAIRS_AT_A_TIME):
            rule, at = np.nonzero(some[:, None] < best.bar[sequences])
            fires = last_seen.of(rules.consequents[some[rule]], sequences[at]) < next_from[at]
            best.add(sequences[at[fires]], some[rule[fires]])
    return best.ranked()


def _guide_to(sides: Tree, nodes: Array) -> Guide:
    """A guide with the numbering of `sides` that reports only these nodes."""
    return Guide.of(sides.reporting(np.bincount(nodes, minlength=len(sides)) > 0))


def _can_go_on(whole: Block, matcher: Matcher, matches: Matches, reach: Reach) -> Array:
    """Whether an event after the sequence's last could still extend each match."""
    is_open = np.ones(len(matches.sequences), bool)
    if (reach.max_gap, reach.max_span, reach.max_step) == (None, None, None):
        return is_open
    departures, steps = matcher.block.departures, matcher.steps(matches)
    assert departures is not None and whole.departures is not None
    past = whole.sequence_offsets[matches.sequences + 1].astype(np.int64)
    soonest = np.maximum(whole.departures[past - 1], departures[steps[:, -1]] + (reach.min_gap or 0))
    if reach.max_gap is not None:
        is_open &= soonest - departures[steps[:, -1]] <= reach.max_gap
    if reach.max_span is not None:
        is_open &= soonest - departures[steps[:, 0]] <= reach.max_span
    if matcher.block.positions is not None and reach.max_step is not None:
        is_open &= past - matcher.block.positions[steps[:, -1]] <= reach.max_step
    return is_open


class _LastSeen:
    """The last event at which each consequent occurs in each sequence."""

    def __init__(self, matcher: Matcher, consequents: Guide) -> None:
        found = [
            ((each.node << 32) + each.sequences.astype(np.int64), each.ends)
            for each in matcher.each(consequents, True)
        ]
        found.append((np.array([np.iinfo(np.int64).max]), np.array([-1])))
        self._keys, self._events = map(
            np.concatenate, zip(*sorted(found, key=lambda each: each[0][0]), strict=True)
        )

    def of(self, nodes: Array, sequences: Array) -> Array:
        keys = (nodes.astype(np.int64) << 32) + sequences
        at = np.searchsorted(self._keys, keys)
        return np.where(self._keys[at] == keys, self._events[at], -1)


class _Best:
    """The best rule of each sequence's best consequents. A lower rule number is better."""

    def __init__(self, sequences: int, consequents: Array, top_n: int) -> None:
        self._consequents, self._top_n = consequents, top_n
        self._pairs, self._unsorted = [(np.empty(0, np.uint32), np.empty(0, np.int64))], 0
        self.bar = np.full(sequences, len(consequents))
        """The rule that a newcomer has to beat."""

    def add(self, sequences: Array, rules: Array) -> None:
        self._pairs.append((sequences, rules))
        self._unsorted += len(rules)
        if self._unsorted > min(8 * self._top_n * len(self.bar), _PAIRS_AT_A_TIME):
            self.ranked()

    def ranked(self) -> tuple[Array, Array, Array]:
        sequences, rules = map(np.concatenate, zip(*self._pairs, strict=True))
        order = sort_order(sequences, self._consequents[rules], rules)
        order = order[changes(sequences[order], self._consequents[rules[order]])]
        order = order[sort_order(sequences[order], rules[order])]
        runs = run_offsets(changes(sequences[order]))
        ranks = np.arange(len(order)) - runs[owners(runs)]
        kept = ranks < self._top_n
        sequences, rules, ranks = sequences[order[kept]], rules[order[kept]], ranks[kept]
        self.bar[sequences[ranks == self._top_n - 1]] = rules[ranks == self._top_n - 1]
        self._pairs, self._unsorted = [(sequences, rules)], 0
        return sequences, rules, ranks
