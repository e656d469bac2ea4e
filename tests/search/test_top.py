"""The thresholds at which top_k looks."""

import itertools
import random

import pytest

import seqmine_spark as sm
from seqmine_spark.search import top
from seqmine_spark.search.sizing import guessing
from tests.cases import supports


@pytest.mark.parametrize("start", [1, 7, 20, 90])
def test_only_a_k_that_no_allowed_threshold_gives_is_refused(start):
    for k, lowest_allowed in itertools.product(range(1, 70, 3), range(1, 45, 4)):

        def attempt(threshold, lowest_allowed=lowest_allowed):
            if threshold < lowest_allowed:
                raise sm.TooManyPatternsError
            return threshold, max(50 - threshold, 0)

        if k > 50 - lowest_allowed and lowest_allowed > 1:
            with pytest.raises(sm.TooManyPatternsError):
                top.lowering(attempt, k, start, 1, may_back_off=True)
        else:
            assert top.lowering(attempt, k, start, 1, may_back_off=True) <= max(50 - k, 1)


@pytest.mark.parametrize("kind", ["all", "closed", "generator"])
def test_a_few_long_copies_just_below_the_top_do_not_stop_it(kind):
    dice = random.Random(0)
    sequences = [dice.sample(range(40), 3) for _ in range(5000)] + [list(range(100, 160))] * 5
    found = sm.local.patterns(sequences, top_k=1000, kind=kind)
    at_its_threshold = sm.local.patterns(sequences, min_count=6, top_k=1000, kind=kind)
    assert len(found) == 1000
    assert supports(found) == supports(at_its_threshold)


@pytest.mark.parametrize("seed", range(20))
def test_a_guess_from_estimates_gives_the_reference_answer(seed, monkeypatch):
    monkeypatch.setattr(guessing, "MOST_FROM_A_SAMPLE", 0)
    dice = random.Random(seed)
    sequences = [dice.choices("abcde", k=dice.randint(1, 5)) for _ in range(dice.choice([3, 400]))]
    extra = [{}, {"max_step": 1}, {"count": "occurrences"}, {"kind": "closed"}, {"ends_with": "a"}]
    query = {"top_k": dice.choice([1, 30, 5000]), **extra[seed % len(extra)]}
    assert supports(sm.local.patterns(sequences, **query)) == supports(
        sm.reference.patterns(sequences, **query)
    )
