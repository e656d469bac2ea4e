"""How a problem is searched, given its data."""

import numpy as np

from seqmine_spark.kernels.runtime.jit import Array
from seqmine_spark.kernels.search.children import mark_pairs
from seqmine_spark.model.block import Block
from seqmine_spark.search.index import Index
from seqmine_spark.search.problem import Problem
from seqmine_spark.search.runner import Search
from seqmine_spark.search.workspace import Mode

_MOST_PAIR_WORDS = 1 << 21


def prepare(block: Block, problem: Problem, scans_back: bool = False) -> tuple[Index, Mode]:
    """Index a block for a free search, with the backward scan if that is asked for and sound."""
    query = problem.query
    scans_back = (
        scans_back
        and query.kind in ("closed", "maximal")
        and not (problem.constraints.has_hierarchy or problem.constraints.counts_occurrences)
    )
    block = block.without_rare(problem.least_sequences)  # a filter or a projection leaves many items rare
    # Outliers must be too few to make a pattern frequent alone, and the backward scan reads every end.
    index = Index(block, problem.constraints, max_outliers=0 if scans_back else problem.least_sequences // 2)
    mode = Mode(
        scans_back=scans_back and _allows_longer(index, problem),
        top_k=(query.top_k or 0) if query.kind == "all" else 0,
    )
    if query.algorithm.startswith("cm-"):
        mode = mode._replace(pairs=_co_occurrences(index, problem))
    return index, mode


def _allows_longer(index: Index, problem: Problem) -> bool:
    """Whether a wanted pattern is still wanted with one more item."""
    query = problem.query
    too_long = query.max_length is not None and query.max_length < index.longest_pattern(problem.threshold)
    return not too_long and not (query.no_repeats and index.repeats > 1)


def _co_occurrences(index: Index, problem: Problem) -> Array:
    """The map of the cm- algorithms: a bit for each frequent pattern of two items."""
    alphabet = len(problem.items)
    pairs = np.zeros(min(1 << (alphabet * alphabet // 32).bit_length(), _MOST_PAIR_WORDS), np.int64)
    unfiltered = Problem.counting(problem.items, problem.constraints, problem.query.task_memory).at(
        problem.threshold
    )
    for batch in Search(index, unfiltered, longest=2).batches():
        mark_pairs(batch.nodes, alphabet, pairs)
    return pairs
