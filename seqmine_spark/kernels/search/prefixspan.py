"""The horizontal form (PrefixSpan): a pattern is the list of events at which its matches end.

What may follow those ends is listed. One pass over the list counts every extension, and a second hands
each frequent one its own ends. In `a (bc) a | b c | (ab)`, the pattern `b` ends at events 1, 4 and 7,
and the list has `(bc)`, `b a` and `b c`, which end at 2, 3 and 5.
"""

import numpy as np

from seqmine_spark.kernels.runtime import vectors as v
from seqmine_spark.kernels.runtime.jit import Array, Record, inlined, routine, wide
from seqmine_spark.kernels.search.events import JOINS, Database
from seqmine_spark.kernels.search.state import Counters, Ends, Extensions

# How many ends ahead the memory is asked for. Past a node's last end come those of its next sibling.
_AHEAD = 12


@routine
def first_ends(db: Database, ends: Ends, node: Record, all_ends: bool, keeps_starts: bool) -> int:
    """Give a pattern of one item its ends, from the index. Returns its support."""
    item, at = node.token >> 1, node.ends_top
    support, previous = 0, -1
    for entry in range(wide(db.item_offsets[item]), wide(db.item_offsets[item + 1])):
        event = db.by_item[entry]
        v.prefetch(db.links, wide(db.by_item[min(entry + 4 * _AHEAD, len(db.by_item) - 1)]))
        sequence = wide(db.links[event].sequence)
        ends.events[at] = event
        if len(db.span_to):
            ends.span_to[at] = event if keeps_starts else db.span_to[event]
        at += all_ends | (sequence != previous)
        support += sequence != previous
        previous = sequence
    node.ends_from, node.ends_to, node.ends_top = node.ends_top, at, at
    return support


@routine
def keep_before(links: Array, ends: Ends, deadlines: Array, node: Record) -> int:
    """Drop the ends that are not before their sequence's deadline. Returns the sequences that keep one."""
    kept, support, previous = node.ends_from, 0, -1
    for at in range(node.ends_from, node.ends_to if len(deadlines) else 0):
        event = ends.events[at]
        sequence = wide(links[event].sequence)
        ends.events[kept] = event
        if len(ends.span_to):
            ends.span_to[kept] = ends.span_to[at]
        is_early = event < deadlines[sequence]
        kept += is_early
        support += is_early & (sequence != previous)
        previous = sequence
    node.ends_to = kept
    return support


@inlined
def window(links: Array, ends: Ends, at: int, stop: int) -> tuple[int, int]:
    """The events that may follow an end, short of those that the next end reaches.

    A later end has a start that is no earlier, so it serves every event that both reach at least as well.
    """
    here = links[ends.events[np.uint64(at)]]
    past = wide(here.next_to)
    if at + 1 < stop:
        past = min(past, wide(links[ends.events[np.uint64(at + 1)]].next_from))
    return wide(here.next_from), past


@inlined
def count_token(counters: Counters, token: int, stamp: int, least: int, frequent: int) -> int:
    """Count one end, and note the token as it reaches `least` sequences. Returns how many are noted."""
    counter = counters.of_token[np.uint64(token)]
    is_new = counter.seen_in != stamp
    sequences = wide(counter.sequences) + is_new
    counter.sequences, counter.seen_in = sequences, stamp
    counter.ends += 1
    counters.frequent[np.uint64(frequent)] = token
    return frequent + wide(is_new & (sequences == least))


@inlined
def _list(tokens: Array, listed: Extensions, size: int, first: int, past: int, joins: int, stamp: int) -> int:
    """List a range of events. Whole vectors are written, so that a short range costs no branch."""
    event = first
    while True:
        at, items = size + event - first, v.both(v.load_at(tokens, event), v.splat(tokens, ~JOINS))
        v.store_at(listed.tokens, at, v.either(items, v.splat(tokens, joins)))
        v.store_at(listed.events, at, v.plus(v.lane_numbers(tokens), v.splat(tokens, event)))
        v.store_at(listed.stamps, at, v.splat(tokens, stamp))
        event += v.INDEX_LANES
        if event >= past:
            return size + max(past - first, 0)


@inlined
def _list_short(tokens: Array, listed: Extensions, size: int, first: int, past: int, joins: int) -> int:
    """The same in half vectors, and without stamps."""
    event = first
    while True:
        at, items = size + event - first, v.both(v.load_at(tokens, event), v.splat(tokens, ~JOINS))
        v.store_half_at(listed.tokens, at, v.either(items, v.splat(tokens, joins)))
        v.store_half_at(listed.events, at, v.plus(v.lane_numbers(tokens), v.splat(tokens, event)))
        event += v.INDEX_LANES // 2
        if event >= past:
            return size + max(past - first, 0)


@inlined
def _fill(values: Array, start: int, stop: int, value: int) -> None:
    """In whole vectors too."""
    while True:
        v.store_at(values, start, v.splat(values, value))
        start += v.INDEX_LANES
        if start >= stop:
            return


