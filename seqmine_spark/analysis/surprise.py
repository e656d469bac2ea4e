"""How much of a pattern's support is owed to order, and how much to its items going together."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from seqmine_spark.analysis.given import Given, as_block, given_tables, whole_patterns
from seqmine_spark.errors import InputError
from seqmine_spark.executors.source import Result, Source
from seqmine_spark.ingest.marks import are_marks
from seqmine_spark.ingest.shards import Shard
from seqmine_spark.model.arrays import groups as groups_of
from seqmine_spark.model.results import ANTECEDENT, CONSEQUENT, PATTERN, SUPPORT
from seqmine_spark.model.schemas import noted, notes_of, origin_of
from seqmine_spark.model.tree import Tree
from seqmine_spark.model.types import canonical
from seqmine_spark.options import Shuffling
from seqmine_spark.plan.sampling import lots
from seqmine_spark.plan.snapshot import Snapshot
from seqmine_spark.plan.summing import PATTERNS_IN_A_GROUP, count_each
from seqmine_spark.search.findings.shuffles import shuffled
from seqmine_spark.search.matching.counting import count, total
from seqmine_spark.search.problem import Problem
from seqmine_spark.stages import stage

EXPECTED, Z_SCORE = "expected", "z_score"


class _Tested(NamedTuple):
    table: pa.Table
    given: Given


def surprise(snapshot: Snapshot, result: Source, options: Shuffling) -> Result:
    schema, constraints = _schema(snapshot, result), snapshot.constraints(options)
    with stage("read patterns"):
        tables = given_tables(result, schema.names[:-2], snapshot.item_type, snapshot.executor).keep()
        size = sum(tables.map(lambda table: len(whole_patterns(table))).collect())
    groups = max(1, math.ceil(size / PATTERNS_IN_A_GROUP))

    def pieces(table: pa.Table) -> Iterable[tuple[int, pa.Table]]:
        return ((group, table.take(rows)) for group, rows in groups_of(np.arange(len(table)) % groups))

    def count_copies(shard: Shard, rows: _Tested) -> Tree:
        problem = Problem.counting(rows.given.items, constraints, options.task_memory)
        marks = are_marks(shard.block) if shard.has_marks else None
        copies = shuffled(shard.block, lots(shard), rows.given.items, constraints, options.shuffles, marks)
        return total(count(copy, problem, rows.given.trie) for copy in copies)

    def batches(rows: _Tested, counts: Tree) -> Iterator[pa.RecordBatch]:
        expected = counts.nodes["score"][rows.given.nodes] / options.shuffles
        z_scores = (rows.table[SUPPORT].to_numpy() - expected) / np.sqrt(np.maximum(expected, 1))
        columns = [*rows.table.columns, pa.array(expected), pa.array(z_scores)]
        typed = [column.cast(field.type) for column, field in zip(columns, schema, strict=True)]
        yield from pa.table(typed, schema.names).to_batches()

    subjects = tables.flat_map(pieces).group(groups, _together).keep()
    counted = count_each(
        snapshot.shards,
        len(snapshot.facts),
        subjects,
        groups,
        count_copies,
        lambda rows: rows.given.trie.tree,
    )
    return Result(counted.flat_map(lambda pair: batches(*pair)), schema, (f"-{Z_SCORE}",))


def _schema(snapshot: Snapshot, result: Source) -> pa.Schema:
    names, notes = result.schema.names, notes_of(result.schema)
    if SUPPORT not in names or not (PATTERN in names or {ANTECEDENT, CONSEQUENT} <= {*names}):
        raise InputError(
            f"surprise takes a result of patterns or rules, with supports. This has {', '.join(names)}."
        )
    if (sequences := origin_of(result.schema).get("sequences", snapshot.sequences)) != snapshot.sequences:
        raise InputError(
            f"The result was counted on {sequences:,} sequences, and this data has {snapshot.sequences:,}. "
            "Count its patterns here first, with support."
        )
    itemset = pa.list_(snapshot.item_type)
    types = {PATTERN: pa.list_(itemset), ANTECEDENT: pa.list_(itemset), CONSEQUENT: itemset}
    fields = [
        noted(pa.field(field.name, types.get(field.name, canonical(field.type))), notes.get(field.name, {}))
        for field in result.schema
        if field.name not in (EXPECTED, Z_SCORE)
    ]
    return pa.schema([*fields, (EXPECTED, pa.float64()), (Z_SCORE, pa.float64())])


def _together(number: int, parts: Iterator[pa.Table]) -> tuple[int, _Tested]:
    table = pa.concat_tables(parts)
    return number, _Tested(table, Given.of([as_block(whole_patterns(table))]))
