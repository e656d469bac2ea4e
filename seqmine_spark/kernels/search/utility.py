"""The search by utility (USpan, with the bounds of HUSP-SP): each end carries the worth of its best match.

Utility can grow with a pattern, so the search prunes by a bound that cannot: in each sequence, the best
end's worth plus that of all the items still to come. An item is ruled out below a node if the bounds of
the sequences that have it do not reach the threshold, and then it no longer counts as still to come.
An end is dropped if it falls short of its sequence's bound by more than the node has to spare.

    a:3 b:1 c:5 | a:2 c:4      `a` is worth 3 + 2, with bound 9 + 6; `a c` is worth 8 + 6
"""

from typing import NamedTuple, Self

import numpy as np

from seqmine_spark.kernels.runtime.jit import Array, Record, fields, inlined, routine, wide
from seqmine_spark.kernels.runtime.vectors import prefetch
from seqmine_spark.kernels.search import prefixspan
from seqmine_spark.kernels.search.children import END_WORK, EVENT_WORK, NODE_WORK, offer
from seqmine_spark.kernels.search.events import JOINS, Database
from seqmine_spark.kernels.search.state import FREE, Ends, Workspace

SUM = fields(total="i8", best="i8", stamp="i8")
_NO_HORIZON = 1 << 62
_LONE_WORK = 4 * NODE_WORK
_AHEAD = 8
_WORDS_IN_A_CACHE_LINE, _WORDS_AHEAD = 8, 24


class Utilities(NamedTuple):
    """Stands in for the table, and brings its own steps of the search."""

    of_event: Array
    first_bounds: Array
    """The bound of the pattern of one item that ends at each event."""
    to_come: Array
    promise: Array
    """For each item, the summed bounds of the sequences in which it is still to come."""
    bounds: Array
    """For each token, the bound of that child."""
    queue: Array

    @classmethod
    def of(cls, utilities: Array, first_bounds: Array, alphabet: int) -> Self:
        to_come, queue = np.empty((2, len(utilities)), np.int64)
        return cls(
            utilities, first_bounds, to_come, np.zeros(alphabet, SUM), np.zeros(2 * alphabet, SUM), queue
        )

    def locate(self, db: Database, space: Workspace, depth: int) -> bool:
        criteria, progress = space.criteria[0], space.progress[0]
        node, ends = space.stack.frames[depth], space.ends
        if depth == 1:
            prefixspan.first_ends(db, ends, node, True, False)
            for at in range(node.ends_from, node.ends_to):
                ends.worths[at].own = self.of_event[ends.events[at]]
                ends.worths[at].bound = self.first_bounds[ends.events[at]]
        node.bound = node.score = needed = 0
        at = node.ends_from
        while at < node.ends_to:
            prefetch(db.links, _coming(ends, at, node))
            stop, own, bound = _best_in_sequence(db, ends, at, node.ends_to)
            node.score += own
            node.bound += bound
            for end in range(at, stop if len(ends.span_to) else at):
                needed += wide(ends.span_to[end]) - wide(ends.events[end])
            at = stop
        if space.method[0].reports_bounds:
            node.score = node.bound
        progress.work += NODE_WORK + END_WORK * (node.ends_to - node.ends_from)
        if node.ends_to == node.ends_from or node.bound < criteria.threshold:
            return False
        # Under max_span an event is an end once for each start, so the children may outnumber the events.
        if node.ends_top + needed + len(self.bounds) >= len(ends.events):
            space.stack.frames[depth - 1].next_child -= 1
            progress.ends_room = -1
            return False
        return True

    def expand(self, db: Database, space: Workspace, depth: int) -> None:
        criteria, progress = space.criteria[0], space.progress[0]
        node, counters = space.stack.frames[depth], space.counters.of_token
        progress.tick += len(db.tokens) + 1
        horizon = _look_ahead(self, db, space.ends, node, criteria, progress)
        tokens_met = _extend(self, db, space, depth, horizon, False)
        children = space.stack.children
        if node.trie_node == FREE:
            for index in range(tokens_met):
                token = wide(space.counters.frequent[index])
                offer(children, node, token, 0, FREE, self.bounds[token].total < criteria.threshold)
        else:
            for index in range(
                wide(space.trie[node.trie_node].children_from), wide(space.trie[node.trie_node].children_to)
            ):
                token = wide(space.trie[index].token)
                offer(children, node, token, wide(counters[token].ends), index, 1)
        if len(space.heap):
            _best_first(children, self.bounds, node)
        if node.children_to > node.children_from:
            prefixspan.make_room(counters, children, node, True)
            _extend(self, db, space, depth, horizon, True)
        prefixspan.clear(counters, space.counters.frequent, tokens_met)

    def list_holders(self, db: Database, space: Workspace, depth: int) -> int:
        return prefixspan.holding(db.links, space.ends.events, space.stack.frames[depth], space.holders)


