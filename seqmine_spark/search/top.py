"""top_k: the order of patterns, and the thresholds at which to look for the best."""

from collections.abc import Callable, Iterable
from typing import TypeVar

import numpy as np

from seqmine_spark.errors import TooManyPatternsError
from seqmine_spark.kernels.runtime.jit import Array
from seqmine_spark.model.arrays import bundled
from seqmine_spark.model.tree import Tree

Found = TypeVar("Found")


def lowering(
    attempt: Callable[[int], tuple[Found, int]], k: int, start: int, floor: int, may_back_off: bool = False
) -> Found:
    """Try ever lower thresholds until one gives k patterns. `attempt` returns its result and the count.

    With `may_back_off`, a refused threshold is followed by higher ones, until none is left that may give k.
    """
    threshold, before, fall = max(start, floor), 0, 1.0
    too_high, refusal = None, None
    while True:
        try:
            found, count = attempt(threshold)
        except TooManyPatternsError as error:
            if not may_back_off or too_high == threshold + 1:
                raise
            refusal, floor = error, threshold + 1
            threshold = (threshold + too_high) // 2 if too_high else 2 * threshold
            continue
        if count < k and threshold == floor and refusal:
            raise refusal
        if count >= k or threshold == floor:
            return found
        # The count grows at least with the square of a fall in the threshold, on most data.
        usual = min(max((count / k) ** 0.5, 0.5), 0.9)
        # While it does not grow at all, there may be fewer than k in the whole data.
        before, fall, too_high = count, fall * usual if count == before > 0 else usual, threshold
        threshold = max((floor + threshold) // 2 if refusal else floor, int(threshold * fall))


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
    # A choice takes time in step with k, so it waits for as many newcomers.
    for newcomers in bundled(trees, lambda tree: len(tree.reported), k):
        leaders = best(Tree.concatenate([leaders, *newcomers]), k)
    return leaders


def _by_score(tree: Tree, rows: Array) -> Array:
    return tree.nodes["score"][rows]


def _by_shortness(tree: Tree, rows: Array) -> Array:
    return -tree.nodes["length"][rows]


def _by_item_order(tree: Tree, rows: Array) -> Array:
    ties = tree.only(rows)
    return -ties.item_order()[ties.reported]
