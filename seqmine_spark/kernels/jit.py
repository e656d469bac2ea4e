"""How kernels are compiled.

Kernels allocate nothing, so they run without Numba's reference counting, which would otherwise cost
more than the work at a small node. Callers pass the arrays to fill.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from seqmine_spark.kernels.cache import KernelCache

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
    return cast(Function, dispatcher)


def inlined(function: Function) -> Function:
    """A function that kernels call, merged into its callers."""
    return cast(Function, register_jitable(forceinline=True, **OPTIONS)(function))


def routine(function: Function) -> Function:
    """A function that kernels call and that does enough work to pay for a call."""
    return cast(Function, register_jitable(**OPTIONS)(function))


def fields(**types: str) -> np.dtype[np.void]:
    """A record type, whose fields kernels read as attributes."""
    return np.dtype(list(types.items()), align=True)