@inlined
def _coming(ends: Ends, at: int, node: Record) -> int:
    """An event that will soon be read. Ends lie far apart, so each would wait for memory."""
    return wide(ends.events[min(at + _AHEAD, node.ends_to - 1)])


@inlined
def _best_in_sequence(db: Database, ends: Ends, at: int, stop: int) -> tuple[int, int, int]:
    """Where the ends of the sequence at `at` stop, and their best worth and bound."""
    sequence, own, bound = db.links[ends.events[at]].sequence, 0, 0
    while at < stop and db.links[ends.events[at]].sequence == sequence:
        own, bound = max(own, ends.worths[at].own), max(bound, ends.worths[at].bound)
        at += 1
    return at, own, bound


@inlined
def _add_best(sums: Record, value: int, stamp: int, tick: int) -> None:
    """Sum each sequence's highest value. Stamps below `tick` are another node's."""
    total = sums.total if sums.stamp > tick else 0
    best = sums.best if sums.stamp == stamp else 0
    sums.total, sums.best, sums.stamp = total + max(value - best, 0), max(value, best), stamp


@inlined
def _sequence_end(db: Database, event: int) -> int:
    while wide(db.links[event].next_to) < len(db.links):
        past = wide(db.links[event].next_to)
        if db.links[past].sequence != db.links[event].sequence:
            return past
        event = past
    return len(db.links)


@inlined
def _look_ahead(
    self: Utilities, db: Database, ends: Ends, node: Record, criteria: Record, progress: Record
) -> int:
    """Get ready to extend a node. Returns the event from which no extension can reach the threshold.

    Where one sequence is left, no item can be ruled out, and only its next few events need be read.
    """
    first = wide(ends.events[node.ends_from])
    sequence = db.links[first].sequence
    is_alone = db.links[ends.events[node.ends_to - 1]].sequence == sequence
    if not is_alone or criteria.longest_wanted < len(db.tokens):
        _weigh_items(self, db, ends, node, progress)
        return _NO_HORIZON
    lacking = criteria.threshold - _best_in_sequence(db, ends, node.ends_from, node.ends_to)[1]
    event = first + 1
    while (
        event < len(db.tokens)
        and db.links[event].sequence == sequence
        and self.first_bounds[event] >= lacking
    ):
        self.to_come[event] = self.first_bounds[event] - self.of_event[event]
        event += 1
    progress.work += _LONE_WORK + 4 * EVENT_WORK * (event - first)
    return event


@routine
def _weigh_items(self: Utilities, db: Database, ends: Ends, node: Record, progress: Record) -> None:
    at = node.ends_from
    while at < node.ends_to:
        first, coming = wide(ends.events[at]), _coming(ends, at, node)
        prefetch(db.links, coming)
        prefetch(db.tokens, coming)
        at, _, bound = _best_in_sequence(db, ends, at, node.ends_to)
        past = _sequence_end(db, first)
        for event in range(first + 1, past):
            _add_best(
                self.promise[wide(db.tokens[event]) >> 1], bound, progress.tick + first + 1, progress.tick
            )
        progress.work += 4 * EVENT_WORK * (past - first)


