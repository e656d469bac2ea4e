"""Between nested lists and blocks."""

import dataclasses
import math
from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from seqmine_spark.errors import InputError
from seqmine_spark.kernels.jit import Array
from seqmine_spark.mining.arrays import counted_from, offsets_of, owners
from seqmine_spark.mining.block import Block
from seqmine_spark.mining.building import Events, build, encode, without_nan
from seqmine_spark.options import StepOptions, TimeScale
from seqmine_spark.options.time_scale import FRACTIONS, WHOLE_NUMBERS

_SHAPE = "Give a list of sequences, each a list of items or of itemsets, with items of one type."


def read_lists(sequences: Any, times: Any, options: StepOptions, timed: bool) -> tuple[Block, TimeScale]:
    """The sequences that hold an item. Time is the position unless given, and is kept only if `timed`."""
    step_offsets, sequence_offsets, values = _flatten(_as_arrow(sequences))
    if times is None and not options.given() and not values.null_count and _none_is_empty(step_offsets):
        block = Block(
            *encode(values),
            step_offsets,
            sequence_offsets if _none_is_empty(sequence_offsets) else np.unique(sequence_offsets),
        )
        if block.counted[1]:
            positions = np.arange(len(step_offsets) - 1) if timed else None
            return (dataclasses.replace(block, first_times=positions) if timed else block), WHOLE_NUMBERS

    owner, step_of = owners(sequence_offsets), owners(step_offsets)
    clock = pa.array(np.arange(len(owner)) - sequence_offsets[owner])
    if times is not None:
        _, time_offsets, clock = _flatten(_as_arrow(times))
        if len(clock) != len(owner) or not np.array_equal(time_offsets, sequence_offsets):
            raise InputError("times does not have the shape of sequences. Give one number for each step.")
    ticks, scale = _ticks(clock, options)
    known = (values.is_valid().to_numpy(False)) & clock.is_valid().to_numpy(False)[step_of]
    step_of = step_of[known]
    events = Events(owner[step_of], ticks[step_of], values.filter(pa.array(known)))
    if options.time_bucket is not None:
        width = math.ceil(scale.ticks("time_bucket", options.time_bucket))
        events = dataclasses.replace(events, buckets=events.times // width * width)
    return build(
        events, scale.at_most("session_gap", options.session_gap), options.collapse_repeats
    ).block, scale


def as_lists(block: Block) -> pa.ListArray:
    steps = pa.ListArray.from_arrays(block.step_offsets.view(np.int32), block.items.take(block.codes))
    return pa.ListArray.from_arrays(block.sequence_offsets.view(np.int32), steps)


def _as_arrow(rows: Any) -> pa.Array:
    if isinstance(rows, pa.Array | pa.ChunkedArray):
        return rows.combine_chunks() if isinstance(rows, pa.ChunkedArray) else rows
    try:
        if isinstance(rows, str | bytes) or not isinstance(rows, Iterable):
            raise TypeError(f"got {type(rows).__name__}")
        rows = [None if steps is None else _plain(steps) for steps in rows]
        if any(isinstance(step, list) for steps in rows for step in steps or ()):
            rows = [
                steps and [step if isinstance(step, list) else [step] for step in steps] for steps in rows
            ]
        return pa.array(rows or [[]])
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"Cannot read the sequences: {error}. {_SHAPE}") from None


def _plain(steps: Any) -> list[Any]:
    return [list(step) if isinstance(step, tuple | set | frozenset | np.ndarray) else step for step in steps]


def _flatten(sequences: pa.Array) -> tuple[Array, Array, pa.Array]:
    """The offsets of the steps and of the sequences, and all the items, with NaN as null."""
    if not _is_list(sequences):
        raise InputError(f"The sequences have type {sequences.type}. {_SHAPE}")
    values = sequences.flatten()
    step_offsets = _offsets(values) if _is_list(values) else np.arange(len(values) + 1, dtype=np.uint32)
    values = values.flatten() if _is_list(values) else values
    values = values.dictionary_decode() if pa.types.is_dictionary(values.type) else values
    if pa.types.is_nested(values.type):
        raise InputError(f"An item has type {values.type}. {_SHAPE}")
    values = without_nan(values)
    return (
        step_offsets,
        _offsets(sequences),
        values.cast(pa.string()) if pa.types.is_null(values.type) else values,
    )


def _is_list(array: pa.Array) -> bool:
    return isinstance(array, pa.ListArray | pa.LargeListArray | pa.FixedSizeListArray)


def _offsets(lists: pa.Array) -> Array:
    """Into the flattened lists, where a null takes no room."""
    if lists.null_count or not len(lists) or isinstance(lists, pa.FixedSizeListArray):
        return offsets_of(pc.list_value_length(lists).fill_null(0).to_numpy())
    stored = lists.offsets.to_numpy()
    return counted_from(stored[0], stored)


def _none_is_empty(offsets: Array) -> bool:
    return bool((offsets[1:] > offsets[:-1]).all())


def _ticks(clock: pa.Array, options: StepOptions) -> tuple[Array, TimeScale]:
    if clock.null_count == len(clock):
        clock = clock.cast(pa.int64())
    if not (
        pa.types.is_integer(clock.type) or pa.types.is_floating(clock.type) or pa.types.is_decimal(clock.type)
    ):
        raise InputError(f"times has type {clock.type}. Give numbers.")
    scale = (
        WHOLE_NUMBERS if pa.types.is_integer(clock.type) and not options.splits_whole_numbers else FRACTIONS
    )
    try:
        if scale is FRACTIONS:
            clock = pc.round(pc.multiply(clock.cast(pa.float64()), scale.ticks_per_unit))
        return clock.cast(pa.int64()).fill_null(0).to_numpy(), scale
    except pa.ArrowInvalid:
        raise InputError(
            "A time is too large to hold in millionths. Give whole numbers, or a larger unit."
        ) from None
