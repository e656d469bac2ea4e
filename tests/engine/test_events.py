from math import copysign, nan

import pytest
from pyspark.sql import types as T

from seqmine_spark.engine.events import ROW, TIE, event_rows, sequence_rows
from seqmine_spark.engine.failures import own_errors
from seqmine_spark.errors import InputError
from seqmine_spark.options import EventOptions, SequenceOptions
from tests.frames import frame


def collected(rows, *names):
    with own_errors():
        return [tuple(row) for row in rows.timed.frame.select(*names).collect()]


def test_names_are_literal_and_letter_case_is_forgiven(spark):
    df = frame(spark, [(1, 2, "x", "y", 3)], "a int, b int, c string, d string, e int")
    df = df.toDF("case:concept:name", ".order", "It`em", "it`em", "Case ID")
    rows = event_rows(
        df, EventOptions(id_col=["case:concept:name", "case id"], time_col=".order", item_col="it`em")
    )
    assert [field.name for field in rows.id_fields] == ["case:concept:name", "case id"]
    assert collected(rows, "id_0", "id_1", "time", "item") == [(1, 3, 2, "y")]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"item_col": "page"}, "no column 'page'. Set item_col to one of: 'sequence_id', 'time', 'item', "),
        ({"item_col": "twice"}, "'twice' fits 2 columns"),
        ({"item_col": "nested"}, "type array<array<int>>, but item_col needs"),
        ({"id_col": "nested"}, "but id_col needs"),
        ({"time_col": "item"}, "type boolean, but time_col needs"),
        ({"utility_col": "item"}, "but utility_col needs numbers"),
    ],
)
def test_a_wrong_column_is_named(spark, options, message):
    df = spark.sql("SELECT 1 sequence_id, 1 time, true item, 1 twice, 2 twice, array(array(1)) nested")
    with pytest.raises(InputError, match=message):
        event_rows(df, EventOptions(**options))


def test_nulls_stay_as_rows_and_equal_floats_become_one_value(spark):
    given = [(nan, 1.0, [1.5, nan]), (-0.0, nan, [-0.0]), (1.0, 2.0, []), (1.0, None, None)]
    rows = event_rows(
        frame(spark, given, "sequence_id double, time double, item array<float>"), EventOptions()
    )
    found = collected(rows, "id_0", "time", "item")
    assert found == [
        (None, 10**6, 1.5),
        (None, 10**6, None),
        (0, None, 0),
        (1, 2 * 10**6, None),
        (1, None, None),
    ]
    assert copysign(1, found[2][0]) == copysign(1, found[2][2]) == 1
    assert rows.item_type == rows.timed.frame.schema["item"].dataType == T.FloatType()


def test_several_item_columns(spark):
    given = [(1, 1, "home", [1, None]), (1, 2, None, None)]
    df = frame(spark, given, "sequence_id int, time int, page string, tags array<int>")
    rows = event_rows(df, EventOptions(item_col=["page", "tags"]))
    assert collected(rows, "time", "item") == [
        (1, "page=home"),
        (1, "tags=1"),
        (1, None),
        (2, None),
        (2, None),
    ]


def test_numbers_stored_as_text_order_ties_and_give_utilities(spark):
    ties = ["-10", "-2", "0.30000000000000004", ".5", "9\t", "10", "1e3", "1e30", "a", "b"]
    df = frame(
        spark, [(1, 1, tie, " 2.5") for tie in ties], "sequence_id int, time int, item string, worth string"
    )
    rows = event_rows(df, EventOptions(tie_col="item", utility_col="worth", label_col="time"))
    assert [row[1:] for row in sorted(collected(rows, TIE, "item", "utility", "label"))] == [
        (tie, 2.5, 1) for tie in ties
    ]
    with pytest.raises(InputError, match=r"^Column 'item' holds 'a', which is not a number\. .* out\.$"):
        collected(event_rows(df.limit(9), EventOptions(utility_col="item")), "utility")


def test_whole_sequences_are_numbered_and_timed_by_position(spark):
    df = frame(spark, [([["a", "b"], [], ["c"]],), (None,), ([["a"]],)], "sequence array<array<string>>")
    found = collected(sequence_rows(df, SequenceOptions()), "id_0", "time", "item")
    assert [row[1:] for row in found] == [(0, "a"), (0, "b"), (1, None), (2, "c"), (0, None), (0, "a")]
    assert found[0][0] == found[3][0] and len({row[0] for row in found}) == 3


def test_two_sequences_under_one_id_can_be_told_apart(spark):
    df = frame(spark, [("u", [1, 2]), ("u", [3])], "user string, sequence array<int>")
    first, second, third = collected(sequence_rows(df, SequenceOptions(id_col="user")), ROW)
    assert first == second != third
    with pytest.raises(InputError, match="type string, but sequence_col needs"):
        sequence_rows(df, SequenceOptions(sequence_col="user"))
