"""Cross-checks a result against the reference miner."""

import dataclasses
import itertools
import random
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from seqmine_spark import reference
from seqmine_spark.analysis.recount import plain_sequences, recount
from seqmine_spark.engine.parcels import tables_of
from seqmine_spark.engine.snapshot import Snapshot
from seqmine_spark.errors import VerificationError
from seqmine_spark.mining.block import Block
from seqmine_spark.mining.census import ITEM, SEQUENCES, Census
from seqmine_spark.mining.estimate import estimate
from seqmine_spark.mining.filters import filter_items
from seqmine_spark.mining.modes import prepare
from seqmine_spark.mining.problem import Problem
from seqmine_spark.mining.reach import Reach
from seqmine_spark.mining.results import PATTERN, SUPPORT
from seqmine_spark.options import Query
from seqmine_spark.reference import Pattern
from seqmine_spark.stages import stage

# The reference mines again if patterns times sequences stay under this: at most about half a minute.
MOST_TESTS_TO_MINE_AGAIN = 3_000_000
_MOST_EVENTS_TO_MINE_AGAIN = 200_000
_FEWEST_SAMPLED, _MOST_SAMPLED, _SAMPLED_TESTS = 12, 300, 20_000_000
_LIKELY_ITEMS = 12


@dataclass(frozen=True)
class Verification:
    complete: bool
    """The data was mined again, and everything compared."""
    patterns: int
    extensions: int = 0

    def __str__(self) -> str:
        if self.complete:
            return f"Verified in full: the reference finds the same {self.patterns:,} patterns and supports."
        return (
            f"Verified by sample: the reference recounted {self.patterns:,} reported patterns and "
            f"{self.extensions:,} unreported extensions on all the data, and agrees."
        )


def verify(snapshot: Snapshot, result: DataFrame, query: Query) -> Verification:
    typed = filter_items(query, snapshot.rows.arrow_item_type)
    query = dataclasses.replace(query, **{name: items.to_pylist() for name, items in typed.items()})
    reach, rows = Reach.of(query, snapshot.rows.scale), result.select(PATTERN, SUPPORT)
    with stage("verify"):
        expected = _mined_again(snapshot, query, reach)
        if expected is None:
            return _by_sample(snapshot, rows, query, reach)
        reported = _supports(_collected(rows.limit(len(expected) + 1000)))
    _refuse(
        [f"{_shown(pattern)} is missing" for pattern in expected if pattern not in reported]
        + [f"{_shown(pattern)} is extra" for pattern in reported if pattern not in expected]
        + _miscounted(reported, expected)
    )
    return Verification(True, len(expected))


def _mined_again(snapshot: Snapshot, query: Query, reach: Reach) -> dict[Pattern, int] | None:
    def mine(blocks: Iterable[Block]) -> dict[Pattern, int] | None:
        blocks = list(blocks)
        census = Census.total(map(Census.of, blocks))
        problem = Problem.of(query, reach, query.threshold(census.sequences), census).unfiltered()
        index, mode = prepare(Block.concatenate([problem.restrict(block) for block in blocks]), problem)
        affordable = MOST_TESTS_TO_MINE_AGAIN / max(census.sequences, 100)
        if estimate(index, problem, mode, affordable).visited > affordable:
            return None
        sequences = [steps for block in blocks for steps in plain_sequences(block, block.items.to_pylist())]
        return reference.mine(sequences, query, reference.Bounds(*reach))

    if snapshot.summary.events > _MOST_EVENTS_TO_MINE_AGAIN:
        return None
    return (
        snapshot.shards.map(lambda shard: shard.block).gather(mine).collect()[0] if snapshot.sequences else {}
    )


