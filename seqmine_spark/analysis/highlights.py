"""The few patterns that together describe the data in the fewest bits."""

import pyarrow as pa

from seqmine_spark.analysis.fields import pattern_schema
from seqmine_spark.analysis.given import Given, as_block
from seqmine_spark.executors.source import Result
from seqmine_spark.model.block import Block
from seqmine_spark.model.item_counts import ItemCounts
from seqmine_spark.model.results import PATTERN, RANK, pattern_batch
from seqmine_spark.options import HighlightQuery, Query, Scope
from seqmine_spark.plan import sampling
from seqmine_spark.plan.snapshot import Snapshot
from seqmine_spark.plan.summing import counted_few
from seqmine_spark.search.filters import warn_of_absent_items
from seqmine_spark.search.findings.describing import describe
from seqmine_spark.search.problem import Problem
from seqmine_spark.stages import stage

GAIN = "gain"
EVENTS_IN_THE_SAMPLE = 400_000
_NONE = (
    "No pattern stands out from chance. Loosen the limits and filters, or see patterns for the common ones."
)


def highlights(snapshot: Snapshot, asked: HighlightQuery) -> Result:
    """They are chosen on a sample, and counted on all the data."""
    query = Query.of(Scope.among(vars(asked)).given() | {"min_support": 1})
    constraints = snapshot.constraints(asked)
    schema = pa.schema([*pattern_schema(snapshot, asked), (RANK, pa.int32()), (GAIN, pa.float64())])
    share, events = sampling.share_for(snapshot, EVENTS_IN_THE_SAMPLE), snapshot.summary.events
    is_whole = events <= EVENTS_IN_THE_SAMPLE and not snapshot.is_cut
    if query.item_filters:
        warn_of_absent_items(query, snapshot.item_counts(query))
    if snapshot.is_cut:
        snapshot.windows(asked)  # refuses limits that do not cut it

    def choose(sample: Block) -> list[tuple[list[list[object]], float]]:
        problem = Problem.of(query, constraints, 1, ItemCounts.of(sample))
        scale, items = 1 if is_whole else events / max(len(sample.codes), 1), problem.items
        found = describe(constraints.prepare(sample).over(items), problem, asked.top_k) if len(items) else []
        return [
            ([[items[code] for code in step] for step in pattern], gain * scale) for pattern, gain in found
        ]

    with stage("choose"):
        sample = sampling.sample(snapshot, EVENTS_IN_THE_SAMPLE, lambda shard: (shard.block, share))
        chosen = sample.flat_map(choose).collect() if snapshot.sequences else []
    if not chosen:
        return Result(snapshot.executor.spread([]), schema, (RANK,), _NONE, is_empty=True)
    patterns, gains = zip(*chosen, strict=True)
    given = Given.of([as_block(pa.array(patterns, schema.field(PATTERN).type))])
    counts = counted_few(snapshot, given.trie, given.items, asked)
    columns = pattern_batch(counts, given.nodes, given.items, snapshot.sequences).columns
    ranks = pa.array(range(1, len(chosen) + 1), pa.int32())
    batch = pa.record_batch([*columns, ranks, pa.array(gains, pa.float64())], schema.names)
    return Result(snapshot.executor.spread([batch]), schema, (RANK,))
