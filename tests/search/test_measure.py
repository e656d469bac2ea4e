"""The search by utility against its plain definition."""

import random

import numpy as np
import pyarrow as pa
import pytest

from seqmine_spark import reference
from seqmine_spark.analysis.utility import in_units, utility_batches
from seqmine_spark.ingest.building import Events, build
from seqmine_spark.model.census import Census
from seqmine_spark.options import Query, Scope
from seqmine_spark.options.time_scale import WHOLE_NUMBERS
from seqmine_spark.search import probes, solver
from seqmine_spark.search.measure import UNITS, Measure
from seqmine_spark.search.problem import Problem
from seqmine_spark.search.reach import Reach
from seqmine_spark.search.solver import solve, solve_top
from tests.strategies import random_log, random_query


@pytest.mark.parametrize("first_seed", [0, 200])
def test_random_queries_agree_with_the_reference(first_seed, monkeypatch):
    if first_seed:  # so that top_k guesses its threshold from a sample, and its floor from outliers
        monkeypatch.setattr(solver, "_SAMPLE_STRIDE", 2)
        monkeypatch.setattr(solver, "LEAST_SAMPLE_FOR_UTILITY", 1)
        monkeypatch.setattr(probes, "_SHORTEST_OUTLIER", 1)
    for seed in range(first_seed, first_seed + 200):
        rng = random.Random(seed)
        rows, collapse = random_log(rng).rows(rng), seed % 4 == 0
        scope = Scope.among(random_query(rng))
        top_k, least = rng.choice([(None, rng.randint(1, 40)), (rng.randint(1, 9), rng.choice([0, 20]))])
        ids, times, items, _, utilities = zip(*rows, strict=True)
        events = Events(np.array(ids), np.array(times), pa.array(items), utilities=np.array(utilities))
        block = in_units(build(events, None, collapse).block)
        query, reach = Query(**scope.given(), min_count=1, top_k=top_k), Reach.of(scope, WHOLE_NUMBERS)
        measure = Measure(least * UNITS, 0)
        if top_k:
            tree, problem = solve_top(block, query, reach, measure.floor, 1, measure)
            trees = [tree]
        else:
            problem = Problem.of(query, reach, measure.floor, Census.of(block), measure)
            trees = solve(block, problem, lambda tree: tree, threads=1)
        found = [
            row
            for tree in trees
            for batch in utility_batches(tree, problem.items)
            for row in batch.to_pylist()
        ]
        sequences = reference.build_sequences(
            [(*row[:3], None, row[4]) for row in rows], collapse_repeats=collapse
        )
        expected = reference.high_utility(
            list(sequences.values()), scope, reference.plain_bounds(scope), min_utility=least, top_k=top_k
        )
        assert sorted(
            (reference.as_pattern(row["pattern"]), (row["utility"], row["support"])) for row in found
        ) == sorted(expected.items()), seed
