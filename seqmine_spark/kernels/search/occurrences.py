"""Occurrences that do not overlap (Laxman, Sastry and Unnikrishnan): always take the match that ends first.

sequence       a a b a b b
`a b` ends         2   4 5
latest start       1   3 3      2 and 4 are taken, and 5 would share its start
"""

from seqmine_spark.kernels.runtime.jit import Array, Record, kernel, routine, wide
from seqmine_spark.kernels.runtime.vectors import prefetch
from seqmine_spark.kernels.search.state import Ends

_AHEAD = 24


@routine
def support(links: Array, ends: Ends, node: Record, least_repeats: int) -> int:
    """A pattern's occurrences or, given `least_repeats`, the sequences with so many. Others lose the ends."""
    total, kept, at = 0, node.ends_from, node.ends_from
    while at < node.ends_to:
        sequence, before, count, free = links[ends.events[at]].sequence, kept, 0, 0
        while at < node.ends_to and links[ends.events[at]].sequence == sequence:
            prefetch(links, wide(ends.events[min(at + _AHEAD, len(ends.events) - 1)]))
            event, start = ends.events[at], ends.span_to[at]
            is_taken = wide(start) >= free
            count, free = count + is_taken, wide(links[event].step_end) if is_taken else free
            ends.events[kept], ends.span_to[kept] = event, start
            at, kept = at + 1, kept + 1
        kept = kept if count >= least_repeats else before
        total += wide(count >= least_repeats) if least_repeats else count
    node.ends_to = kept
    return total


@kernel
def mark_taken(links: Array, events: Array, starts: Array, is_taken: Array) -> None:
    free = 0
    for at in range(len(events)):
        is_taken[at] = wide(starts[at]) >= free
        free = wide(links[events[at]].step_end) if is_taken[at] else free
