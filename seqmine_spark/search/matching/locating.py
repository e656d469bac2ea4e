"""The steps at which a few given patterns match, at the cost of their own items alone."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from seqmine_spark.kernels.runtime.jit import Array
from seqmine_spark.model.arrays import owners
from seqmine_spark.model.block import Block
from seqmine_spark.search.constraints import Constraints
from seqmine_spark.search.matching.matches import Matcher, NewMatcher
from seqmine_spark.search.problem import BYTES_PER_EVENT
from seqmine_spark.search.trie import Trie

_BYTES_PER_END = 8


class Located(NamedTuple):
    """Some matches of one pattern."""

    node: int
    sequences: Array
    steps: Array
    """For each match and itemset, the step of `part`."""
    part: Block


def events_to_locate_in(task_memory: int, trie: Trie) -> int:
    """A match needs the ends of every shorter pattern, so longer patterns leave room for fewer events."""
    return max(1, task_memory // (BYTES_PER_EVENT + _BYTES_PER_END * trie.longest))


def located(
    block: Block,
    trie: Trie,
    items: pa.Array,
    constraints: Constraints,
    task_memory: int,
    new_matcher: NewMatcher = Matcher,
) -> Iterator[Located]:
    passed = 0
    for part in constraints.numbered(block).over(items).split(events_to_locate_in(task_memory, trie)):
        matcher = new_matcher(part, items, constraints, task_memory)
        step_of = None if matcher.block.is_flat else owners(matcher.block.step_offsets)
        for node, sequences, events in matcher.located(trie):
            steps = events if step_of is None else step_of[events]
            yield Located(node, sequences.astype(np.int64) + passed, steps, matcher.block)
        passed += len(part)
