"""From the supports in a stream's overlapping windows to those in the stream."""

import pyarrow as pa

from seqmine_spark.executors.interface import Distributed
from seqmine_spark.model.tree import Tree
from seqmine_spark.options import Query
from seqmine_spark.plan.snapshot import Snapshot
from seqmine_spark.plan.summing import as_tries, count_in
from seqmine_spark.search.matching.seams import Margins, Seams, corrected
from seqmine_spark.search.trie import Trie


def in_the_whole(
    stream: Snapshot, trees: Distributed[Tree], expected: float, items: pa.Array, query: Query
) -> Distributed[Tree]:
    """The seams settle nearly every pattern. The others are counted again in all the windows."""
    constraints = stream.constraints(query)

    def once(tree: Tree) -> Tree:
        nodes = tree.nodes.copy()
        nodes["score"] = 1
        return Tree(nodes)

    def recounted(tries: Distributed[tuple[int, Trie]]) -> Distributed[Tree]:
        return count_in(stream, tries, groups, lambda trie: (trie, items), query).map(lambda pair: pair[1])

    if not constraints.counts_occurrences:
        return trees.map(once)
    (tries, groups), span = as_tries(trees, expected), constraints.max_span
    if span is None:
        return recounted(tries)
    margins = stream.windows(query).shards.map(
        lambda each: Margins.of(each.block, each.facts.number, each.halo)
    )
    seams = margins.gather(lambda all_: [Seams.of(all_, span)]).keep()
    parts = (
        tries.pairs(seams)
        .map(
            lambda pair: (
                pair[0][0],
                *corrected(pair[0][1], pair[1][0], items, constraints, query.task_memory),
            )
        )
        .keep()
    )
    sure = parts.map(lambda part: part[1])
    if not any(parts.map(lambda part: len(part[2])).collect()):
        return sure
    return sure.union(recounted(parts.map(lambda part: (part[0], Trie.of(part[2]))).keep()))
