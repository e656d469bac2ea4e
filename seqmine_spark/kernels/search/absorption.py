"""Pruning for closed and maximal patterns.

A pattern is absorbed if one more item fits just before its last one at every end, so that the longer
pattern ends at exactly the same events. Whatever follows the one then follows the other, and nothing
below the shorter can be closed. In two copies of `a b c`, `a c` is absorbed by `a b c`, and `b` by `a b`.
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
def is_absorbed(db: Database, ends: Ends, stack: Stack, marks: Array, depth: int, settings: Record) -> bool:
    """Near items are tried first: where sequences share a long run, the nearest one already fits."""
    joins, opens_step = settings.absorbs_in_itemsets, stack.frames[depth].token & JOINS == 0
    settings.look = _FIRST_LOOK
    while True:
        settings.looked_short = False
        if joins and _fits_in_last_step(db.tokens, ends.events, stack, marks, depth, settings):
            return True
        if opens_step and _fits_before_last_step(db, ends, stack, marks, depth, settings, joins):
            return True
        if not settings.looked_short:
            return False
        settings.look *= _FURTHER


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
    tokens: Array, events: Array, stack: Stack, marks: Array, depth: int, settings: Record
) -> bool:
    node, first_tick = stack.frames[depth], settings.tick + 2
    settings.tick = first_tick + node.ends_to - node.ends_from
    for at in range(node.ends_from, node.ends_to):
        member, event, fitting = depth, wide(events[at]), False
        farthest = event - settings.look
        while tokens[event] & JOINS:
            if event == farthest:
                settings.looked_short = True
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
    db: Database, ends: Ends, stack: Stack, marks: Array, depth: int, settings: Record, joins: bool
) -> bool:
    node, parent = stack.frames[depth], stack.frames[depth - 1]
    spans = len(ends.span_to) > 0
    own_step = not (spans and (depth == 1 or not settings.hereditary))
    tick = first_tick = settings.tick + 2
    settings.tick = first_tick + node.ends_to - node.ends_from
    previous, between, beside, after = -1, -1, False, parent.ends_from
    for at in range(node.ends_from, node.ends_to):
        end = wide(ends.events[at])
        sequence = wide(db.links[end].sequence)
        if sequence == previous and not settings.bounded:
            continue
        previous, between, beside = sequence, -1, False
        # Walk back from the end, with the parent's last end before each event, and the last that reaches it.
        after = _seek_nearby(ends.events, after, parent.ends_to, end)
        near = reaching = after - 1
        event = step_start(db.tokens, end) - 1
        too_far = event - settings.look
        while event >= 0 and wide(db.links[event].next_to) > end:
            if event == too_far:
                settings.looked_short = True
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
    if beside or settings.hereditary or depth == 1:
        return True
    # Under a gap limit the extra step can bridge to more ends, and so to more sequences.
    middle = _follow(db, ends, parent.ends_from, parent.ends_to, between, node.ends_top)
    return bool(
        _follow(db, ends, node.ends_top, middle, node.token, middle) - middle == node.ends_to - node.ends_from
    )
