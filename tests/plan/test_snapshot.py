from datetime import UTC, datetime
from decimal import Decimal

import pyarrow as pa
import pytest

import seqmine_spark as sm
from seqmine_spark.ingest import scattering
from seqmine_spark.io.frames import source_of
from seqmine_spark.model.types import type_name
from seqmine_spark.plan import snapshot
from tests.cases import supports
from tests.engines import rows_of

COLUMNS = "sequence_id int, time int, item string"


def test_nulls_are_counted_by_cause_and_form_no_sequence(engine):
    rows = [
        (1, 1, "a"),
        (1, 2, "b"),
        (1, 2, "b"),
        (None, 1, "a"),
        (None, 2, "b"),
        (2, None, "a"),
        (3, 1, None),
    ]
    db = sm.from_events(engine.frame(rows, COLUMNS))
    with pytest.warns(sm.SeqmineWarning, match="2 with a null id"):
        assert db.summary == snapshot.Summary(1, 3, 2, {"null id": 2, "null time": 1, "null item": 1})


def test_no_rows_give_an_empty_result_with_its_schema(engine):
    db = sm.from_events(engine.frame([], COLUMNS))
    for query in ({"min_support": 0.5}, {"top_k": 3}):
        with pytest.warns(sm.SeqmineWarning, match="no sequences"):
            found = db.patterns(**query)
        assert list(map(type_name, source_of(found).schema.types)) == [
            "array<array<string>>",
            "bigint",
            "double",
            "int",
        ]
        assert rows_of(found) == []
    assert supports(db.support([["a"]])) == {(("a",),): 0}


def test_several_ids_sessions_and_times_come_back_in_match(engine, monkeypatch, rows_in_a_shard):
    rows_in_a_shard(3)
    at = [datetime(2026, 3, 1, 9, minute, tzinfo=UTC) for minute in (0, 5, 50, 55)]
    rows = [
        (shop, Decimal(7), when, item)
        for shop in (True, False)
        for when, item in zip(at, "abab", strict=True)
    ]
    events = engine.frame(rows, "`a.shop` boolean, user decimal(20,0), time timestamp, item string")
    matches = sm.from_events(events, id_col=["a.shop", "user"], session_gap="30m").match([["a", "b"]])
    assert source_of(matches).schema.names == ["a.shop", "user", "session", "pattern", "times"]
    assert sorted((*row[:3], [when.astimezone(UTC) for when in row.times]) for row in rows_of(matches)) == [
        (shop, 7, session, times) for shop in (False, True) for session, times in ((1, at[:2]), (2, at[2:]))
    ]


def test_timestamps_as_items_can_be_filtered_and_counted(engine):
    noon = datetime(2026, 1, 1, 12, tzinfo=UTC)
    db = sm.from_events(
        engine.frame([(1, 1, noon), (2, 1, noon)], "sequence_id int, time int, item timestamp")
    )
    found = db.patterns(min_count=2, ends_with=noon)
    assert [row.support for row in rows_of(db.support(found))] == [2]
    assert db.verify(found).complete


def test_two_labels_and_a_repeated_id_are_named(engine):
    labelled = engine.frame(
        [(1, 1, "a", "x"), (1, 2, "a", None), (7, 1, "a", "x"), (7, 2, "a", "y")], COLUMNS + ", l string"
    )
    with pytest.raises(sm.InputError, match="id 7 has two labels"):
        _ = sm.from_events(labelled, label_col="l").summary
    repeated = engine.frame([("u", ["a"]), ("u", ["b"])], "name string, sequence array<string>")
    with pytest.raises(sm.InputError, match="id 'u' is in more than one row"):
        _ = sm.from_sequences(repeated, id_col="name").summary


def test_an_endless_id_is_refused_by_name():
    rows = pa.table({"id_0": ["robot"] * 4 + ["ann"], "time": range(5), "item": ["a"] * 5})
    endless = (piece for _ in iter(int, 1) for _, piece in scattering.scatter(rows, 1))
    with pytest.raises(sm.InputError, match="id 'robot' has more than 10 events"):
        scattering.pile_up(0, endless, longest_id=10)


def test_whole_sequences_are_numbered_from_0_and_timed_by_position(engine):
    rows = [([["a", "b"], [], ["c"]],), (None,), ([["c"]],)]
    found = sm.from_sequences(engine.frame(rows, "sequence array<array<string>>")).match([["c"]])
    assert sorted((row.sequence_id, row.times) for row in rows_of(found)) == [(0, [2]), (2, [0])]
