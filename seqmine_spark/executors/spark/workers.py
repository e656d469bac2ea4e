"""What the engine has to know of Spark's workers and its partitioner."""

import functools
import gc
import itertools
import sys
import zipimport

_MASK = 0xFFFFFFFF


def tune_worker() -> None:
    """Spare a reused worker two chores that PySpark gives it for every task, a tenth of a second each."""
    # Invalidating the import caches makes each zip importer read its whole archive, before Python 3.13.
    # A dropped importer is made again when it is needed.
    for path, importer in list(sys.path_importer_cache.items()):
        if isinstance(importer, zipimport.zipimporter):
            del sys.path_importer_cache[path]
    _freeze_once_for(len(sys.modules))


@functools.cache
def _freeze_once_for(modules: int) -> None:
    """A full collection walks all the objects of Numba and pandas, which live as long as the worker."""
    gc.freeze()


@functools.cache
def partition_keys(partitions: int) -> list[int]:
    """For each partition, a number that `repartition` sends there. Only the balance rests on this."""
    keys: dict[int, int] = {}
    numbers = itertools.count()
    while len(keys) < partitions:
        number = next(numbers)
        keys.setdefault(_murmur3(number) % partitions, number)
    return [keys[partition] for partition in range(partitions)]


def _murmur3(number: int) -> int:
    """Spark's `hash` of an int."""

    def rotated(value: int, bits: int) -> int:
        return ((value << bits) & _MASK) | ((value & _MASK) >> (32 - bits))

    state = (rotated(42 ^ (rotated(number * 0xCC9E2D51, 15) * 0x1B873593), 13) * 5 + 0xE6546B64) & _MASK ^ 4
    for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35), (16, 1)):
        state = ((state ^ (state >> shift)) * factor) & _MASK
    return state - (state >> 31 << 32)
