"""A sample of a snapshot that depends only on the ids, and so not on how they are partitioned."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from seqmine_spark.executors.interface import Distributed
from seqmine_spark.ingest.shards import Shard
from seqmine_spark.kernels.runtime.jit import Array
from seqmine_spark.model.block import Block
from seqmine_spark.model.hashing import hashes
from seqmine_spark.plan.snapshot import Snapshot

# So many are wanted even if they are long. Those then lose their later steps.
_FEWEST_SEQUENCES = 200


class _Drawn(NamedTuple):
    block: Block
    lots: Array


def lots(shard: Shard) -> Array:
    """64 random bits for each sequence, the same in every run. They do not tell its shard."""
    return hashes([pa.array(hashes([column.combine_chunks() for column in shard.ids.columns]))])


def share_for(snapshot: Snapshot, events: int) -> float:
    """The share of the sequences that has about so many events."""
    return max(events / max(snapshot.summary.events, 1), _FEWEST_SEQUENCES / max(snapshot.sequences, 1))


def sample(
    snapshot: Snapshot, events: int, chances: Callable[[Shard], tuple[Block, Array | float]]
) -> Distributed[Block]:
    """One block. `chances` gives a shard's block, and the chance of each of its sequences to be drawn."""
    is_cut = snapshot.summary.events > events
    longest = max(1, events // min(max(snapshot.sequences, 1), _FEWEST_SEQUENCES // 4))

    def draw(shard: Shard) -> _Drawn:
        (block, chance), own = chances(shard), lots(shard)
        block = block.take(rows := np.flatnonzero(own / 2.0**64 < chance))
        first, past = block.sequence_offsets[:-1], block.sequence_offsets[1:]
        if is_cut:
            past = np.minimum(past, first + np.uint32(longest))
        return _Drawn(block.over(block.used_items, first, past), own[rows])

    shards = snapshot.parts.only(0) if snapshot.is_cut else snapshot.shards
    return shards.map(draw).gather(_together)


def _together(drawn: Iterable[_Drawn]) -> Block:
    blocks, own = zip(*drawn, strict=True)
    return Block.united(blocks).take(np.argsort(np.concatenate(own)))
