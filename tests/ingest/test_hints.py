"""What is said of columns that were not named, and of items that may be misspelt."""

import warnings

import pandas as pd
import pyarrow as pa
import pytest

import seqmine_spark as sm
from tests.engines import rows_of
from tests.ingest.reading import log_of

DAY = "2024-03-01 10:00"


@pytest.mark.parametrize(
    ("row", "flags"),
    [
        (
            {"event_id": 9, "user_agent": "x", "userId": 1, "event": "a", "sent": DAY},
            "userId --time-col sent --item-col event",
        ),
        (
            {"Case ID": 1, "Activity": "a", "Complete Timestamp": DAY},
            "'Case ID' --time-col 'Complete Timestamp' --item-col Activity",
        ),
        (
            {"event": "a", "p": {"distinct_id": "u", "ts": 1709287200}},
            "p.distinct_id --time-col p.ts --item-col event",
        ),
        ({"x": "u", "y": pd.Timestamp(1), "z": "a"}, "x --time-col y --item-col z"),
        ({"path": "ad > shop", "n": 3}, "path --separator '>'"),
    ],
)
def test_the_likely_columns_are_offered_not_taken(row, flags):
    with pytest.raises(sm.InputError, match=f"The first rows are .* likely: --(id|sequence)-col {flags} "):
        sm.from_events(pd.DataFrame([row]))


def test_the_first_rows_are_shown(engine):
    with pytest.raises(
        sm.InputError, match=r"\{user: u1, time: 5, page: home\}.*--id-col user --item-col page"
    ):
        sm.from_events(engine.frame([("u1", 5, "home")], "user string, time long, page string"))


@pytest.mark.parametrize("others", [0, 30_000])
@pytest.mark.parametrize(
    ("names", "shown"),
    [
        (["Cart", "cart"], "'Cart' and 'cart'"),
        (["a", "a "], "'a' and 'a '"),
        (["é", "e\u0301"], r"u0301' and '\\xe9'"),
    ],
)
def test_items_that_look_alike_stay_apart_and_draw_one_warning(names, shown, others):
    with pytest.warns(sm.SeqmineWarning, match=shown) as caught:
        assert (
            sm.from_events(log_of(item=names + [f"p{n}" for n in range(others)])).summary.items == 2 + others
        )
    assert len(caught) == 1


def test_look_alikes_are_found_across_shards(rows_in_a_shard):
    rows_in_a_shard(1)
    with pytest.warns(sm.SeqmineWarning, match="'A' and 'a'"):
        _ = sm.from_events(log_of(sequence_id=[*range(8)], item=[*"Abcdefga"])).summary


def test_unlike_items_draw_no_warning():
    with warnings.catch_warnings(action="error"):
        assert (
            sm.from_events(log_of(item=["e", "é", "a b", "ab"])).support("e -> ab")["support"][0].as_py() == 0
        )


@pytest.mark.parametrize("question", ["support", "match", "features"])
def test_a_given_item_that_never_occurs_draws_a_warning(question):
    db = sm.from_sequences(pa.table({"sequence": [["cart", "buy"]]}))
    with pytest.warns(sm.SeqmineWarning, match=r"never occurs: 'Buy'\."):
        getattr(db, question)(["cart -> Buy", "buy"])


def test_typed_patterns_take_the_type_of_the_items(engine):
    db = sm.from_sequences(engine.frame([([4, 5],)], "sequence array<int>"))
    assert [(row.pattern, row.support) for row in rows_of(db.support("4 -> 5"))] == [([[4], [5]], 1)]
