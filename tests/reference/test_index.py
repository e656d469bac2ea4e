import random

import pytest

from seqmine_spark import reference
from seqmine_spark.analysis.verify.recount import index_of
from seqmine_spark.options import Scope
from seqmine_spark.search.measure import UNITS
from tests import strategies
from tests.analysis.audits import block_of


@pytest.mark.parametrize("seed", range(60))
def test_the_index_counts_as_the_definitions_do(seed):
    rng, by_utility = random.Random(seed), seed % 2 == 1
    rows = strategies.random_log(rng).rows(rng)
    sequences = list(reference.build_sequences(rows, collapse_repeats=rng.random() < 0.3).values())
    bounds = reference.Bounds(**strategies.random_limits(rng))
    truth = reference.high_utility(sequences, Scope.of({"max_length": 4}), bounds)
    index = index_of(block_of(sequences), bounds, by_utility)

    found, waiting = {}, [()]
    while waiting:
        children = dict(index.extensions(waiting.pop(), 0))
        found |= children
        waiting += [child for child in children if reference.length(child) < 4]
    assert found == {each: row.utility * UNITS if by_utility else row.support for each, row in truth.items()}
    for pattern, row in truth.items():
        holders, worth = index.holders(pattern)
        assert (len(holders), worth.sum()) == (row.support, row.utility * UNITS * by_utility)
        assert [*index.holders(backwards := pattern[::-1])[0]] == [
            number for number, steps in enumerate(sequences) if reference.contains(steps, backwards, bounds)
        ]
