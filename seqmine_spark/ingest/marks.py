"""The steps that mark where each sequence starts and ends."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from seqmine_spark.errors import InputError
from seqmine_spark.kernels.runtime.jit import Array
from seqmine_spark.model.arrays import ascending_union, offsets_of
from seqmine_spark.model.block import Block

START, END = "[start]", "[end]"


def marked(block: Block, starts: bool = True, ends: bool = True) -> Block:
    """Of sequences of text, none of them empty. A range of a stream may have neither its start nor end."""
    assert block.first_times is not None and block.departures is not None
    marks = pa.array([START, END])
    if len(taken := marks.filter(pc.is_in(marks, value_set=block.used_items))):
        raise InputError(
            f"The input has an item {taken[0].as_py()!r}, which mark_ends adds. "
            "Rename it, or leave mark_ends out."
        )
    items = ascending_union([block.items, marks])
    block, is_wanted = block.over(items), [starts, ends]
    assert block.first_times is not None and block.departures is not None
    first, past = block.sequence_offsets[:-1], block.sequence_offsets[1:]
    places = np.column_stack([first, past])[:, is_wanted].ravel().astype(np.intp)
    times = np.column_stack([block.first_times[first], block.departures[past - 1]])[:, is_wanted].ravel()
    codes = np.tile(pc.index_in(marks, value_set=items).to_numpy()[is_wanted], len(block))
    events = block.step_offsets[places].astype(np.intp)
    return Block(
        items,
        np.insert(block.codes, events, codes),
        offsets_of(np.insert(np.diff(block.step_offsets), places, 1)),
        offsets_of(past - first + sum(is_wanted)),
        np.insert(block.first_times, places, times),
        None if block.last_times is None else np.insert(block.last_times, places, times),
        utilities=None if block.utilities is None else np.insert(block.utilities, events, 0),
    )


def are_marks(block: Block) -> Array:
    """For each step."""
    is_mark: Array = pc.is_in(block.items, value_set=pa.array([START, END])).to_numpy(False)
    return is_mark.take(block.codes[block.step_offsets[:-1]])
