"""Chooses the table for a search, and sets out the arrays that the search works in."""

from typing import NamedTuple, cast

import numpy as np

from seqmine_spark.kernels.runtime.jit import Array
from seqmine_spark.kernels.runtime.vectors import INDEX_LANES, VECTOR_BYTES
from seqmine_spark.kernels.search import state
from seqmine_spark.kernels.search.backward_extension import PLACES
from seqmine_spark.kernels.search.pruning import STRATA
from seqmine_spark.kernels.search.state import Outliers, Projection, Workspace
from seqmine_spark.kernels.search.utility import Utilities
from seqmine_spark.kernels.vertical.lapin import LastPositions
from seqmine_spark.kernels.vertical.spade import IdLists
from seqmine_spark.kernels.vertical.spam import Bitmaps
from seqmine_spark.kernels.vertical.tables import LANE, NO_SLOT, Table
from seqmine_spark.search.index import Index
from seqmine_spark.search.measure import first_bounds
from seqmine_spark.search.problem import Problem

# Bitmaps also win where a few items repeat within sequences so short that each takes about a byte.
_MANY_REPEATS, _FEW_STEPS = 2, 12
# Up to the most, a table's 32-bit offsets cannot wrap.
_LEAST_TABLE_BYTES, _MOST_TABLE_BYTES = 1 << 16, 1 << 34
MOST_ENDS = 1 << 32
"""Offsets into the stack of ends have 32 bits."""


class Mode(NamedTuple):
    """What a search does besides finding the frequent patterns."""

    scans_back: bool = False
    """Pass over subtrees that hold no closed pattern."""
    sample_size: float = 0
    """Visit only a weighted sample, with about this many nodes in each stratum."""
    top_k: int = 0
    """Raise the threshold as soon as k better patterns are known."""
    pauses_at_reports: bool = False
    shows_ends: bool = False
    """Stay horizontal, and keep every end."""
    keeps_path: bool = False
    """At a report, show the ends of each shorter pattern on the path too."""
    pairs: Array = np.empty(0, np.int64)
    """The co-occurrence map, for the cm- algorithms."""


def set_out(index: Index, problem: Problem, mode: Mode, longest: int) -> tuple[Workspace, Table]:
    """`longest` bounds the length of a pattern."""
    alphabet, events = len(problem.items), len(index.block.codes)
    criteria = _criteria(index, problem, longest)
    depths, itemset_size = int(criteria["max_length"][0]) + 2, int(criteria["max_itemset_size"][0])
    items = np.zeros(alphabet, state.ITEM)
    items["role"] = problem.roles
    if problem.constraints.has_hierarchy:
        items["below_from"], items["below_to"] = problem.hierarchy.below_from, problem.hierarchy.below_to
    ends = 4 * (events + alphabet + 1)
    listed = 2 * events + INDEX_LANES
    spans = len(index.database.span_to) > 0
    space = Workspace(
        criteria,
        _record(
            state.METHOD,
            hereditary=index.hereditary,
            bounded=index.bounded,
            short_windows=index.has_short_windows,
            all_ends=index.bounded or itemset_size > 1 or mode.shows_ends,
            keeps_starts=problem.constraints.counts_occurrences,
            flat=index.largest_itemset == 1,
            reports_bounds=bool(problem.utility and problem.utility.is_bound),
            pauses_at_reports=mode.pauses_at_reports,
            shows_ends=mode.shows_ends,
        ),
        _record(state.PROGRESS),
        _record(state.VERTICAL, when=_when_vertical(index, problem, mode)),
        _record(state.SAMPLING, size=mode.sample_size, random=0x9E3779B97F4A7C15),
        _record(state.BACKWARD_SCAN, in_itemsets=1 < itemset_size == index.largest_itemset),
        state.Stack(np.zeros(depths, state.FRAME), np.empty(8 * alphabet + 1024, state.CHILD), items),
        state.Ends(
            np.empty(ends, np.uint32),
            np.empty(ends * spans, np.uint32),
            np.empty(ends if problem.utility else 0, state.WORTH),
        ),
        state.Extensions(*(np.empty(listed * is_used, np.uint32) for is_used in (1, 1, 1, 1, spans))),
        state.Counters(np.zeros(2 * alphabet, state.COUNTER), np.empty(2 * alphabet + 1, np.uint32)),
        Projection(
            np.full(alphabet, NO_SLOT, np.uint32),
            np.empty(alphabet, np.uint32),
            np.empty(events + 1, np.uint32),
            np.empty(len(index.block) + 1, LANE),
        ),
        Outliers(index.outliers, np.empty((depths, len(index.outliers)), np.int64)),
        trie=np.empty(0, state.TRIE_NODE),
        pairs=mode.pairs,
        heap=np.zeros(mode.top_k, np.int64),
        strata=np.zeros(STRATA if mode.sample_size else 0, state.STRATUM),
        marks=np.zeros(PLACES * alphabet if mode.scans_back else 0, np.int64),
        last_required=index.last_events(np.flatnonzero(problem.roles & state.REQUIRED)),
        candidates=np.empty(alphabet + 1, state.CANDIDATE),
        holders=np.empty(len(index.block) + 1, np.uint32),
    )
    return with_room_noted(space), _table(index, problem, space)