@inlined
def list_suffixes(
    tokens: Array, links: Array, ends: Ends, listed: Extensions, node: Record, joins: bool
) -> int:
    """List every one-item extension of every end. Returns how many there are."""
    size, stop = 0, node.ends_to
    for at in range(node.ends_from, stop):
        end, coming = wide(ends.events[at]), wide(ends.events[min(at + _AHEAD, len(ends.events) - 1)])
        stamp = wide(links[end].sequence) + 1
        v.prefetch(links, coming)
        v.prefetch(tokens, coming)
        v.prefetch(tokens, coming + v.INDEX_LANES)
        if joins:
            size = _list(tokens, listed, size, end + 1, wide(links[end].step_end), JOINS, stamp)
        first, past = window(links, ends, at, stop)
        size = _list(tokens, listed, size, first, past, 0, stamp)
    return size


@inlined
def list_windows(
    db: Database, ends: Ends, listed: Extensions, node: Record, joins: bool, keeps_starts: bool
) -> int:
    """The same under a limit, where the ranges are short."""
    size, stop, tokens, links = 0, node.ends_to, db.tokens, db.links
    for at in range(node.ends_from, stop):
        end, before = ends.events[np.uint64(at)], size
        coming = np.uint64(min(at + _AHEAD, len(ends.events) - 1))
        v.prefetch(tokens, wide(ends.events[coming]) + 2)
        if keeps_starts:
            v.prefetch(db.span_to, wide(ends.span_to[coming]))
        if joins:
            size = _list_short(tokens, listed, size, wide(end) + 1, wide(links[end].step_end), JOINS)
        first, past = window(links, ends, at, stop)
        if len(ends.span_to):
            past = min(past, wide(db.span_to[ends.span_to[at]] if keeps_starts else ends.span_to[at]))
        size = _list_short(tokens, listed, size, first, past, 0)
        if len(ends.span_to):
            _fill(listed.span_to, before, size, wide(ends.span_to[at]))
    return size


@inlined
def count_sequences(listed: Extensions, size: int, counters: Array) -> None:
    """Count each token, and give a place to its first entry in each sequence."""
    for entry in range(size):
        counter, stamp = counters[listed.tokens[entry]], listed.stamps[entry]
        is_new = wide(counter.seen_in != stamp)
        sequences = counter.sequences + is_new
        counter.sequences, counter.seen_in, listed.places[entry] = sequences, stamp, sequences & -is_new
        counter.ends += 1


@inlined
def count_ends(listed: Extensions, size: int, counters: Array) -> None:
    """The same with each entry taken for a sequence: a bound, which each child then makes exact.

    Under a limit a sequence seldom has many ends, so the bound is close, and it costs far less.
    """
    for entry in range(size):
        counter = counters[listed.tokens[entry]]
        listed.places[entry] = counter.sequences = counter.sequences + 1


@inlined
def note_frequent(listed: Extensions, size: int, noted: Array, least: int) -> int:
    """Note the tokens that were counted `least` times or more. Returns how many there are."""
    frequent = 0
    for start in range(0, size, v.INDEX_LANES):
        hits = v.equal(v.load_at(listed.places, start), v.splat(listed.places, least))
        hits &= (1 << min(size - start, v.INDEX_LANES)) - 1
        while hits:
            noted[frequent] = listed.tokens[start + v.lowest_bit(hits)]
            frequent, hits = frequent + 1, hits & (hits - 1)
    return frequent


@inlined
def make_room(counters: Array, children: Array, node: Record, all_ends: bool) -> None:
    """Give each child a range for its ends, and point its counter there."""
    for index in range(node.children_from, node.children_to):
        child = children[index]
        counter = counters[child.token]
        child.ends_from = node.ends_top
        child.ends_to = node.ends_top + max(wide(counter.ends) * all_ends, wide(counter.sequences))
        if child.ends_to > child.ends_from:
            counter.cursor, counter.seen_in = node.ends_top, 0
        node.ends_top = wide(child.ends_to) + 1


@inlined
def place_every_end(listed: Extensions, size: int, counters: Array) -> None:
    """After `make_room`, give a place to each entry of the children."""
    for entry in range(size):
        counter = counters[listed.tokens[entry]]
        listed.places[entry] = counter.seen_in = counter.seen_in + 1


@inlined
def project(listed: Extensions, size: int, ends: Ends, counters: Array) -> None:
    """Give each child its ends.

    The places are known beforehand, because processors stall on a cursor that moves within the loop.
    """
    for entry in range(size):
        cursor, place = wide(counters[listed.tokens[entry]].cursor), wide(listed.places[entry])
        # An entry without a cursor or a place goes to a spare slot, which is cheaper than a branch.
        at = np.uint64((cursor + place - 1) & (-cursor & -place) >> 63)
        ends.events[at] = listed.events[entry]
        if len(ends.span_to):
            ends.span_to[at] = listed.span_to[entry]


@inlined
def clear(counters: Array, tokens: Array, size: int) -> None:
    """Zero the counters of the first `size` tokens, or all of them if that is quicker."""
    for index in range(min(size, len(counters))):
        counter = counters[tokens[index] if size < len(counters) else np.uint32(index)]
        counter.sequences = counter.ends = counter.seen_in = counter.cursor = 0


@inlined
def holding(links: Array, events: Array, node: Record, holders: Array) -> int:
    count, previous = 0, -1
    for at in range(node.ends_from, node.ends_to):
        v.prefetch(links, wide(events[np.uint64(min(at + 2 * _AHEAD, len(events) - 1))]))
        sequence = wide(links[events[np.uint64(at)]].sequence)
        holders[np.uint64(count)] = sequence
        count += sequence != previous
        previous = sequence
    return count