@routine
def _extend(self: Utilities, db: Database, space: Workspace, depth: int, horizon: int, delivers: bool) -> int:
    """Go over every extension of every end: to bound the children or, the second time, to give them ends."""
    criteria, progress = space.criteria[0], space.progress[0]
    node, ends = space.stack.frames[depth], space.ends
    joins, tokens_met, at = node.itemset_size < criteria.max_itemset_size, 0, node.ends_from
    while at < node.ends_to:
        coming = _coming(ends, at, node)
        prefetch(db.links, coming)
        prefetch(db.tokens, coming)
        for event in range(coming, coming + _WORDS_AHEAD, _WORDS_IN_A_CACHE_LINE):
            prefetch(self.to_come, event)
            prefetch(self.of_event, event)
        first = wide(ends.events[at])
        stop, _, bound = _best_in_sequence(db, ends, at, node.ends_to)
        least, stamp = bound - (node.bound - criteria.threshold), progress.tick + first + 1
        if not delivers and horizon == _NO_HORIZON:
            _sum_to_come(self, db, first, criteria.longest_wanted - depth - 1, criteria)
        while at < stop:
            # Ends that share their last possible event compete for each extension. Others are kept apart.
            past = at + 1
            while past < stop and (len(ends.span_to) == 0 or ends.span_to[past] == ends.span_to[at]):
                past += 1
            for joining in range(1 + joins):
                tokens_met = _extend_run(
                    self, db, space, at, past, joining, stamp, horizon, least, tokens_met, delivers
                )
            at = past
    return tokens_met


@inlined
def _sum_to_come(self: Utilities, db: Database, first: int, room: int, criteria: Record) -> None:
    """What at most `room` more items can add after each event; -1 at an event whose item is ruled out."""
    total = highest = 0
    for event in range(_sequence_end(db, first) - 1, first, -1):
        promising = self.promise[wide(db.tokens[event]) >> 1].total >= criteria.threshold
        self.to_come[event] = (
            (total if room * float(highest) > total else room * highest) if promising else -1
        )
        total += self.of_event[event] * promising
        highest = max(highest, self.of_event[event] * promising)


@inlined
def _extend_run(
    self: Utilities,
    db: Database,
    space: Workspace,
    at: int,
    stop: int,
    joins: int,
    stamp: int,
    horizon: int,
    least: int,
    tokens_met: int,
    delivers: bool,
) -> int:
    """Extend each event from the best end that reaches it. `queue` holds those in reach, by falling worth."""
    ends, queue = space.ends, self.queue
    limit = wide(ends.span_to[at]) if len(ends.span_to) else len(db.tokens)
    event = head = tail = 0
    while True:
        while at < stop and _reach(db, ends, at, joins)[0] <= event:
            while head < tail and ends.worths[queue[tail - 1]].own <= ends.worths[at].own:
                tail -= 1
            queue[tail], tail, at = at, tail + 1, at + 1
        while head < tail and _reach(db, ends, queue[head], joins)[1] <= event:
            head += 1
        past = _reach(db, ends, at, joins)[0] if at < stop else limit
        if head < tail:
            past = min(past, limit, _reach(db, ends, queue[head], joins)[1])
            before = ends.worths[queue[head]].own
            for extension in range(event, min(past, horizon)):
                if self.to_come[extension] < 0:
                    continue
                token, own = wide(db.tokens[extension]) & ~JOINS | joins, before + self.of_event[extension]
                if own + self.to_come[extension] < least:
                    continue
                counter = space.counters.of_token[token]
                if not delivers:
                    tokens_met = prefixspan.count_token(space.counters, token, 1, 1, tokens_met)
                    _add_best(
                        self.bounds[token], own + self.to_come[extension], stamp, space.progress[0].tick
                    )
                elif counter.cursor:
                    worth = ends.worths[counter.cursor]
                    worth.own, worth.bound = own, own + self.to_come[extension]
                    ends.events[counter.cursor] = extension
                    if len(ends.span_to):
                        ends.span_to[counter.cursor] = limit
                    counter.cursor += 1
        if past >= limit:
            return tokens_met
        event = past


@inlined
def _reach(db: Database, ends: Ends, at: int, joins: int) -> tuple[int, int]:
    here = db.links[ends.events[at]]
    return (
        (wide(ends.events[at]) + 1, wide(here.step_end))
        if joins
        else (wide(here.next_from), wide(here.next_to))
    )


@routine
def _best_first(children: Array, bounds: Array, node: Record) -> None:
    """For top_k: the sooner the best patterns are met, the sooner the bar rises. This is Shell's sort."""
    gap = node.children_to - node.children_from
    while gap > 1:
        gap = gap * 3 // 8 | 1
        for index in range(node.children_from + gap, node.children_to):
            token, trie, at = children[index].token, children[index].trie_node, index
            while (
                at - gap >= node.children_from
                and bounds[children[at - gap].token].total < bounds[token].total
            ):
                children[at].token, children[at].trie_node = (
                    children[at - gap].token,
                    children[at - gap].trie_node,
                )
                at -= gap
            children[at].token, children[at].trie_node = token, trie