def with_room_noted(space: Workspace) -> Workspace:
    """Tell the kernel how full the stack may be for one more node to fit."""
    events, tokens = len(space.projection.cells) - 1, len(space.counters.of_token) + 2
    space.progress["ends_room"] = len(space.ends.events) - 3 * events - tokens + 4
    space.progress["children_room"] = len(space.stack.children) - tokens
    return space


def _record(fields: np.dtype[np.void], **values: object) -> Array:
    record = np.zeros(1, fields)
    for name, value in values.items():
        record[name] = value
    return record


def _criteria(index: Index, problem: Problem, longest: int) -> Array:
    query = problem.query
    largest = index.largest_itemset if index.can_join(problem.least_sequences) else 1
    return _record(
        state.CRITERIA,
        threshold=min(max(problem.threshold, int(not problem.utility)), 2**62),
        min_length=min(query.min_length, longest + 1),
        max_length=min(query.max_length or longest, longest),
        longest_wanted=min(query.max_length or 2**31, 2**31),
        max_itemset_size=min(query.max_itemset_size or largest, largest),
        last_starter=np.flatnonzero(problem.roles & state.STARTS).max(initial=-1),
        no_repeats=query.no_repeats and index.repeats > 1,
        least_repeats=problem.constraints.least_repeats,
        length_bits=0 if problem.utility else 31,
    )


def _when_vertical(index: Index, problem: Problem, mode: Mode) -> int:
    algorithm = problem.query.algorithm
    if algorithm == "prefixspan" or mode.scans_back or mode.shows_ends or not index.unlimited:
        return state.NEVER
    return state.WHEN_CHEAPER if algorithm in ("auto", "gsp") else state.ALWAYS


def _table(index: Index, problem: Problem, space: Workspace) -> Table:
    if problem.utility and index.block.utilities is not None:
        bounds = first_bounds(index.block, problem.query.max_length)
        # It replaces every step of the search that would use a table.
        return cast(Table, Utilities.of(index.block.utilities, bounds, len(problem.items)))
    vertical = space.vertical
    size = min(max(problem.query.task_memory // 4, _LEAST_TABLE_BYTES), _MOST_TABLE_BYTES)
    levels, algorithm = len(space.stack.frames), problem.query.algorithm.removeprefix("cm-")
    if algorithm == "spade":
        return IdLists.empty(size, space.projection, levels)
    is_short = len(index.block.step_offsets) < _FEW_STEPS * len(index.block)
    suits_bitmaps = space.criteria["max_itemset_size"][0] > 1 or (is_short and index.repeats > _MANY_REPEATS)
    if algorithm == "spam" or (algorithm != "lapin" and suits_bitmaps):
        # A bitmap test takes about two vector operations.
        steps_per_event = index.block.steps / max(1, len(index.block.codes))
        vertical["vectors_per_sequence"] = 2 * 2 / (8 * VECTOR_BYTES)
        vertical["vectors_per_event"] = 2 * steps_per_event / (8 * VECTOR_BYTES)
        return Bitmaps.empty(size, space.projection)
    # Each width of lane is compiled separately, so an unused table takes the usual one.
    longest = index.longest_steps if vertical["when"][0] != state.NEVER else 0
    table = LastPositions.empty(size, space.projection, levels, longest)
    vertical["vectors_per_sequence"] = table.ranks.itemsize / VECTOR_BYTES
    return table
