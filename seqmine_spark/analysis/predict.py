"""What is about to happen in each sequence, by the rules that fire at its end."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from seqmine_spark.analysis.fields import after_ids, pattern_field
from seqmine_spark.analysis.given import Given, as_block, given_tables, nested, one_table
from seqmine_spark.analysis.rules import CONFIDENCE
from seqmine_spark.errors import InputError
from seqmine_spark.executors.source import Result, Source
from seqmine_spark.ingest.shards import Shard
from seqmine_spark.kernels.runtime.jit import Array
from seqmine_spark.model.arrays import slices
from seqmine_spark.model.nesting import as_lists
from seqmine_spark.model.results import ANTECEDENT, CONSEQUENT, RANK, SUPPORT
from seqmine_spark.model.tree import BYTES_IN_A_BATCH
from seqmine_spark.options import Prediction
from seqmine_spark.plan.snapshot import Snapshot
from seqmine_spark.search.matching.firing import Rules, best_firing
from seqmine_spark.search.problem import BYTES_PER_EVENT

MAX_RULES = 2_000_000
_CHOICES_AT_A_TIME = 1 << 21


def predict(snapshot: Snapshot, given: Source, options: Prediction) -> Result:
    sides = [(CONSEQUENT, pa.list_(snapshot.item_type)), pattern_field(snapshot, options, ANTECEDENT)]
    schema = after_ids(snapshot, *sides, (CONFIDENCE, pa.float64()), (RANK, pa.int32()))
    tables = given_tables(given, [ANTECEDENT, CONSEQUENT, CONFIDENCE, SUPPORT], snapshot.item_type)
    if (table := one_table(tables, MAX_RULES, "rules")) is None:
        return Result(snapshot.shards.flat_map(lambda _: []), schema)
    rules, confidences = best_first(table)
    constraints, names = snapshot.constraints(options), schema.names
    top_n = min(options.top_n, len(np.unique(rules.consequents)))

    def batches(shard: Shard) -> Iterator[pa.RecordBatch]:
        side_bytes = rules.sides.spelt_bytes(rules.items)
        rule_bytes = side_bytes[rules.antecedents] + side_bytes[rules.consequents]
        for ids, block in shard.split(
            options.task_memory // BYTES_PER_EVENT, max(1, _CHOICES_AT_A_TIME // top_n)
        ):
            found = best_firing(block, rules, constraints, top_n, options.task_memory)
            for part in slices(rule_bytes[found[2]], BYTES_IN_A_BATCH):
                sequences, ranks, best = (column[part] for column in found)
                columns = [
                    as_lists(rules.sides.spell(rules.consequents[best], rules.items)).values,
                    as_lists(rules.sides.spell(rules.antecedents[best], rules.items)),
                    confidences[best],
                    (ranks + 1).astype(np.int32),
                ]
                yield from pa.table([*ids.take(pa.array(sequences)).columns, *columns], names).to_batches()

    return Result(snapshot.shards.flat_map(batches), schema, (f"-{CONFIDENCE}",))


def best_first(table: pa.Table) -> tuple[Rules, Array]:
    """The rules, the best first, and their confidences."""
    if table[CONFIDENCE].null_count or table[SUPPORT].null_count:
        raise InputError("A rule has no confidence or no support. Filter such rows out.")
    given = Given.of([as_block(table[ANTECEDENT]), as_block(nested(table[CONSEQUENT]))])
    tree, (antecedents, consequents) = given.trie.tree, np.split(given.nodes, 2)
    places = tree.item_order()
    keys = pa.table(
        [table[CONFIDENCE], table[SUPPORT], places[consequents], places[antecedents]], list("csqp")
    )
    order = pc.sort_indices(
        keys, [("c", "descending"), ("s", "descending"), ("q", "ascending"), ("p", "ascending")]
    ).to_numpy()
    rules = Rules(tree, given.items, antecedents[order], consequents[order])
    return rules, table[CONFIDENCE].to_numpy().astype(float)[order]
