"""A log without ids as shards, which are consecutive ranges of time."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from seqmine_spark.errors import InputError
from seqmine_spark.executors.interface import ROWS_IN_A_SHARD, Distributed
from seqmine_spark.ingest import scattering
from seqmine_spark.ingest.scattering import Piece, Pile
from seqmine_spark.ingest.shards import Shard, assemble
from seqmine_spark.ingest.stepping import Stepping
from seqmine_spark.ingest.stitching import stitched
from seqmine_spark.ingest.timing.times import TIME
from seqmine_spark.kernels.runtime.jit import Array
from seqmine_spark.model.arrays import bundled, groups
from seqmine_spark.stages import stage

_SAMPLES_FOR_A_RANGE = 400


class Ranges(NamedTuple):
    shards: Distributed[Shard]
    size: int
    is_cut: bool = False
    """They are parts of one sequence. Otherwise each has whole sequences."""


class _Sessions(NamedTuple):
    """What the times of one range tell of its sessions."""

    first: int
    last: int
    sizes: tuple[int, int, int]
    """The events of the first, the longest and the last. The first and last may go on in other ranges."""
    silences: int
    second: int
    """When the second starts, if there is one."""


def in_ranges(tables: Distributed[pa.Table], count: int, stepping: Stepping, marks_ends: bool) -> Ranges:
    """`count` is about the number of events."""

    def whole(pile: Pile) -> Shard:
        return assemble(pile, stepping, marks_ends)

    executor, gap, limit = tables.executor, stepping.session_gap, scattering.MAX_EVENTS_OF_AN_ID
    size = executor.shards_for(count)
    if count <= limit and (gap is None or size == 1):
        return Ranges(scattering.piled(tables, 1, None).map(whole), 1)
    stride = max(1, count // (size * _SAMPLES_FOR_A_RANGE))
    with stage("cut the stream"):
        bundles = tables.pipe(lambda small: map(pa.concat_tables, bundled(small, len, ROWS_IN_A_SHARD // 4)))
        pieces = bundles.map(scattering.without_nulls).keep()
        samples = pieces.map(lambda piece: (len(piece.rows), _times(piece)[::stride].copy())).collect()
        events = sum(rows for rows, _ in samples)
        if not events or (events <= limit and gap is None):
            return Ranges(_piled(pieces, np.zeros(0, np.int64)).map(whole), 1)
        sample = np.sort(np.concatenate([times for _, times in samples]))
        if gap is not None:
            cuts, before = _at_silences(pieces, _cuts(sample, size), gap)
            piles = _piled(pieces, cuts)
            shards = piles.map(lambda pile: assemble(pile, stepping, marks_ends, before[pile.number]))
            return Ranges(shards, len(cuts) + 1)
        sample = stepping.bucketing(sample) if stepping.bucketing else sample
        if np.unique(sample, return_counts=True)[1].max() * events > limit * len(sample):
            raise InputError(
                f"The stream has more than {limit:,} events at one time, so it cannot be cut. "
                "Check time_col, or give a finer time_bucket."
            )
        cuts = _cuts(sample, max(size, 2))
        shards = _piled(pieces, cuts).map(lambda pile: assemble(pile, stepping))
        return Ranges(stitched(shards, len(cuts) + 1, stepping, marks_ends), len(cuts) + 1, is_cut=True)


def _times(piece: Piece) -> Array:
    return np.asarray(piece.rows[TIME].to_numpy())


def _cuts(sample: Array, size: int) -> Array:
    """When each range but the first starts. No range is empty."""
    cuts: Array = np.unique(sample[np.arange(size) * len(sample) // size])[1:]
    return cuts


def _piled(pieces: Distributed[Piece], cuts: Array) -> Distributed[Pile]:
    def scatter(piece: Piece) -> Iterable[tuple[int, Piece]]:
        return scattering.dealt(piece, np.searchsorted(cuts, _times(piece), "right"))

    return pieces.flat_map(scatter).group(
        len(cuts) + 1, lambda number, same: scattering.pile_up(number, same, None)
    )


def _at_silences(pieces: Distributed[Piece], cuts: Array, gap: int) -> tuple[Array, list[int]]:
    """Each cut, moved on to the start of a session; and for each range, the sessions before it."""

    def scatter(piece: Piece) -> Iterable[tuple[int, Array]]:
        times = _times(piece)
        return ((number, times[rows]) for number, rows in groups(np.searchsorted(cuts, times, "right")))

    ranges = pieces.flat_map(scatter).group(len(cuts) + 1, lambda _, times: _sessions(times, gap)).collect()
    starts, before = [], []
    sessions, running, last = 0, 0, None
    for each in sorted(ranges):
        opens = last is None or each.first - last > gap
        if opens or each.silences:
            starts.append(each.first if opens else each.second)
            before.append(sessions)
        head, longest, tail = each.sizes
        running = head + (0 if opens else running)
        if max(running, longest) > scattering.MAX_EVENTS_OF_AN_ID:
            raise InputError(
                f"A session has more than {scattering.MAX_EVENTS_OF_AN_ID:,} events, which is the limit. "
                "Lower session_gap, or leave it out and ask with max_span."
            )
        sessions = sessions + opens + each.silences
        running = tail if each.silences else running
        last = each.last
    return np.array(starts[1:], np.int64), before


def _sessions(parts: Iterable[Array], gap: int) -> _Sessions:
    times = np.sort(np.concatenate(list(parts)))
    starts = np.flatnonzero(np.diff(times).view(np.uint64) > min(gap, 2**63)) + 1
    sizes = np.diff(starts, prepend=0, append=len(times))
    return _Sessions(
        int(times[0]),
        int(times[-1]),
        (int(sizes[0]), int(sizes.max()), int(sizes[-1])),
        len(starts),
        int(times[sizes[0] % len(times)]),
    )
