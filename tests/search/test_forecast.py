"""The search that applies rules against the plain definition of `predict`."""

import random

import numpy as np
import pyarrow as pa

from seqmine_spark import reference
from seqmine_spark.analysis.predict import best_first
from seqmine_spark.ingest.building import Events, build
from seqmine_spark.model.nesting import as_lists
from seqmine_spark.options import Query
from seqmine_spark.reference.measures import Rule
from seqmine_spark.search.constraints import Constraints
from seqmine_spark.search.matching.firing import best_firing
from tests.strategies import random_limits, random_log


def predictions(rows, given, limits, top_n, collapse=False):
    """(sequence, rank, consequent, antecedent)"""
    ids, times, items = zip(*rows, strict=True)
    block = build(Events(np.array(ids), np.array(times), pa.array(items)), None, collapse).block
    table = pa.Table.from_pylist([rule._asdict() for rule in given])
    rules, _ = best_first(table)
    sequences, ranks, best = best_firing(block, rules, Constraints(**limits), top_n)
    consequents, antecedents = (
        map(reference.as_pattern, as_lists(rules.sides.spell(side[best], rules.items)).to_pylist())
        for side in (rules.consequents, rules.antecedents)
    )
    return list(zip(sequences, ranks + 1, (each[0] for each in consequents), antecedents, strict=True))


def test_random_rules_agree_with_the_reference():
    for seed in range(300):
        rng = random.Random(seed)
        rows, limits = [row[:3] for row in random_log(rng).rows(rng)], random_limits(rng, 0.5)
        collapse, top_n = seed % 3 == 0, rng.randint(1, 4)
        bounds = reference.plain_bounds(Query(min_count=1, **limits))
        others = reference.build_sequences([row[:3] for row in random_log(rng).rows(rng)])
        rules = reference.rules(
            list(others.values()), Query(min_count=1, max_length=4), reference.Bounds(), 0
        )
        if not rules:
            continue
        rules = [rule._replace(confidence=rng.random()) for rule in rng.sample(rules, min(len(rules), 60))]
        sequences = reference.build_sequences(rows, collapse_repeats=collapse)
        assert predictions(rows, rules, limits, top_n, collapse) == [
            (name, each.rank, each.consequent, each.antecedent)
            for name in sorted(sequences)
            for each in reference.predict(sequences[name], rules, bounds, top_n)
        ], seed


def test_an_outlier_sequence_gets_its_prediction():
    rules = [Rule((("a",), ("b",)), (item,), 1, 1.0, 1.0, None) for item in "ac"]
    rows = [(0, time, "cab"[time % 3]) for time in range(3000)] + [(0, 3000, "a"), (1, 0, "a"), (1, 1, "b")]
    assert [each[:3] for each in predictions(rows, rules, {}, 2)] == [
        (0, 1, ("c",)),
        (1, 1, ("a",)),
        (1, 2, ("c",)),
    ]


def test_an_earlier_match_fires_where_min_gap_would_take_the_last_past_max_span():
    rule = Rule((("a",), ("b",)), ("c",), 1, 1.0, 1.0, None)
    rows = [(0, 0, "a"), (0, 2, "b"), (0, 10, "b")]
    assert predictions(rows, [rule], {"min_gap": 2, "max_span": 11}, 1) == [(0, 1, *rule[1::-1])]


def test_a_match_is_too_old_even_where_the_wait_passes_63_bits():
    rule = Rule((("a",),), ("c",), 1, 1.0, 1.0, None)
    rows = [(0, -(2**62) - 5, "a"), (0, 2**62 + 5, "b")]
    assert predictions(rows, [rule], {"max_gap": 10}, 1) == []
    assert len(predictions(rows, [rule], {}, 1)) == 1
