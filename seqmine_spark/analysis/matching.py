"""Given patterns applied to a database: how many sequences hold them, and which."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from seqmine_spark.analysis.fields import BY_SUPPORT, after_ids, pattern_field, pattern_schema
from seqmine_spark.analysis.given import Given, given_groups
from seqmine_spark.executors.source import Result, Source
from seqmine_spark.ingest.shards import Shard
from seqmine_spark.ingest.timing.ticks import TimeAxis
from seqmine_spark.kernels.runtime.jit import Array
from seqmine_spark.model.arrays import bundled
from seqmine_spark.model.repeating import repeated_lists
from seqmine_spark.model.results import pattern_batches
from seqmine_spark.model.tree import BYTES_IN_A_BATCH
from seqmine_spark.options import Matching
from seqmine_spark.plan.snapshot import Snapshot
from seqmine_spark.plan.stream_matching import to_match
from seqmine_spark.plan.summing import count_in
from seqmine_spark.search.constraints import Constraints
from seqmine_spark.search.matching.locating import events_to_locate_in
from seqmine_spark.search.matching.matches import Matcher, NewMatcher

TIMES = "times"
_ROWS_IN_A_BATCH = 1 << 16


def support(snapshot: Snapshot, patterns: Source, options: Matching) -> Result:
    sequences = None if options.counts_occurrences else snapshot.sequences
    counted = count_in(snapshot, *given_groups(snapshot, patterns), Given.patterns, options)
    batches = counted.flat_map(lambda pair: pattern_batches(pair[1], pair[0].items, sequences))
    return Result(batches, pattern_schema(snapshot, options), BY_SUPPORT)


def match(snapshot: Snapshot, patterns: Source, options: Matching) -> Result:
    constraints, axis = snapshot.constraints(options), snapshot.axis
    schema = after_ids(snapshot, pattern_field(snapshot, options), (TIMES, pa.list_(axis.type)))
    work, names = to_match(snapshot, *given_groups(snapshot, patterns), Given.patterns, options), schema.names
    return Result(
        work.flat_map(lambda each: _match_batches(each[0], *each[2:], constraints, axis, options, names)),
        schema,
    )


def _match_batches(
    shard: Shard,
    given: Given,
    new_matcher: NewMatcher,
    constraints: Constraints,
    axis: TimeAxis,
    options: Matching,
    names: list[str],
) -> Iterator[pa.RecordBatch]:
    row_bytes = given.trie.tree.spelt_bytes(given.items) + shard.ids.nbytes // max(len(shard.ids), 1)
    for ids, block in shard.split(events_to_locate_in(options.task_memory, given.trie)):
        matcher = new_matcher(block, given.items, constraints, options.task_memory)
        times = axis.restore(matcher.block.event_times)
        found = _in_pieces(matcher, given, row_bytes)
        for portion in bundled(found, lambda each: len(each[1]) * int(row_bytes[each[0]]), BYTES_IN_A_BATCH):
            nodes, sequences, steps = zip(*portion, strict=True)
            repeats = np.array([len(each) for each in sequences])
            patterns = given.trie.tree.spell(np.array(nodes), given.items)
            columns = [
                *ids.take(pa.array(np.concatenate(sequences))).columns,
                lists := repeated_lists(patterns, repeats),
                pa.ListArray.from_arrays(
                    lists.offsets, times.take(np.concatenate([each.ravel() for each in steps]))
                ),
            ]
            yield from pa.table(columns, names).to_batches(_ROWS_IN_A_BATCH)


def _in_pieces(matcher: Matcher, given: Given, row_bytes: Array) -> Iterator[tuple[int, Array, Array]]:
    """A node, some sequences that hold it, and the steps of their matches: no more than fill a batch."""
    for node, sequences, steps in matcher.located(given.trie):
        rows = max(1, BYTES_IN_A_BATCH // int(row_bytes[node]))
        for start in range(0, len(steps), rows):
            yield node, sequences[start : start + rows], steps[start : start + rows]
