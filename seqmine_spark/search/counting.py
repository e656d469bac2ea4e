"""Counting given patterns: the one matcher behind support, rules, gsp and large data."""

from collections.abc import Iterable

import pyarrow as pa

from seqmine_spark.kernels.search.giants import MAX_GIANTS
from seqmine_spark.model.block import Block
from seqmine_spark.model.tree import Tree
from seqmine_spark.search.guide import Guide
from seqmine_spark.search.index import Index
from seqmine_spark.search.problem import Problem
from seqmine_spark.search.reach import Reach
from seqmine_spark.search.runner import Search

_ROWS_BEFORE_A_MERGE = 1 << 20


def total(trees: Iterable[Tree]) -> Tree:
    """The merged sum of many trees, of which few are held at a time."""
    held: list[Tree] = []
    rows = 0
    for tree in trees:
        held.append(tree)
        rows += len(tree)
        if rows > _ROWS_BEFORE_A_MERGE + 2 * len(held[0]):
            held = [Tree.concatenate(held).merged()]
            rows = len(held[0])
    return Tree.concatenate(held).merged()


def count(block: Block, problem: Problem, guide: Guide, extensions: bool = False) -> Tree:
    """The support in a restricted block of each reported pattern that occurs in it.

    With `extensions`, the guide opens at its deepest level, and the level below is counted too.
    """
    longest = guide.longest + extensions
    # A giant is only asked about patterns that are given or that occur elsewhere.
    max_giants = 0 if extensions or problem.utility else MAX_GIANTS
    indexes = (Index(part, problem.reach, max_giants) for part in block.split(problem.capacity))
    return total(
        batch for index in indexes for batch in Search(index, problem.at(0), longest=longest).batches(guide)
    )


def count_given(block: Block, guide: Guide, items: pa.Array, reach: Reach, task_memory: int) -> Tree:
    """The same for any block, and a guide in the codes of `items`."""
    problem = Problem.counting(items, reach, task_memory)
    return count(problem.restrict(block), problem, guide)


def aligned(counts: Tree, patterns: Tree) -> Tree:
    """The nodes of `patterns`, with the supports and tallies that `counts` has for them, or zeros."""
    blank = Tree.of(patterns.nodes["parent"], patterns.nodes["token"], patterns.nodes["length"], False)
    merged, places = Tree.concatenate([blank, counts]).merged_with_places()
    own = places[: len(blank)]
    blank.nodes["support"], blank.nodes["reported"] = merged.nodes["support"][own], patterns.nodes["reported"]
    return Tree(blank.nodes, merged.tallies[own])
