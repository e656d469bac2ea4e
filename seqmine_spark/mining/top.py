"""top_k: the order of patterns, and the thresholds at which to look for the best."""

import functools
from collections.abc import Callable, Iterable
from typing import TypeVar

import numpy as np

from seqmine_spark.kernels.jit import Array
from seqmine_spark.kernels.steering import rank
from seqmine_spark.mining.tree import Tree

Found = TypeVar("Found")


def lowering(attempt: Callable[[int], tuple[Found, int]], k: int, start: int, floor: int) -> Found:
    """Try ever lower thresholds until one gives k patterns. `attempt` returns its result and the count."""
    threshold = max(start, floor)
    while True:
        found, count = attempt(threshold)
        if count >= k or threshold == floor:
            return found
        # The count grows at least with the square of a fall in the threshold, on most data.
        threshold = max(floor, int(threshold * min(max((count / k) ** 0.5, 0.5), 0.9)))


def best(tree: Tree, k: int) -> Tree:
    """The k best reported patterns: by support, then the shorter, then the smaller."""
    return tree.only(best_rows(tree, rank(tree.nodes["support"], tree.nodes["length"]), k))


def best_of(trees: Iterable[Tree], k: int) -> Tree:
    return functools.reduce(
        lambda kept, tree: best(Tree.concatenate([kept, tree]), k), trees, Tree.concatenate([])
    )


def best_rows(tree: Tree, ranks: Array, k: int) -> Array:
    """The k reported rows of highest rank. Ties go to the smaller pattern."""
    rows = tree.reported
    if len(rows) <= k:
        return rows
    ranks = ranks[rows]
    cut = np.partition(ranks, -k)[-k]
    above, tied = rows[ranks > cut], rows[ranks == cut]
    ties = tree.only(tied)
    return np.append(above, tied[np.argsort(ties.item_order()[ties.reported])[: k - len(above)]])
