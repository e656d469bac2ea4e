"""The patterns that are worth most."""

import dataclasses
import math
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from seqmine_spark.analysis.fields import pattern_field
from seqmine_spark.errors import InputError
from seqmine_spark.executors.source import Result
from seqmine_spark.ingest.shards import Shard
from seqmine_spark.model.block import Block
from seqmine_spark.model.nesting import as_lists
from seqmine_spark.model.results import LENGTH, PATTERN, SUPPORT
from seqmine_spark.model.tree import Tree
from seqmine_spark.options import Query, Scope, UtilityQuery
from seqmine_spark.plan.job import Job
from seqmine_spark.plan.snapshot import Snapshot
from seqmine_spark.search.measure import UNITS, Measure, highest_worth
from seqmine_spark.search.sizing.utility_floors import from_outliers
from seqmine_spark.stages import stage

UTILITY = "utility"
MAX_TOTAL_UTILITY = 4e12


def high_utility(snapshot: Snapshot, asked: UtilityQuery) -> Result:
    query = Query(**Scope.among(vars(asked)).given(), min_count=1, top_k=asked.top_k)
    highest, assured = _weigh(snapshot, query)
    measure = Measure(max(math.ceil((asked.min_utility or 0) * UNITS), assured), highest)
    found = Job(snapshot, query, lambda shard: in_units(shard.block), measure).find()
    items, patterns = found.items, pattern_field(snapshot, asked, sequences=snapshot.sequences)
    return Result(
        found.trees.flat_map(lambda tree: utility_batches(tree, items)),
        pa.schema([patterns, (UTILITY, pa.float64()), (SUPPORT, pa.int64()), (LENGTH, pa.int32())]),
        (f"-{UTILITY}",),
        "No pattern is worth that much. Lower min_utility, or give top_k.",
        found.is_empty,
    )


def in_units(block: Block) -> Block:
    """Utilities as whole numbers, whose sums do not depend on their order, and a tally for support."""
    assert block.utilities is not None
    units = np.rint(block.utilities * UNITS).astype(np.int64)
    return dataclasses.replace(block, utilities=units, tallied={SUPPORT: np.ones(len(block), np.uint64)})


def utility_batches(tree: Tree, items: pa.Array) -> Iterator[pa.RecordBatch]:
    for rows in tree.batches(items):
        yield pa.RecordBatch.from_pydict(
            {
                PATTERN: as_lists(tree.spell(rows, items)),
                UTILITY: tree.nodes["score"][rows] / UNITS,
                SUPPORT: tree.tally(SUPPORT)[rows].astype(np.int64),
                LENGTH: tree.nodes["length"][rows],
            }
        )


def _weigh(snapshot: Snapshot, query: Query) -> tuple[int, int]:
    """The most that one sequence can add to a pattern, and a utility that top_k patterns surely reach.

    Refuses utilities that cannot be mined.
    """
    constraints = snapshot.constraints(query)

    def extremes(shard: Shard) -> tuple[float, float, int, int]:
        assert shard.block.utilities is not None
        total = float(shard.block.utilities.sum())
        if not (shard.least_utility >= 0 and total <= MAX_TOTAL_UTILITY):
            return shard.least_utility, total, 0, 0
        block = in_units(shard.block)
        assured = from_outliers(block, query, constraints) if query.top_k else 0
        return shard.least_utility, total, highest_worth(block, query.max_length), assured

    with stage("weigh"):
        least, totals, highest, assured = zip(
            (0.0, 0.0, 0, 0), *snapshot.shards.map(extremes).collect(), strict=True
        )
    if min(least) < 0:
        raise InputError(
            f"utility_col holds {min(least):g}, and a utility must not be negative. "
            "Filter returns and refunds out "
            'first: df.where("amount >= 0") in Python, or --where "amount >= 0" in a command.'
        )
    if not sum(totals) <= MAX_TOTAL_UTILITY:
        raise InputError(
            f"The utilities add up to {sum(totals):.3g}, and the limit is {MAX_TOTAL_UTILITY:g}. "
            "Use a larger unit."
        )
    return int(max(highest)), int(max(assured))
