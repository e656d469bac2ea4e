"""A block as nested lists."""

import numpy as np
import pyarrow as pa

from seqmine_spark.model.block import Block


def as_lists(block: Block) -> pa.ListArray:
    steps = pa.ListArray.from_arrays(block.step_offsets.view(np.int32), block.items.take(block.codes))
    return pa.ListArray.from_arrays(block.sequence_offsets.view(np.int32), steps)
