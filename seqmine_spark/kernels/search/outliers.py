"""Outliers: the few sequences that are far longer than the rest.

Reading one at every node would cost more than all the others together. So they stay out of the ends and
the tables, and a pattern that is nearly frequent without them is looked up in each one's own index.
"""

from seqmine_spark.kernels.runtime.jit import Array, inlined, routine, wide
from seqmine_spark.kernels.runtime.vectors import lowest_bit
from seqmine_spark.kernels.search.events import JOINS, Database, seek
from seqmine_spark.kernels.search.state import Outliers, Stack

MAX_OUTLIERS = 62


@inlined
def _holds_itemset(tokens: Array, frames: Array, depth: int, event: int) -> bool:
    """Whether the step of `event`, which has the item of `depth`, has the rest of that itemset."""
    while frames[depth].token & JOINS:
        if not tokens[event] & JOINS:
            return False
        event -= 1
        depth -= wide(tokens[event]) >> 1 == frames[depth - 1].token >> 1
    return True


@inlined
def _find(db: Database, frames: Array, depth: int, lists: int, start: int) -> int:
    """The first event from `start` on that ends the itemset of `depth`, or -1."""
    key = lists + (frames[depth].token >> 1)
    stop = wide(db.item_offsets[key + 1])
    for entry in range(seek(db.by_item, wide(db.item_offsets[key]), stop, start), stop):
        if _holds_itemset(db.tokens, frames, depth, wide(db.by_item[entry])):
            return wide(db.by_item[entry])
    return -1


@routine
def outliers_holding(db: Database, outliers: Outliers, stack: Stack, depth: int) -> int:
    """One bit for each outlier that holds the pattern at `depth`, of those that hold its parent."""
    frames, alphabet = stack.frames, len(stack.items)
    holding, left = 0, frames[depth - 1].outliers
    while left:
        outlier = lowest_bit(left)
        left &= left - 1
        start = outliers.earliest[depth - 1, outlier] if depth > 1 else 0
        if depth > 1 and not frames[depth].token & JOINS:
            start = wide(db.links[start].next_from)
        outliers.earliest[depth, outlier] = _find(db, frames, depth, (outlier + 1) * alphabet, start)
        holding |= wide(outliers.earliest[depth, outlier] >= 0) << outlier
    return holding
