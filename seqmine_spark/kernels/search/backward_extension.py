"""Pruning for closed and maximal patterns, after BIDE's backward scan.

A pattern extends backward if one more item fits just before its last one at every end, so that the longer
pattern ends at exactly the same events. Whatever follows the one then follows the other, and nothing
below the shorter can be closed. In two copies of `a b c`, `a c` extends to `a b c`, and `b` to `a b`.
"""

from seqmine_spark.kernels.runtime.jit import Array, Record, inlined, routine, wide
from seqmine_spark.kernels.search.events import JOINS, Database, seek, step_start
from seqmine_spark.kernels.search.prefixspan import window
from seqmine_spark.kernels.search.state import STARTS, Ends, Stack

# Where an item fits: as a step of its own, in the step before, or in the last step.
OWN_STEP, STEP_BEFORE, LAST_STEP = 0, 1, 2
PLACES = 3
# How many events are read back from each end at first, and the factor by which that grows.
_FIRST_LOOK, _FURTHER = 1, 8


@routine
def extends_backward(
    db: Database, ends: Ends, stack: Stack, marks: Array, depth: int, method: Record, scan: Record
) -> bool:
    """Near items are tried first: where sequences share a long run, the nearest one already fits."""
    joins, opens_step = scan.in_itemsets, stack.frames[depth].token & JOINS == 0
    scan.look = _FIRST_LOOK
    while True:
        scan.looked_short = False
        if joins and _fits_in_last_step(db.tokens, ends.events, stack, marks, depth, scan):
            return True
        if opens_step and _fits_before_last_step(db, ends, stack, marks, depth, method, scan):
            return True
        if not scan.looked_short:
            return False
        scan.look *= _FURTHER


@inlined
def _fits(marks: Array, token: int, place: int, tick: int, first_tick: int) -> bool:
    """Note that an item fits at this end. Returns whether it has done so at every end so far."""
    mark = PLACES * (token >> 1) + place
    if tick != first_tick and marks[mark] < tick - 1:
        return False
    marks[mark] = tick
    return True


@inlined
def _fits_in_last_step(
    tokens: Array, events: Array, stack: Stack, marks: Array, depth: int, scan: Record
) -> bool:
    node, first_tick = stack.frames[depth], scan.tick + 2
    scan.tick = first_tick + node.ends_to - node.ends_from
    for at in range(node.ends_from, node.ends_to):
        member, event, fitting = depth, wide(events[at]), False
        farthest = event - scan.look
        while tokens[event] & JOINS:
            if event == farthest:
                scan.looked_short = True
                break
            event -= 1
            if (
                stack.frames[member].token & JOINS
                and wide(tokens[event]) >> 1 == stack.frames[member - 1].token >> 1
            ):
                member -= 1
            else:
                fitting |= _fits(
                    marks, wide(tokens[event]), LAST_STEP, first_tick + at - node.ends_from, first_tick
                )
        if not fitting:
            return False
    return True


@inlined
def _seek_nearby(ascending: Array, start: int, stop: int, value: int) -> int:
    """`seek`, for a place that is likely close to the start."""
    stride = 1
    while start + stride < stop and wide(ascending[start + stride]) < value:
        start, stride = start + stride, 2 * stride
    return seek(ascending, start, min(start + stride, stop), value)


@inlined
def _follow(db: Database, ends: Ends, start: int, stop: int, token: int, written: int) -> int:
    """Write the ends that one more step of `token` would have. Returns where they stop."""
    for at in range(start, stop):
        first, past = window(db.links, ends, at, stop)
        for event in range(first, past):
            ends.events[written] = event
            written += wide(db.tokens[event]) >> 1 == token >> 1
    return written


@inlined
def _fits_before_last_step(
    db: Database, ends: Ends, stack: Stack, marks: Array, depth: int, method: Record, scan: Record
) -> bool:
    node, parent = stack.frames[depth], stack.frames[depth - 1]
    spans, joins = len(ends.span_to) > 0, scan.in_itemsets
    own_step = not (spans and (depth == 1 or not method.hereditary))
    tick = first_tick = scan.tick + 2
    scan.tick = first_tick + node.ends_to - node.ends_from
    previous, between, beside, after = -1, -1, False, parent.ends_from
    for at in range(node.ends_from, node.ends_to):
        end = wide(ends.events[at])
        sequence = wide(db.links[end].sequence)
        if sequence == previous and not method.bounded:
            continue
        previous, between, beside = sequence, -1, False
        # Walk back from the end, with the parent's last end before each event, and the last that reaches it.
        after = _seek_nearby(ends.events, after, parent.ends_to, end)
        near = reaching = after - 1
        event = step_start(db.tokens, end) - 1
        too_far = event - scan.look
        while event >= 0 and wide(db.links[event].next_to) > end:
            if event == too_far:
                scan.looked_short = True
                break
            token, reaches_end = wide(db.tokens[event]), wide(db.links[event].next_from) <= end
            if depth == 1:
                reached = stack.items[token >> 1].role & STARTS != 0
            else:
                while near >= parent.ends_from and wide(ends.events[near]) >= event:
                    near -= 1
                if near < parent.ends_from or wide(db.links[ends.events[near]].sequence) != sequence:
                    break
                while (
                    reaching >= parent.ends_from and wide(db.links[ends.events[reaching]].next_from) > event
                ):
                    reaching -= 1
                reached = reaching >= parent.ends_from and event < wide(
                    db.links[ends.events[reaching]].next_to
                )
                reached = reached and (not spans or ends.span_to[reaching] == ends.span_to[at])
                shares_step = joins and event < wide(db.links[ends.events[near]].step_end)
                if reaches_end and shares_step and (not spans or ends.span_to[near] == ends.span_to[at]):
                    beside |= _fits(marks, token, STEP_BEFORE, tick, first_tick)
            if own_step and reached and reaches_end and _fits(marks, token, OWN_STEP, tick, first_tick):
                between = token
            event -= 1
        if between < 0 and not beside:
            return False
        tick += 1
    if beside or method.hereditary or depth == 1:
        return True
    # Under a gap limit the extra step can bridge to more ends, and so to more sequences.
    middle = _follow(db, ends, parent.ends_from, parent.ends_to, between, node.ends_top)
    return bool(
        _follow(db, ends, node.ends_top, middle, node.token, middle) - middle == node.ends_to - node.ends_from
    )
