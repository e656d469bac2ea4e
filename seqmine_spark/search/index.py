"""A block laid out for searching. Limits that rule nothing out in it are dropped here."""

import functools
from functools import cached_property

import numpy as np

from seqmine_spark.kernels.runtime.jit import Array
from seqmine_spark.kernels.runtime.vectors import INDEX_LANES
from seqmine_spark.kernels.search import windows
from seqmine_spark.kernels.search.events import LINK, Database, first_beyond, link
from seqmine_spark.kernels.search.outliers import MAX_OUTLIERS
from seqmine_spark.kernels.sorting import group_by
from seqmine_spark.model.arrays import addressable, owners, ranges
from seqmine_spark.model.block import Block
from seqmine_spark.search.constraints import Constraints

NOTHING = np.empty(0, np.uint32)
_BYTE_LANE_STEPS = 254
_FEW = 8
_SHORT_WINDOW = 6  # steps, on average
# A search needs up to 8 ends for each, and reaches them with 32 bits.
_MOST_EVENTS_AND_ITEMS = 1 << 29
# Each outlier has an offset for every item. These may be as many as the events, or else this many.
_OUTLIER_OFFSETS = 1 << 22


class Index:
    def __init__(
        self,
        block: Block,
        constraints: Constraints,
        max_outliers: int = MAX_OUTLIERS,
        span_until: Array | None = None,
    ) -> None:
        """A match that ends at a step spans up to that step's time in `span_until`: by default its first."""
        self.block = block
        addressable(len(block.codes) + len(block.items), "events and items", _MOST_EVENTS_AND_ITEMS)
        first_step, past_step, span_step = _windows(block, constraints, span_until)
        self.hereditary = not len(past_step)
        self.bounded = bool(len(past_step) or len(span_step))
        self.unlimited = not self.bounded and not len(first_step)

        events = len(block.codes)
        tokens, links = np.empty(events + INDEX_LANES, np.uint32)[:events], np.empty(events, LINK)
        link(block.codes, block.step_offsets, block.sequence_offsets, first_step, past_step, tokens, links)
        span_to = (
            np.repeat(block.step_offsets[span_step], np.diff(block.step_offsets))
            if len(span_step)
            else NOTHING
        )

        steps = np.diff(block.sequence_offsets)
        max_outliers = min(max_outliers, max(events, _OUTLIER_OFFSETS) // max(len(block.items), 1))
        self.outliers = _outliers(steps, np.diff(block.event_offsets), 0 if self.bounded else max_outliers)
        self.longest_steps = int(np.delete(steps, self.outliers).max(initial=0))
        lists, alphabet = block.codes.copy() if len(self.outliers) else block.codes, len(block.items)
        for number, outlier in enumerate(self.outliers, start=1):
            lists[block.event_offsets[outlier] : block.event_offsets[outlier + 1]] += number * alphabet
        index = np.empty(events, np.uint32)
        offsets = np.zeros((len(self.outliers) + 1) * alphabet + 2, np.uint32)
        group_by(lists, offsets, index)
        tallied = np.array([*block.tallied.values()], np.uint64).reshape(len(block.tallied), len(block))
        self.has_short_windows = bool(len(span_step)) or _are_short(past_step)
        only_windows = self.has_short_windows and not len(first_step) and not len(span_step)
        packed = _packed(block, past_step) if only_windows and self.largest_itemset == 1 else NOTHING
        self.database = Database(tokens, links, span_to, packed, index, offsets, tallied)

    @cached_property
    def largest_itemset(self) -> int:
        return 1 if self.block.is_flat else int(np.diff(self.block.step_offsets).max())

    @cached_property
    def repeats(self) -> float:
        """How often an item occurs, on average, in a sequence that holds it."""
        return len(self.block.codes) / max(1, int(self.block.counted[0]["sequences"].sum()))

    def can_join(self, threshold: int) -> bool:
        """Whether an itemset of two items might be frequent."""
        return self.largest_itemset > 1 and int(self.block.counted[0]["joined"].max()) >= threshold

    def last_events(self, items: Array) -> Array:
        """For each sequence but the outliers, its last event with one of these codes. Empty for no codes."""
        db, last = self.database, np.zeros(len(self.block) if len(items) else 0, np.uint32)
        events = db.by_item[ranges(db.item_offsets[items], db.item_offsets[items + 1])]
        np.maximum.at(last, db.links["sequence"][events], events)
        return last

    def longest_pattern(self, threshold: int) -> int:
        sizes = np.diff(self.block.event_offsets)
        return int(np.partition(sizes, -threshold)[-threshold]) if threshold <= len(sizes) else 0


def _windows(block: Block, constraints: Constraints, span_until: Array | None) -> tuple[Array, Array, Array]:
    """For each step: the first that may follow it, the first that may not, and the first beyond its span.

    Each is empty where the limits make no difference to it.
    """

    def beyond(arrivals: Array | None, departures: Array | None, limit: int | None) -> Array:
        if limit is None:
            return NOTHING
        assert arrivals is not None and departures is not None
        steps = np.empty(len(arrivals), np.uint32)
        binds = first_beyond(block.sequence_offsets, arrivals, departures, min(limit, 2**63 - 1), steps)
        return steps if binds else NOTHING

    times = block.first_times, block.departures
    first = NOTHING
    if constraints.min_gap:
        first = beyond(*times, constraints.min_gap - 1)
        if not len(first):
            first = block.sequence_offsets[1:][owners(block.sequence_offsets)]
        if np.array_equal(first, np.arange(1, len(first) + 1)):
            first = NOTHING
    pasts = [
        beyond(*times, constraints.max_gap),
        beyond(block.positions, block.positions, constraints.max_step),
    ]
    if block.barriers is not None:
        pasts.append(beyond(block.barriers >> 1, block.barriers + 1 >> 1, 0))
    past = functools.reduce(np.minimum, [each for each in pasts if len(each)] or [NOTHING])
    span = beyond(
        block.first_times if span_until is None else span_until, block.departures, constraints.max_span
    )
    if constraints.counts_occurrences and not len(span):  # ends then carry their starts, as under a span
        span = block.sequence_offsets[1:][owners(block.sequence_offsets)]
    return first, past, span


def _are_short(past_step: Array) -> bool:
    """Then few sequences have an item twice in one window."""
    return bool(len(past_step) and past_step.mean() - (len(past_step) + 1) / 2 <= _SHORT_WINDOW)


def _packed(block: Block, past_step: Array) -> Array:
    packed = np.empty(len(block.codes) + 2 * INDEX_LANES, np.uint32)
    fits = 2 * len(block.items) <= windows.MOST_TOKEN
    return (
        packed if fits and windows.pack(block.codes, block.sequence_offsets, past_step, packed) else NOTHING
    )


def _outliers(steps: Array, events: Array, allowed: int) -> Array:
    """The sequences to set aside: those that alone need wide lanes, or else those that dwarf the rest."""
    long = np.flatnonzero(steps > _BYTE_LANE_STEPS)
    if len(long) > min(_FEW, allowed):
        long = long[events[long] > max(2048, 32 * int(np.median(events)))]
    return long[np.argsort(events[long], kind="stable")[::-1][: min(allowed, MAX_OUTLIERS)]].astype(np.uint32)
