"""What narrows a search: the query's filters, the bar for the top k, and the draw for a sample."""

import numpy as np

from seqmine_spark.kernels.runtime.generator import next_state
from seqmine_spark.kernels.runtime.jit import Array, Record, inlined, routine, wide
from seqmine_spark.kernels.search.events import JOINS
from seqmine_spark.kernels.search.state import ENDS, REQUIRED, STARTS

_LENGTHS, _SUPPORT_BANDS, _SIBLING_BANDS = 48, 24, 20
STRATA = _LENGTHS * _SUPPORT_BANDS * _SIBLING_BANDS


@inlined
def admit(node: Record, parent: Record, item: Record, criteria: Record) -> bool:
    """Carry the filters from a parent to its child. False if nothing from the child on can pass them."""
    joins = node.token & JOINS != 0
    node.itemset_size = parent.itemset_size + 1 if joins else 1
    node.missing = parent.missing - ((item.role & REQUIRED != 0) & (item.uses == 0))
    node.started = parent.started | (item.role & STARTS != 0)
    node.ended = (joins & parent.ended) | (item.role & ENDS != 0)
    if not parent.started and not joins and parent.itemset_size > 0:
        return False
    if not node.started and (
        node.token >> 1 > criteria.last_starter or node.itemset_size >= criteria.max_itemset_size
    ):
        return False
    return not (criteria.no_repeats and item.uses > 0)


@inlined
def joins_its_ancestor(frames: Array, items: Array, depth: int) -> bool:
    """An ancestor sorts before its descendants, so it would be in the itemset already."""
    item, clashes = frames[depth].token >> 1, False
    for member in range(depth - frames[depth].itemset_size + 1, depth):
        earlier = items[frames[member].token >> 1]
        clashes |= wide(earlier.below_from) <= item < wide(earlier.below_to)
    return clashes


@inlined
def passes(node: Record, depth: int, criteria: Record) -> bool:
    return bool(
        node.started
        & node.ended
        & (node.missing == 0)
        & (depth >= criteria.min_length)
        & (node.score >= criteria.threshold)
    )


@inlined
def lacking_roles(node: Record) -> int:
    """The roles that later items must have for a longer pattern to pass."""
    return int(REQUIRED * (node.missing > 0) | ENDS * (not node.ended))


@routine
def can_pass_below(node: Record, children: Array, items: Array) -> bool:
    """In a hereditary search, whatever item comes later is among the children already."""
    can_end, can_complete = node.ended, node.missing == 0
    for index in range(node.children_from, node.children_to):
        item = items[wide(children[index].token) >> 1]
        can_end |= item.role & ENDS != 0
        can_complete |= (item.role & REQUIRED != 0) & (item.uses == 0)
    return bool(can_end & can_complete)


@inlined
def rank(score: int, length: int, criteria: Record) -> int:
    """Higher for the pattern that top_k prefers."""
    return int((score << criteria.length_bits) + max((1 << criteria.length_bits) - 1 - length, 0))


@routine
def raise_bar(heap: Array, newcomer: int, criteria: Record) -> None:
    """Let a rank replace the lowest of the k best."""
    at = 0
    while 2 * at + 1 < len(heap):
        child = 2 * at + 1
        child += child + 1 < len(heap) and heap[child + 1] < heap[child]
        if heap[child] >= newcomer:
            break
        heap[at], at = heap[child], child
    heap[at] = newcomer
    criteria.threshold = max(criteria.threshold, heap[0] >> criteria.length_bits)


@routine
def draw(strata: Array, node: Record, parent: Record, depth: int, threshold: int, sampling: Record) -> bool:
    """Whether a sample goes on below a node, which then also stands for those passed over.

    This is Knuth's estimator with Chen's strata: patterns alike in length, support and number of siblings
    share a quota. A few long sequences can hold most patterns, and their many siblings give them away.
    """
    support = min(int(2 * np.log2(max(node.bound / max(threshold, 1), 1))), _SUPPORT_BANDS - 1)
    siblings = min(int(2 * np.log2(parent.children_to - parent.children_from)), _SIBLING_BANDS - 1)
    stratum = ((min(depth, _LENGTHS) - 1) * _SUPPORT_BANDS + support) * _SIBLING_BANDS + siblings
    quota = strata[stratum]
    if quota.prefix != sampling.prefix:
        quota.prefix, quota.weight = sampling.prefix, 0
    quota.weight += node.weight
    fair_weight = quota.weight / sampling.size
    if node.weight >= fair_weight:
        return True
    sampling.random = next_state(sampling.random)
    drawn = sampling.random / 2.0**64 < node.weight / fair_weight
    node.weight = fair_weight
    return bool(drawn)
