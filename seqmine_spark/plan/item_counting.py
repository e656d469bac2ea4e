"""Counts the items of each shard, and sums the counts in a few tasks that each have some of the items."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from seqmine_spark.ingest.shards import Facts, Shard
from seqmine_spark.model.arrays import counting_order
from seqmine_spark.model.hashing import spread
from seqmine_spark.model.item_counts import EVENTS, ItemCounts
from seqmine_spark.options import Query
from seqmine_spark.search.filters import watched_items


class CountPart(NamedTuple):
    """One task's part of the item counts."""

    item_counts: ItemCounts
    distinct: int
    facts: list[Facts]


def count_whole(shard: Shard, query: Query) -> CountPart:
    """The only shard need not list its rare items."""
    block = shard.block
    lists_all = query.item_filters or query.not_between or query.counts_occurrences
    item_counts = ItemCounts.of(block, 1 if lists_all else query.threshold(len(block)))
    wanted = sum_parts([CountPart(item_counts, 0, [shard.facts])], query)
    return wanted._replace(distinct=int(np.count_nonzero(block.counted[0][EVENTS])))


def count_parts(shard: Shard, counters: int) -> Iterator[tuple[int, CountPart]]:
    if not counters:
        return
    counts = ItemCounts.of(shard.block)
    order, offsets = counting_order(spread([counts.items], counters))
    offsets = np.pad(offsets, (0, counters), "edge")
    for counter in range(counters):
        part = counts.counts.take(order[offsets[counter] : offsets[counter + 1]])
        yield counter, CountPart(ItemCounts(counts.sequences, part), 0, [] if counter else [shard.facts])


def sum_parts(parts: Iterable[CountPart], query: Query) -> CountPart:
    parts = list(parts)
    item_counts = ItemCounts.total(part.item_counts for part in parts)
    wanted = item_counts.at_least(
        query.threshold(item_counts.sequences),
        watched_items(query, item_counts.items.type),
        query.counts_occurrences,
    )
    return CountPart(wanted, len(item_counts.counts), [facts for part in parts for facts in part.facts])
