import random

import pytest

import seqmine_spark as sm
from seqmine_spark import reference
from seqmine_spark.options import Scope
from seqmine_spark.plan import large
from tests.engines import rows_of
from tests.strategies import random_log

SCHEMA = "sequence_id int, time long, item string, tie int, worth double"


@pytest.mark.parametrize(
    ("asked", "strategy"),
    [
        ({"min_utility": 40.5, "max_span": 5}, "whole"),
        ({"top_k": 7, "ends_with": "b"}, "whole"),
        ({"min_utility": 70, "max_length": 3, "task_memory": "12k"}, "splitting"),
        ({"min_utility": 70, "max_gap": 3, "task_memory": "16k"}, "two passes"),
    ],
)
def test_agrees_with_the_reference(engine, monkeypatch, asked, strategy, rows_in_a_shard):
    rng = random.Random(7)
    rows = [
        (100 * log + row[0], *row[1:3], None, row[4] + 0.1)
        for log in range(6)
        for row in random_log(rng).rows(rng)
    ]
    rows_in_a_shard(1000 if strategy == "whole" else 60)
    if strategy == "two passes":
        monkeypatch.setattr(large, "LEAST_LOCAL_THRESHOLD", 0)
        monkeypatch.setattr(large, "by_splitting", None)
    found = rows_of(sm.from_events(engine.frame(rows, SCHEMA), utility_col="worth").high_utility(**asked))
    scope, sequences = Scope.among(asked), list(reference.build_sequences(rows).values())
    expected = reference.high_utility(
        sequences,
        scope,
        reference.plain_bounds(scope),
        min_utility=asked.get("min_utility", 0),
        top_k=asked.get("top_k"),
    )
    assert expected
    assert {reference.as_pattern(row.pattern): (row.utility, row.support) for row in found} == {
        pattern: pytest.approx(tuple(worth)) for pattern, worth in expected.items()
    }


def test_a_return_is_refused_even_if_a_sale_cancels_it(engine):
    events = engine.frame([(1, 1, "a", 0, 5.0), (1, 1, "a", 0, -2.0)], SCHEMA)
    with pytest.raises(sm.InputError, match=r"holds -2.*Filter returns"):
        sm.from_events(events, utility_col="worth").high_utility(top_k=1)
