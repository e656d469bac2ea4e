"""Random numbers for kernels: the linear congruential generator of Knuth's MMIX."""

from typing import Any

import numpy as np

from seqmine_spark.kernels.runtime.jit import inlined


@inlined
def next_state(state: Any) -> Any:
    """Only its high bits are random."""
    return state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