def _by_sample(snapshot: Snapshot, rows: DataFrame, query: Query, reach: Reach) -> Verification:
    size = min(max(_SAMPLED_TESTS // snapshot.summary.events * 10, _FEWEST_SAMPLED), _MOST_SAMPLED)
    reported = _supports(_collected(rows.orderBy(F.xxhash64(PATTERN)).limit(size)))
    threshold = query.threshold(snapshot.sequences)
    unreported = _unreported(snapshot, rows, list(reported), query)[:size]
    wanted, bounds = [*reported, *unreported], reference.Bounds(*reach)
    counts = snapshot.shards.map(lambda shard: recount(shard.block, wanted, bounds)).collect()
    supports = {pattern: sum(count[pattern] for count in counts) for pattern in wanted}

    # An unreported pattern may tie with the last of the top k.
    count, least = rows.agg(F.count(SUPPORT), F.min(SUPPORT)).collect()[0] if query.top_k else (0, 0)
    bar = least + 1 if count == query.top_k else threshold
    faults = _miscounted(reported, supports)
    faults += [
        f"{_shown(pattern)} is extra"
        for pattern in reported
        if supports[pattern] < threshold or not reference.is_wanted(pattern, query)
    ]
    if query.kind == "all":
        faults += [f"{_shown(pattern)} is missing" for pattern in unreported if supports[pattern] >= bar]
    for pattern, longer in itertools.product(reported, unreported):
        if pattern in _parents(longer) and supports[longer] >= (
            threshold if query.kind == "maximal" else supports[pattern]
        ):
            faults += [f"{_shown(pattern)} is not {query.kind}"] * (query.kind in ("closed", "maximal"))
    _refuse(faults)
    return Verification(False, len(reported), len(unreported))


def _unreported(snapshot: Snapshot, rows: DataFrame, sample: list[Pattern], query: Query) -> list[Pattern]:
    """Extensions that the result lacks, shuffled. Those by the commonest items are likeliest to be missed."""
    census = snapshot.census(query)
    assert census is not None
    items = census.counts.sort_by([(SEQUENCES, "descending")])[ITEM][:_LIKELY_ITEMS].to_pylist()
    extensions = dict.fromkeys(
        longer for pattern in [(), *sample] for item in items for longer in _extended(pattern, item)
    )
    candidates = [pattern for pattern in extensions if reference.is_wanted(pattern, query)]
    asked = rows.sparkSession.createDataFrame(
        [(list(map(list, pattern)),) for pattern in candidates], rows.select(PATTERN).schema
    )
    there = {pattern for pattern, _ in _collected(rows.join(F.broadcast(asked), PATTERN, "left_semi"))}
    absent = [pattern for pattern in candidates if pattern not in there]
    return random.Random(0).sample(absent, len(absent))


def _extended(pattern: Pattern, item: Any) -> Iterator[Pattern]:
    yield (*pattern, (item,))
    if pattern and item not in pattern[-1]:
        yield reference.as_pattern([*pattern[:-1], (*pattern[-1], item)])


def _parents(pattern: Pattern) -> list[Pattern]:
    *before, last = pattern
    rests = (tuple(other for other in last if other != item) for item in last)
    return [(*before, rest) if rest else tuple(before) for rest in rests]


def _collected(rows: DataFrame) -> list[tuple[Pattern, int]]:
    """Through Arrow, as the items of the data come, so that equal items compare as equal."""
    collected = (row for table in tables_of(rows).collect() for row in table.to_pylist())
    return [(reference.as_pattern(row[PATTERN]), row[SUPPORT]) for row in collected]


def _supports(rows: list[tuple[Pattern, int]]) -> dict[Pattern, int]:
    times = Counter(pattern for pattern, _ in rows)
    _refuse([f"{_shown(pattern)} is reported {count} times" for pattern, count in times.items() if count > 1])
    return dict(rows)


def _miscounted(reported: dict[Pattern, int], truth: dict[Pattern, int]) -> list[str]:
    return [
        f"{_shown(pattern)} has support {truth[pattern]}, not {support}"
        for pattern, support in reported.items()
        if truth.get(pattern, support) != support
    ]


def _shown(pattern: Pattern) -> str:
    return str([list(itemset) for itemset in pattern])


def _refuse(faults: list[str]) -> None:
    if faults:
        more = f"; and {len(faults) - 5:,} more" if len(faults) > 5 else ""
        raise VerificationError(
            f"The reference miner disagrees: {'; '.join(faults[:5])}{more}. "
            "Check that the data and the options are those that gave the result; if so, report a fault."
        )
