"""A random order of each sequence's steps."""

import numpy as np

from seqmine_spark.kernels.runtime.generator import next_state
from seqmine_spark.kernels.runtime.jit import Array, kernel, wide


@kernel
def shuffle(sequence_offsets: Array, states: Array, steps: Array) -> None:
    """Fisher and Yates, with a generator for each sequence. Another call goes on to another order."""
    for sequence in range(len(states)):
        first, state = wide(sequence_offsets[sequence]), states[sequence]
        for step in range(first + 1, wide(sequence_offsets[sequence + 1])):
            state = next_state(state)
            other = first + (wide(state >> np.uint64(33)) * (step - first + 1) >> 31)
            steps[step], steps[other] = steps[other], steps[step]
        states[sequence] = state
