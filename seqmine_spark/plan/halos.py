"""A window is a range of a stream after its halo: the earlier steps where a match ending in it may start."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from seqmine_spark.errors import OptionError
from seqmine_spark.executors.interface import Distributed
from seqmine_spark.ingest import scattering
from seqmine_spark.ingest.shards import Shard
from seqmine_spark.model.block import Block
from seqmine_spark.stages import stage


class _Extent(NamedTuple):
    """Of a range that has steps."""

    number: int
    steps: int
    events: int
    first: int
    last: int
    wakes: int | None
    """When its last silence ends."""


def too_long(remedy: str) -> OptionError:
    return OptionError(
        f"The stream has more than {scattering.MAX_EVENTS_OF_AN_ID:,} events, so it must be cut. {remedy}"
    )


def as_windows(
    ranges: Distributed[Shard], size: int, span: int | None, gap: int | None
) -> Distributed[Shard]:
    if span is None and gap is None:
        raise too_long("Give max_span or max_gap, or build the database with session_gap.")
    with stage("cut the stream"):
        extents = sorted(ranges.flat_map(lambda shard: _extent(shard, gap)).collect())
    readers = _readers(extents, span, gap)
    firsts = itertools.accumulate((each.steps for each in extents), initial=0)
    first_steps = {each.number: first for each, first in zip(extents, firsts, strict=False)}

    def pieces(shard: Shard) -> Iterator[tuple[int, Shard]]:
        yield shard.facts.number, shard
        block = shard.block
        for reader, since in readers.get(shard.facts.number, ()):
            assert block.departures is not None
            first = np.searchsorted(block.departures, [since]).astype(np.uint32)
            yield reader, replace(shard, block=block.over(block.items, first))

    return ranges.flat_map(pieces).group(size, lambda number, same: _joined(same, first_steps.get(number, 0)))


def _extent(shard: Shard, gap: int | None) -> Iterator[_Extent]:
    arrivals, departures = shard.block.first_times, shard.block.departures
    assert arrivals is not None and departures is not None
    if not len(arrivals):
        return
    silences = (arrivals[1:] - departures[:-1]).view(np.uint64) > min(
        2**64 - 1 if gap is None else gap, 2**64 - 1
    )
    wakes = int(arrivals[1:][silences][-1]) if silences.any() else None
    events = len(shard.block.codes)
    yield _Extent(shard.facts.number, len(arrivals), events, int(arrivals[0]), int(departures[-1]), wakes)


def _readers(extents: list[_Extent], span: int | None, gap: int | None) -> dict[int, list[tuple[int, int]]]:
    """For each range, the later ones whose halos reach into it, and back to what time."""
    readers: dict[int, list[tuple[int, int]]] = {each.number: [] for each in extents}
    woke = extents[0].first
    for place, (before, own) in enumerate(itertools.pairwise(extents)):
        woke = woke if before.wakes is None else before.wakes
        woke = own.first if gap is not None and own.first - before.last > gap else woke
        since, events = woke if span is None else max(woke, own.first - span), 0
        for earlier in (extents[at] for at in range(place, -1, -1)):
            if earlier.last < since:
                break
            readers[earlier.number].append((own.number, since))
            events += earlier.events * (earlier.first >= since)
        if events > scattering.MAX_EVENTS_OF_AN_ID:
            raise too_long(
                "It runs for longer than that without a silence above max_gap. Lower it, or give max_span."
                if span is None
                else "More than that lie within one max_span. Lower it."
            )
    return readers


def _joined(pieces: Iterable[Shard], first_step: int) -> Shard:
    """The range itself is the last of the pieces."""
    shards = sorted(pieces, key=lambda shard: shard.facts.number)
    block = Block.united([shard.block for shard in shards])
    halo, own = int(block.sequence_offsets[-2]), shards[-1]
    return replace(
        own,
        facts=own.facts._replace(sequences=1, events=len(block.codes)),
        block=replace(block.as_one_sequence(), utilities=None),
        first_step=first_step - halo,
        halo=halo,
    )
