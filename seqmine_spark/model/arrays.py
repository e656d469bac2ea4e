"""Small operations on NumPy arrays."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from seqmine_spark.errors import InputError
from seqmine_spark.kernels.runtime.jit import Array
from seqmine_spark.kernels.sorting import LANES, LONGEST_RUN, group_by, sort_runs

Thing = TypeVar("Thing")


def sort_order(*columns: Array) -> Array:
    """The stable order of rows by integer columns, the first most significant.

    It sorts bits of the columns packed with the row number, which is many times faster than `np.lexsort`.
    """
    rows = len(columns[0])
    row_bits = max(rows - 1, 1).bit_length()
    order = None
    for digits in _digits(columns, 64 - row_bits) if rows else ():
        packed = (digits if order is None else digits[order]) << np.uint64(row_bits)
        packed |= np.arange(rows, dtype=np.uint64)
        packed.sort()
        packed &= np.uint64((1 << row_bits) - 1)
        order = packed.view(np.int64) if order is None else order[packed.view(np.int64)]
    return np.arange(rows) if order is None else order


def counting_order(keys: Array) -> tuple[Array, Array]:
    """The stable order of rows by small numbers, and where the rows of each number start in it."""
    offsets, order = np.zeros(int(keys.max(initial=0)) + 3, np.uint32), pooled(len(keys), np.uint32)
    group_by(np.require(keys, np.uint32, ["C", "W"]), offsets, order)
    return order, offsets[:-1]


def grouped_order(owners: Array, first: Array, second: Array) -> Array:
    """As `sort_order`, for owners that are small numbers and mostly have few rows."""
    order, offsets = counting_order(owners)
    first, second = (np.require(column, np.int64, ["C", "W"]) for column in (first, second))
    sort_runs(offsets, first, second, order, np.empty(3 * (LONGEST_RUN + LANES), np.int64))
    long = np.flatnonzero(np.diff(offsets) > LONGEST_RUN)
    rows = order[places := ranges(offsets[long], offsets[long + 1])]
    order[places] = rows[sort_order(owners[rows], first[rows], second[rows])]
    return order


def _digits(columns: Sequence[Array], width: int) -> list[Array]:
    """The columns as one long number, in digits of `width` bits, the least significant first."""
    digits: list[Array] = []
    used = width
    for column in reversed(columns):
        rest = (column.astype(np.int64) - np.int64(column.min())).view(np.uint64)
        bits = int(rest.max()).bit_length()
        while bits:
            if used == width:
                digits.append(np.zeros(len(rest), np.uint64))
                used = 0
            taken = min(bits, width - used)
            digits[-1] |= (rest & np.uint64((1 << taken) - 1)) << np.uint64(used)
            rest >>= np.uint64(taken)
            used, bits = used + taken, bits - taken
    return digits


def changes(*columns: Array) -> Array:
    """Whether each row differs from the one before it. The first does."""
    changed = np.zeros(len(columns[0]), bool)
    changed[:1] = True
    for column in columns:
        changed[1:] |= column[1:] != column[:-1]
    return changed


def run_offsets(starts: Array) -> Array:
    """The offsets of the runs that begin wherever `starts` is true."""
    return np.append(np.flatnonzero(starts), len(starts)).astype(np.uint32)


def pooled(size: int, dtype: Any) -> Array:
    """An uninitialised array from Arrow's pool, whose reused pages spare the faults of fresh ones."""
    return np.frombuffer(pa.allocate_buffer(size * np.dtype(dtype).itemsize), dtype)


def counted_from(lowest: int, numbers: Array) -> Array:
    """How far each number lies above the lowest, as an index, in one pass."""
    indices: Array = np.subtract(numbers, lowest, out=pooled(len(numbers), np.uint32), casting="unsafe")
    return indices


def narrowed(numbers: Array) -> Array:
    """Numbers that are not negative, in the narrowest type that holds them."""
    return numbers.astype(np.min_scalar_type(numbers.max(initial=0)))


def groups(keys: Array) -> Iterator[tuple[int, Array]]:
    """Each key that occurs, ascending, with its rows."""
    order = np.argsort(narrowed(keys), kind="stable")
    bounds = run_offsets(changes(keys[order])).tolist()
    return ((int(keys[order[start]]), order[start:stop]) for start, stop in itertools.pairwise(bounds))


def summed_by(keys: Array, counts: Array) -> tuple[Array, Array]:
    """The distinct keys, ascending, and the sum of each one's counts."""
    distinct, places = np.unique(keys, return_inverse=True)
    return distinct, np.bincount(places, counts).astype(np.int64)


def addressable(count: int, things: str, most: int = 2**31 - 1) -> int:
    """The count, if the 32-bit offsets of the kernels and of Arrow can reach that many things."""
    if count > most:
        raise InputError(
            f"One task would hold {count:,} {things}, and the limit is {most:,}. Lower task_memory, "
            "narrow the query, or use Spark."
        )
    return count


def offsets_of(sizes: Array) -> Array:
    addressable(int(sizes.sum(dtype=np.int64)), "values in one array")
    offsets = np.zeros(len(sizes) + 1, np.uint32)
    np.cumsum(sizes, out=offsets[1:], dtype=np.uint32)
    return offsets


def owners(offsets: Array) -> Array:
    """For each element, the run that it lies in."""
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


def ranges(starts: Array, stops: Array) -> Array:
    """The numbers of all the ranges [start, stop), one range after another."""
    sizes = stops.astype(np.int64) - starts
    numbers: Array = np.repeat(starts - (np.cumsum(sizes) - sizes), sizes) + np.arange(sizes.sum())
    return numbers


def slices(sizes: Array, capacity: float) -> list[slice]:
    """Cut a row of things into neighbours that fill about `capacity`, overshooting by less than one thing."""
    bounds = run_offsets(changes((np.cumsum(sizes) - sizes) // capacity)).tolist()
    return [slice(start, stop) for start, stop in itertools.pairwise(bounds)]


def bundled(things: Iterable[Thing], size_of: Callable[[Thing], int], capacity: int) -> Iterator[list[Thing]]:
    """The same cuts in a stream, of which one bundle is held at a time."""
    held, size = [], 0
    for thing in things:
        held.append(thing)
        size += size_of(thing)
        if size >= capacity:
            yield held
            held, size = [], 0
    if held:
        yield held


def ascending_union(values: Iterable[pa.Array]) -> pa.Array:
    return pa.concat_arrays(list(values)).unique().sort()


def any_true(mask: pa.Array | pa.ChunkedArray) -> bool:
    """`true_count` can crash Arrow 15."""
    return bool(pc.any(mask).as_py())


def any_false(mask: pa.Array | pa.ChunkedArray) -> bool:
    return pc.all(mask).as_py() is False
