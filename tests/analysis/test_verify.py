import random

import pyarrow as pa
import pytest

import seqmine_spark as sm
from seqmine_spark.analysis.verify import audit
from tests.engines import rows_of

rng = random.Random(3)
SEQUENCES = [(rng.choices("abc", k=4),) for _ in range(40)]


@pytest.fixture(scope="module")
def db(engine):
    return sm.from_sequences(engine.frame(SEQUENCES, "sequence array<string>"))


@pytest.fixture(scope="module")
def result(engine, db, tmp_path_factory):
    return engine.stored(db.patterns(min_count=6, max_step=2), tmp_path_factory.mktemp("verify") / "result")


@pytest.fixture(params=["in full", "by sample"])
def method(request, monkeypatch):
    if request.param == "by sample":
        monkeypatch.setattr(audit, "MOST_TESTS_TO_MINE_AGAIN", 0)
    return request.param


def test_a_stored_result_remembers_its_query_and_passes(db, result, method):
    assert f"Verified {method}" in str(db.verify(result))


def test_a_wrong_support_an_extra_pattern_and_a_missing_one_are_caught(db, result, method):
    rows, ab = [row.asDict() for row in rows_of(result)], [["a"], ["b"]]
    faulty = {
        r"\[\['a'\], \['b'\]\] has support": [
            row | {"support": row["support"] + (row["pattern"] == ab)} for row in rows
        ],
        r"\[\['a'\], \['b'\]\] is missing": [row for row in rows if row["pattern"] != ab],
        "is extra": rows + [row.asDict() for row in rows_of(db.support([["a"] * 4], max_step=2))],
    }
    for complaint, frame in faulty.items():
        with pytest.raises(sm.VerificationError, match=complaint):
            db.verify(pa.Table.from_pylist(frame), min_count=6, max_step=2)


def test_a_sample_catches_a_pattern_that_is_not_maximal(db, monkeypatch):
    monkeypatch.setattr(audit, "MOST_TESTS_TO_MINE_AGAIN", 0)
    assert not db.verify(db.patterns(min_count=6, kind="maximal", top_k=2)).complete
    with pytest.raises(sm.VerificationError, match="is not maximal"):
        db.verify(db.patterns(min_count=6), kind="maximal")


@pytest.mark.parametrize(
    ("question", "options", "column"),
    [
        ("rules", {"top_k": 12, "min_confidence": 0.5}, "lift"),
        ("contrast", {"min_count": 6, "target": True}, "q_value"),
        ("high_utility", {"top_k": 5, "max_span": 2}, "utility"),
    ],
)
def test_other_results_are_known_by_their_columns(engine, db, question, options, column):
    events = [
        (number, time, item, number % 3 == 0, time + 0.1)
        for number, (sequence,) in enumerate(SEQUENCES)
        for time, item in enumerate(sequence)
    ]
    log = engine.frame(events, "sequence_id int, time int, item string, bought boolean, price double")
    shop = sm.from_events(log, label_col="bought", utility_col="price")
    result = getattr(shop, question)(**options)
    rows = rows_of(result)
    assert shop.verify(result).patterns == len(rows) > 0
    with pytest.raises(sm.VerificationError, match=f"has {column}"):
        shop.verify(
            pa.Table.from_pylist([row.asDict() | {column: row[column] * 0.99} for row in rows]), **options
        )
    if question != "rules":
        with pytest.raises(sm.OptionError, match="Verifying this result needs"):
            db.verify(result)


@pytest.mark.parametrize("events_for_a_task", [1, 1000])
def test_profile(db, monkeypatch, events_for_a_task):
    monkeypatch.setattr("seqmine_spark.analysis.profile._EVENTS_FOR_A_TASK", events_for_a_task)
    profile = db.profile(max_length=2)
    assert profile.statistics == {
        "sequences": 40, "events": 160, "items": 3, "mean steps": 4, "median steps": 4,
        "99th percentile of steps": 4, "most steps": 4, "largest itemset": 1,
    }  # fmt: skip
    sequences = [sequence for (sequence,) in SEQUENCES]
    assert [(rung.min_count, rung.patterns) for rung in profile.ladder] == [
        (count, sm.reference.patterns(sequences, min_count=count, max_length=2).num_rows)
        for count in (20, 8, 4, 2, 1)
    ]
    stopped = db.profile(max_length=2, max_patterns=profile.ladder[1].patterns - 1)
    assert [rung.min_count for rung in stopped.ladder] == [20, 8]
