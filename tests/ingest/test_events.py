from datetime import UTC, date, datetime
from decimal import Decimal
from math import copysign, inf, nan

import pyarrow as pa
import pytest

from seqmine_spark.errors import InputError
from seqmine_spark.ingest.cleaning import as_text
from seqmine_spark.ingest.scattering import named, ranks
from tests.engines import settings
from tests.ingest.reading import log_of, read


def rows(table, *names, **options):
    return [tuple(row.values()) for row in read(table, **options)[0].select(names).to_pylist()]


def test_names_are_literal_and_letter_case_is_forgiven():
    table = pa.table(
        [[1], [2], ["x"], ["y"], [3]], ["case:concept:name", ".order", "It`em", "it`em", "Case ID"]
    )
    options = {"id_col": ["case:concept:name", "case id"], "time_col": ".order", "item_col": "it`em"}
    assert rows(table, "id_0", "id_1", "time", "item", **options) == [(1, 3, 2, "y")]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"item_col": "page"}, "no column 'page'. Set item_col to one of: 'sequence_id', 'time', 'item', "),
        ({"item_col": "items"}, "The nearest is 'item'"),
        ({"item_col": "twice"}, "'twice' fits 2 columns"),
        ({"item_col": "nested"}, "type array<array<bigint>>, but item_col needs"),
        ({"id_col": "nested"}, "but id_col needs"),
        ({"time_col": "item"}, "type boolean, but time_col needs"),
        ({"utility_col": "item"}, "but utility_col needs numbers"),
    ],
)
def test_a_wrong_column_is_named(options, message):
    table = pa.table(
        [[1], [1], [True], [1], [2], [[[1]]]], ["sequence_id", "time", "item", "twice", "twice", "nested"]
    )
    with pytest.raises(InputError, match=message):
        read(table, **options)


def test_nulls_stay_as_rows_and_equal_floats_become_one_value():
    baskets = pa.array([[1.5, nan], [-0.0], [], None], pa.list_(pa.float32()))
    table = log_of(sequence_id=[nan, -0.0, 1.0, 1.0], time=[1.0, nan, 2.0, None], item=baskets)
    found = rows(table, "id_0", "time", "item")
    assert found == [
        (None, 10**6, 1.5),
        (None, 10**6, None),
        (0, None, 0),
        (1, 2 * 10**6, None),
        (1, None, None),
    ]
    assert copysign(1, found[2][0]) == copysign(1, found[2][2]) == 1


@pytest.mark.parametrize("kind", [pa.string(), pa.large_string(), pa.dictionary(pa.int8(), pa.string())])
def test_a_blank_id_is_null(kind):
    ids = pa.array(["", "ann", " \t", "\N{NO-BREAK SPACE}", None, " ann"], kind)
    assert rows(log_of(sequence_id=ids), "id_0") == [(None,), ("ann",), (None,), (None,), (None,), (" ann",)]


def test_a_long_name_is_held_once():
    events, _ = read(log_of(item=pa.array(["x" * 1000, "y" * 1000] * 5000)))
    assert events.nbytes < 300_000


def test_several_item_columns():
    table = log_of(time=[1, 2], page=["home", None], tags=[[1, None], None])
    found = rows(table, "time", "item", item_col=["page", "tags"])
    assert found == [(1, "page=home"), (2, None), (1, "tags=1"), (1, None), (2, None)]


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        ("double", [1.0, -2.5, 0.0, 1e7, 1234567.5, 0.001, 0.00025, 1.5e300, inf]),
        ("float", [0.1, 1000.4, 1.5e7]),
        ("boolean", [True, False]),
        ("decimal(5,2)", [Decimal("1.50")]),
        ("date", [date(2024, 3, 1)]),
        (
            "timestamp",
            [datetime(2024, 3, 1, 10, tzinfo=UTC), datetime(2024, 7, 1, 0, 0, 0, 120000, tzinfo=UTC)],
        ),
    ],
)
def test_values_are_named_as_spark_names_them(spark, kind, values):
    with settings(spark, {"spark.sql.session.timeZone": "Europe/Paris"}):
        frame = spark.createDataFrame([(value,) for value in values], f"value {kind}")
        expected = [row[0] for row in frame.select(frame.value.cast("string")).collect()]
    given = pa.array(values, pa.float32() if kind == "float" else None)
    assert as_text(given, "Europe/Paris").to_pylist() == expected


def test_numbers_stored_as_text_order_ties_and_give_utilities():
    ties = ["-10", "-2", "1e-30", "0.30000000000000004", ".5", "9\t", "+10", "1e3", "1e30", "a", "b", None]
    table = log_of(item=ties, worth=[" 2.5"] * len(ties))
    events, _ = read(table, tie_col="item", utility_col="worth")
    order = ranks([events[name] for name in named(events, "tie")]).tolist()
    assert order == sorted(set(order))
    assert set(events["utility"].to_pylist()) == {2.5}
    with pytest.raises(InputError, match=r"^Column 'item' holds 'a', which is not a number\. .* out\.$"):
        read(table, utility_col="item")
