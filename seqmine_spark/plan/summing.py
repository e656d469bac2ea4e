"""Counts trees of patterns in every block, and sums the counts across the cluster."""

import math
from collections.abc import Callable, Iterator
from typing import TypeVar

import pyarrow as pa

from seqmine_spark.executors.interface import Distributed
from seqmine_spark.ingest.shards import Shard
from seqmine_spark.kernels.runtime.jit import Array
from seqmine_spark.model.block import Block
from seqmine_spark.model.tree import Tree
from seqmine_spark.options import Matching
from seqmine_spark.plan.snapshot import Snapshot
from seqmine_spark.plan.stream_matching import PatternsOf, joined_for_each
from seqmine_spark.search.matching.counting import aligned, count_given, total
from seqmine_spark.search.trie import Trie
from seqmine_spark.stages import stage

Data = TypeVar("Data")
Subject = TypeVar("Subject")

_BLOCKS_FOR_A_SUMMER = 64
PATTERNS_IN_A_GROUP = 300_000


def summed(counts: Distributed[Tree], blocks: int) -> Distributed[Tree]:
    """The sum of the blocks' counts. With many blocks, each task sums the patterns of some last items."""
    summers = math.ceil(blocks / _BLOCKS_FOR_A_SUMMER)
    if summers == 1:
        return counts.gather(total)
    parts = counts.flat_map(lambda tree: tree.parts(tree.nodes["token"][tree.reported] // 2 % summers))
    return parts.group(summers, lambda _, trees: total(trees))


def as_tries(trees: Distributed[Tree], expected: float) -> tuple[Distributed[tuple[int, Trie]], int]:
    """About so many patterns in numbered groups, kept; and the number of groups."""
    groups = max(1, math.ceil(expected / PATTERNS_IN_A_GROUP))
    parts = trees.flat_map(lambda tree: tree.by_family(groups))
    return parts.group(groups, lambda key, same: (key, Trie.of(Tree.concatenate(list(same))))).keep(), groups


def reads_subjects_once(blocks: int) -> bool:
    """If so, the subjects of `count_each` need only be settled, and their numbers do not matter."""
    return blocks == 1


def count_each(
    data: Distributed[Data],
    blocks: int,
    subjects: Distributed[tuple[int, Subject]],
    partitions: int,
    count: Callable[[Data, Subject], Tree],
    tree_of: Callable[[Subject], Tree],
) -> Distributed[tuple[Subject, Tree]]:
    """Each numbered subject, and its tree with the counts in all the data.

    The data and the subjects must be kept.
    """
    if reads_subjects_once(blocks):

        def alone(subject: Subject, block: Data) -> tuple[Subject, Tree]:
            return subject, aligned(count(block, subject), tree_of(subject))

        return subjects.pairs(data).map(lambda pair: alone(pair[0][1], pair[1]))

    def combine(_: int, parts: Iterator[Tree | list[Subject]]) -> tuple[Subject, Tree]:
        found: list[Subject] = []

        def counts() -> Iterator[Tree]:
            for part in parts:
                if isinstance(part, Tree):
                    yield part
                else:
                    found.extend(part)

        sums = total(counts())
        return found[0], aligned(sums, tree_of(found[0]))

    counts: Distributed[tuple[int, Tree | list[Subject]]]
    counts = data.pairs(subjects).map(lambda pair: (pair[1][0], count(pair[0], pair[1][1])))
    return counts.union(subjects.map(lambda numbered: (numbered[0], [numbered[1]]))).group(
        partitions, combine
    )


def count_in(
    snapshot: Snapshot,
    subjects: Distributed[tuple[int, Subject]],
    partitions: int,
    patterns_of: PatternsOf[Subject],
    options: Matching,
) -> Distributed[tuple[Subject, Tree]]:
    """As `count_each`, for the supports in a snapshot."""
    constraints = snapshot.constraints(options)

    def scored(subject: Subject, counts: Array) -> tuple[Subject, Tree]:
        nodes = patterns_of(subject)[0].tree.nodes.copy()
        nodes["score"] = counts
        return subject, Tree(nodes)

    if snapshot.is_cut:
        wholes = joined_for_each(snapshot, subjects, partitions, patterns_of, options)
        return wholes.map(lambda each: scored(each[1], each[2].counts))
    return count_each(
        snapshot.shards,
        len(snapshot.facts),
        subjects,
        partitions,
        lambda shard, subject: count_given(
            shard.block, *patterns_of(subject), constraints, options.task_memory
        ),
        lambda subject: patterns_of(subject)[0].tree,
    )


def counted_few(
    snapshot: Snapshot,
    trie: Trie,
    items: pa.Array,
    options: Matching,
    block_of: Callable[[Shard], Block] = lambda shard: shard.block,
) -> Tree:
    """The trie's tree with its counts in all the data, on the driver."""
    if snapshot.is_cut:
        one = snapshot.executor.spread([(0, trie)]).keep()
        return count_in(snapshot, one, 1, lambda trie: (trie, items), options).collect()[0][1]
    constraints, memory = snapshot.constraints(options), options.task_memory
    counts = snapshot.shards.map(lambda shard: count_given(block_of(shard), trie, items, constraints, memory))
    with stage("count"):
        return aligned(total(counts.collect()), trie.tree)
