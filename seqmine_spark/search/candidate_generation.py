"""GSP's candidate generation: `a b c` is a candidate if `a b` and `b c` are frequent.

Only the first and the last item are dropped, which keeps the join sound under every limit.
"""

import numpy as np

from seqmine_spark.kernels.search.events import JOINS
from seqmine_spark.model.arrays import ranges
from seqmine_spark.model.block import Block
from seqmine_spark.model.tree import ROOT, Tree
from seqmine_spark.search.matching.counting import count
from seqmine_spark.search.problem import Problem
from seqmine_spark.search.trie import Trie


def wanted(known: Tree, problem: Problem) -> Tree:
    return known.reporting(known.nodes["length"] >= problem.query.min_length)


def count_level(block: Block, problem: Problem, known: Tree, length: int) -> Tree:
    """One block's supports for the candidates of this length. `known` is the merged tree of shorter ones."""
    problem = problem.unfiltered()
    if length <= 2:
        # Every pair is a candidate, so those that occur are counted without being listed.
        counts = count(
            block,
            problem,
            Trie.of(Tree.of_items(len(problem.items)), opens=length == 2),
            extensions=length == 2,
        )
    else:
        counts = count(block, problem, Trie.of(_candidates(known, length)))
    return counts.reporting(counts.nodes["length"] == length)


def _candidates(known: Tree, length: int) -> Tree:
    parents, tokens = known.nodes["parent"].astype(np.int64), known.nodes["token"]
    keys = (parents << 32) + tokens
    # The node of each pattern without its first item.
    tails = np.full(len(known), ROOT)
    for depth, rows in enumerate(known.levels()[1:]):
        last = tokens[rows] if depth else tokens[rows] & ~np.uint32(JOINS)
        tails[rows] = np.searchsorted(keys, (tails[parents[rows]] << 32) + last)
    leaves, offsets = np.flatnonzero(known.nodes["length"] == length - 1), known.child_offsets()
    first, past = offsets[tails[leaves] + 1], offsets[tails[leaves] + 2]
    added = tokens[ranges(first, past)]
    tree = Tree.of(
        np.append(parents, np.repeat(leaves, past - first)),
        np.append(tokens, added),
        np.append(known.nodes["length"], np.full(len(added), length)),
        False,
    )
    return tree.only(len(known) + np.arange(len(added)))
