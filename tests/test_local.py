import random

import pytest

from seqmine_spark import local, reference
from seqmine_spark.errors import OptionError
from seqmine_spark.options.query import ALGORITHMS
from tests.cases import CASES, supports
from tests.strategies import random_log, random_query, random_step_options

pytestmark = pytest.mark.filterwarnings("ignore::seqmine_spark.errors.SeqmineWarning")


def agree(sequences, times=None, algorithm="auto", **query):
    found = local.patterns(sequences, times=times, algorithm=algorithm, threads=1, **query)
    assert supports(found) == supports(reference.patterns(sequences, times=times, **query)), (
        sequences,
        times,
        query,
    )


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_known_case(case):
    found = local.patterns(case.sequences, times=case.times if case.is_timed else None, **case.query)
    assert supports(found) == case.expected


@pytest.mark.parametrize("first_seed", range(0, 1500, 300))
def test_random_queries_agree_with_the_reference(first_seed):
    for seed in range(first_seed, first_seed + 300):
        rng = random.Random(seed)
        log = random_log(rng)
        agree(log.sequences, rng.choice([None, log.times]), **random_query(rng), **random_step_options(rng))


@pytest.mark.parametrize("algorithm", ALGORITHMS[1:])
def test_each_algorithm_agrees_with_the_reference_or_refuses_by_name(algorithm):
    answered = 0
    for seed in range(250):
        rng = random.Random(seed)
        log, query = random_log(rng), random_query(rng, limits=seed % 3 == 0)
        try:
            agree(log.sequences, algorithm=algorithm, **({"min_count": 1 + seed % 3} if seed % 2 else query))
            answered += 1
        except OptionError as refusal:
            assert algorithm in str(refusal)
            assert any(name in str(refusal) for name in query)
    assert answered > 125
