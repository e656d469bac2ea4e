"""Given patterns in a stream that is too long for one task."""

import functools
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TypeVar

import pyarrow as pa

from seqmine_spark.executors.interface import Distributed
from seqmine_spark.ingest.shards import Shard
from seqmine_spark.options import Matching
from seqmine_spark.plan.snapshot import Snapshot
from seqmine_spark.search.matching.crossing import Entries, Joined, WindowMatcher, entries, joined
from seqmine_spark.search.matching.matches import Matcher, NewMatcher
from seqmine_spark.search.trie import Trie

Subject = TypeVar("Subject")
PatternsOf = Callable[[Subject], tuple[Trie, pa.Array]]
"""A trie, and the items that its codes stand for."""


def joined_for_each(
    stream: Snapshot,
    subjects: Distributed[tuple[int, Subject]],
    partitions: int,
    patterns_of: PatternsOf[Subject],
    options: Matching,
    for_matches: bool = False,
) -> Distributed[tuple[int, Subject, Joined]]:
    """The numbered subjects must be kept."""
    constraints = stream.constraints(options)

    def enter(window: Shard, number: int, subject: Subject) -> tuple[int, Entries | list[Subject]]:
        trie, items = patterns_of(subject)
        matcher = WindowMatcher(window.block.positioned(), items, constraints, options.task_memory)
        return number, entries(matcher, trie, window.facts.number, window.first_step, window.halo)

    def join(number: int, parts: Iterator[Entries | list[Subject]]) -> tuple[int, Subject, Joined]:
        held = list(parts)
        ((subject,),) = (part for part in held if isinstance(part, list))
        windows, trie = (part for part in held if isinstance(part, Entries)), patterns_of(subject)[0]
        return number, subject, joined(windows, len(trie.tree), constraints.counts_occurrences, for_matches)

    found = stream.windows(options).shards.pairs(subjects).map(lambda pair: enter(pair[0], *pair[1]))
    return found.union(subjects.map(lambda each: (each[0], [each[1]]))).group(partitions, join)


def to_match(
    snapshot: Snapshot,
    subjects: Distributed[tuple[int, Subject]],
    partitions: int,
    patterns_of: PatternsOf[Subject],
    options: Matching,
) -> Distributed[tuple[Shard, int, Subject, NewMatcher]]:
    """Each shard with each numbered subject, and the matcher that gives the shard's part of the matches."""
    if not snapshot.is_cut:
        return snapshot.shards.pairs(subjects).map(lambda pair: (pair[0], *pair[1], Matcher))

    def resumed(
        window: Shard, number: int, subject: Subject, whole: Joined
    ) -> tuple[Shard, int, Subject, NewMatcher]:
        used_up = whole.used_up[window.facts.number] - window.first_step
        positioned = replace(window, block=window.block.positioned())
        return positioned, number, subject, functools.partial(WindowMatcher, used_up=used_up)

    wholes = joined_for_each(snapshot, subjects, partitions, patterns_of, options, for_matches=True).keep()
    return snapshot.windows(options).shards.pairs(wholes).map(lambda pair: resumed(pair[0], *pair[1]))
