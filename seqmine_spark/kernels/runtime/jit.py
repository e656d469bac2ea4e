"""How kernels are compiled.

Kernels allocate nothing, so they run without Numba's reference counting, which would otherwise cost
more than the work at a small node. Callers pass the arrays to fill.
"""

import collections
import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba._dispatcher import compute_fingerprint
from numba.extending import register_jitable
from numpy.typing import NDArray

from seqmine_spark.kernels.runtime.cache import KernelCache

Array = NDArray[Any]
Record = Any
Function = TypeVar("Function", bound=Callable[..., Any])

OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}

# Indices are stored unsigned, which spares Numba's test for negative ones, and widened before
# arithmetic, because Numba turns a mix of signed and unsigned 64-bit numbers into floats.
wide = cast(Callable[[Any], int], np.int64)


def kernel(function: Function) -> Function:
    """A function that Python calls. It releases the GIL."""
    dispatcher = numba.njit(nogil=True, **OPTIONS)(function)
    dispatcher._cache = KernelCache(f"{function.__module__.rpartition('.')[2]}-{function.__name__}")
    takes_tuples = not set(function.__annotations__.values()) <= {Array, int, float, bool, None}
    return cast(Function, _typed_in_python(dispatcher) if takes_tuples and _confuses_tuples() else dispatcher)


def _confuses_tuples() -> bool:
    """Numba 0.59 tells types apart by a fingerprint, and loses the first 40 bytes of a longer one.

    Tuples that differ only there, as tables with lanes of two widths do, then get each other's code.
    """
    name = "LongEnoughToOutgrowTheFirstBufferOfAFingerprint"
    return name.encode() not in compute_fingerprint(collections.namedtuple(name, ())())


def _typed_in_python(dispatcher: Any) -> Callable[..., Any]:
    entry_points: dict[object, Callable[..., Any]] = {}

    @functools.wraps(dispatcher.py_func)
    def call(*arguments: Any) -> Any:
        layout = _layout(arguments)
        if layout not in entry_points:
            entry_points[layout] = dispatcher.compile(tuple(map(numba.typeof, arguments)))
        return entry_points[layout](*arguments)

    vars(call)["_numba_type_"] = numba.typeof(dispatcher)  # so that other kernels can still call it
    return call


def _layout(value: Any) -> object:
    if isinstance(value, np.ndarray):
        return value.dtype, value.ndim, value.flags.num
    return (type(value), *map(_layout, value)) if isinstance(value, tuple) else type(value)


def inlined(function: Function) -> Function:
    """A function that kernels call, merged into its callers."""
    return cast(Function, register_jitable(forceinline=True, **OPTIONS)(function))


def routine(function: Function) -> Function:
    """A function that kernels call and that does enough work to pay for a call."""
    return cast(Function, register_jitable(**OPTIONS)(function))


def fields(**types: str) -> np.dtype[np.void]:
    """A record type, whose fields kernels read as attributes."""
    return np.dtype(list(types.items()), align=True)
