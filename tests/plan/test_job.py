import random

import pytest

import seqmine_spark as sm
from seqmine_spark import reference
from seqmine_spark.options import Query
from seqmine_spark.plan import large, snapshot, tasks
from tests.cases import CASES, supports
from tests.strategies import random_log, random_query, random_step_options

pytestmark = pytest.mark.filterwarnings("ignore::seqmine_spark.errors.SeqmineWarning")

SCHEMA = "sequence_id int, time long, item string, tie int, utility double"


def expected(rows, query, **building):
    sequences = list(reference.build_sequences(rows, **building).values())
    return reference.mine(sequences, Query.of(query), reference.plain_bounds(Query.of(query)))


def larger_log(rng, logs):
    rows = []
    for number in range(logs):
        rows += [(100 * number + row[0], *row[1:]) for row in random_log(rng).rows(rng)]
    return rows


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_known_case(spark, case):
    events = spark.createDataFrame(case.rows, "sequence_id int, time long, item string")
    assert supports(sm.from_events(events).patterns(**case.query)) == case.expected


@pytest.mark.parametrize("seed", range(6))
def test_random_queries_agree_with_the_reference_under_any_partitioning(spark, monkeypatch, seed):
    rng = random.Random(seed)
    rows, building = larger_log(rng, 2), random_step_options(rng)
    monkeypatch.setattr("seqmine_spark.ingest.scattering.ROWS_IN_A_SHARD", rng.choice([20, 1000]))
    monkeypatch.setattr(snapshot, "_SHARDS_FOR_A_COUNTER", 2)
    monkeypatch.setattr(tasks, "_SHORTEST_TASK", 1)
    events = spark.createDataFrame(rows, SCHEMA).repartition(rng.randint(1, 3))
    db = sm.from_events(events, tie_col="tie" if seed % 2 else None, **building)
    rows = rows if seed % 2 else [row[:3] for row in rows]
    for _ in range(3):
        query = random_query(rng)
        assert supports(db.patterns(**query)) == expected(rows, query, **building), query


@pytest.mark.parametrize("strategy", ["splitting", "two passes"])
def test_data_beyond_task_memory_gives_the_same_answers(spark, monkeypatch, strategy):
    rng = random.Random(strategy)
    rows = [row[:3] for row in larger_log(rng, 8)]
    monkeypatch.setattr("seqmine_spark.ingest.scattering.ROWS_IN_A_SHARD", 90)
    db = sm.from_events(spark.createDataFrame(rows, "sequence_id int, time long, item string"))
    memory = "6k"
    if strategy == "two passes":
        monkeypatch.setattr(large, "LEAST_LOCAL_THRESHOLD", 0)
        monkeypatch.setattr(large, "by_splitting", None)
        memory = "8k"
    for extra in [
        {},
        {"kind": "closed", "max_gap": 3},
        {"kind": "maximal", "ends_with": "a"},
        {"kind": "generator"},
    ]:
        query = {"min_count": 6, **extra}
        assert supports(db.patterns(task_memory=memory, **query)) == expected(rows, query), query


@pytest.mark.parametrize("algorithm", ["gsp", "cm-spade"])
def test_named_algorithms_run_on_spark(spark, monkeypatch, algorithm):
    rows = [row[:3] for row in larger_log(random.Random(algorithm), 3)]
    monkeypatch.setattr("seqmine_spark.ingest.scattering.ROWS_IN_A_SHARD", 60)
    db = sm.from_events(spark.createDataFrame(rows, "sequence_id int, time long, item string"))
    query = {"min_count": 4, "min_length": 2}
    assert supports(db.patterns(algorithm=algorithm, **query)) == expected(rows, query)


def test_many_shards_and_groups(spark, monkeypatch):
    """Counts are then summed by several tasks, and kinds and rules are settled in several groups."""
    rows = [row[:3] for row in larger_log(random.Random(0), 8)]
    monkeypatch.setattr("seqmine_spark.ingest.scattering.ROWS_IN_A_SHARD", 60)
    monkeypatch.setattr("seqmine_spark.plan.summing._BLOCKS_FOR_A_SUMMER", 2)
    monkeypatch.setattr("seqmine_spark.search.kinds._LEAST_ROOM", 16)
    monkeypatch.setattr("seqmine_spark.analysis.rules.PATTERNS_IN_A_GROUP", 20)
    db = sm.from_events(spark.createDataFrame(rows, "sequence_id int, time long, item string"))
    for query in ({"min_count": 6, "kind": "maximal"}, {"top_k": 3, "max_length": 2}):
        assert supports(db.patterns(task_memory="6k", **query)) == expected(rows, query), query
    sequences = list(reference.build_sequences(rows).values())
    rules = reference.rules(sequences, Query(min_count=6), reference.Bounds())
    assert sorted(row.confidence for row in db.rules(min_count=6).collect()) == sorted(
        rule.confidence for rule in rules
    )
