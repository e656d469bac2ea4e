"""top_k: the order of patterns, and the thresholds at which to look for the best."""

from collections.abc import Callable, Iterable
from typing import TypeVar

import numpy as np

from seqmine_spark.kernels.runtime.jit import Array
from seqmine_spark.model.tree import Tree

Found = TypeVar("Found")


def lowering(attempt: Callable[[int], tuple[Found, int]], k: int, start: int, floor: int) -> Found:
    """Try ever lower thresholds until one gives k patterns. `attempt` returns its result and the count."""
    threshold, before, fall = max(start, floor), 0, 1.0
    while True:
        found, count = attempt(threshold)
        if count >= k or threshold == floor:
            return found
        # The count grows at least with the square of a fall in the threshold, on most data.
        usual = min(max((count / k) ** 0.5, 0.5), 0.9)
        # While it does not grow at all, there may be fewer than k in the whole data.
        before, fall = count, fall * usual if count == before > 0 else usual
        threshold = max(floor, int(threshold * fall))


def best(tree: Tree, k: int) -> Tree:
    """The k best reported patterns: by score, then the shorter, then the smaller."""
    sure, tied = np.empty(0, np.int64), tree.reported
    for score in (_by_score, _by_shortness, _by_item_order):
        if (wanted := k - len(sure)) < len(tied):
            scores = score(tree, tied)
            cut = np.partition(scores, -wanted)[-wanted]
            sure, tied = np.append(sure, tied[scores > cut]), tied[scores == cut]
    return tree.only(np.append(sure, tied))


def best_of(trees: Iterable[Tree], k: int) -> Tree:
    leaders = Tree.concatenate([])
    for tree in trees:
        if len(tree.reported):
            leaders = best(Tree.concatenate([leaders, tree]), k)
    return leaders


def _by_score(tree: Tree, rows: Array) -> Array:
    return tree.nodes["score"][rows]


def _by_shortness(tree: Tree, rows: Array) -> Array:
    return -tree.nodes["length"][rows]


def _by_item_order(tree: Tree, rows: Array) -> Array:
    ties = tree.only(rows)
    return -ties.item_order()[ties.reported]
