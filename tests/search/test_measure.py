"""The search by utility against its plain definition."""

import random

import pytest

import seqmine_spark as sm
from seqmine_spark import reference
from seqmine_spark.options import Scope
from seqmine_spark.search.sizing import guessing, utility_floors
from tests.engines import Engine
from tests.strategies import random_log, random_query

pytestmark = pytest.mark.filterwarnings("ignore::seqmine_spark.errors.SeqmineWarning")
SCHEMA = "sequence_id int, time long, item string, tie int, worth double"


@pytest.mark.parametrize("first_seed", [0, 200])
def test_random_queries_agree_with_the_reference(first_seed, monkeypatch):
    if first_seed:  # so that top_k guesses its threshold from a sample, and its floor from outliers
        monkeypatch.setattr(guessing, "_SAMPLE_STRIDE", 2)
        monkeypatch.setattr(guessing, "LEAST_SAMPLE_FOR_UTILITY", 1)
        monkeypatch.setattr(utility_floors, "_SHORTEST_OUTLIER", 1)
    for seed in range(first_seed, first_seed + 200):
        rng = random.Random(seed)
        rows, collapse = random_log(rng).rows(rng), seed % 4 == 0
        scope = Scope.among(random_query(rng))
        top_k, least = rng.choice([(None, rng.randint(1, 40)), (rng.randint(1, 9), rng.choice([0, 20]))])
        db = sm.from_events(Engine(None).frame(rows, SCHEMA), utility_col="worth", collapse_repeats=collapse)
        found = db.high_utility(**scope.given(), top_k=top_k, min_utility=least or None).to_pylist()
        sequences = reference.build_sequences(
            [(*row[:3], None, row[4]) for row in rows], collapse_repeats=collapse
        )
        expected = reference.high_utility(
            list(sequences.values()), scope, reference.plain_bounds(scope), min_utility=least, top_k=top_k
        )
        assert sorted(
            (reference.as_pattern(row["pattern"]), (row["utility"], row["support"])) for row in found
        ) == sorted(expected.items()), seed
