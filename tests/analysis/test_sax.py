from datetime import datetime
from math import inf, nan
from random import Random

import pytest

import seqmine_spark as sm
from seqmine_spark import reference
from seqmine_spark.errors import OptionError, SeqmineWarning
from tests.cases import pattern, supports
from tests.engines import rows_of


def random_series(rng):
    """Few distinct values, so that constant series, equal times and values on a breakpoint all occur."""
    offset, step = rng.choice([(0, 0.1), (-3, 1.0), (1000, 0.5), (0.1, 0)])
    values = [offset + step * n for n in range(rng.randint(2, 9))] * 4 + [None, nan, inf]
    return [(rng.randint(0, 60), rng.choice(values)) for _ in range(rng.randint(1, 25))]


@pytest.mark.parametrize(
    "options",
    [
        {"segment": 3, "alphabet": 4},
        {"segment": 1, "alphabet": 7},
        {"segment": 2, "alphabet": 8, "isax": True},
        {"deltas": [-0.3, 0, 0.3]},
        {"deltas": [0.5], "segment": 2},
    ],
    ids=str,
)
def test_agrees_with_the_reference(engine, options):
    rng = Random(str(options))
    series = [random_series(rng) for _ in range(100)]
    rows = [(name, *point) for name, points in enumerate(series) for point in points] + [(None, 1, 1.0)]
    df = engine.frame(rng.sample(rows, len(rows)), "sequence_id int, time int, value double")
    with pytest.warns(SeqmineWarning, match="left out"):
        found = rows_of(sm.sax(df, **options))

    def steps(points):
        if "deltas" in options:
            return reference.deltas(points, options["deltas"], options.get("segment", 1))
        return reference.sax(points, **options)

    assert sorted(map(tuple, found)) == sorted(
        (name, step.first, item)
        for name, points in enumerate(series)
        for step in steps(points)
        for item in step.items
    )


def test_the_unit_makes_no_difference(engine):
    rows = [(unit, time, unit * sign) for unit in (1e-200, 1e200) for time, sign in enumerate([1, -1, 0])]
    events = sm.sax(engine.frame(rows, "sequence_id double, time int, value double"), alphabet=3, segment=1)
    assert "".join(row.item for row in sorted(rows_of(events))) == "cabcab"


def test_reads_a_csv_of_text_and_keeps_its_column_names(engine):
    rows = [
        ("x", f"{day} May 2024", value)
        for day, value in [(8, "9"), (9, "9"), (10, "10"), (11, "10"), (12, "9.5")]
    ]
    df = engine.frame(rows, "`s.1` string, Date string, `a b` string")
    events = sm.sax(df, id_col="s.1", time_col="Date", value_col="a b", segment=2, alphabet=3)
    assert list(rows_of(events)[0].asDict()) == ["s.1", "Date", "item"]
    assert sorted(map(tuple, rows_of(events))) == [
        ("x", datetime(2024, 5, day), item) for day, item in [(8, "a"), (10, "c"), (12, "b")]
    ]
    database = sm.from_events(events, id_col="s.1", time_col="Date")
    assert supports(database.patterns(min_count=1, min_length=3, max_gap="2d")) == {pattern("a c b"): 1}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "Give alphabet"),
        ({"alphabet": 27}, "from 2 to 26"),
        ({"alphabet": 6, "isax": True}, "power of two"),
        ({"alphabet": 4, "deltas": [0]}, "Leave out alphabet"),
        ({"deltas": [1, 0]}, "ascending"),
        ({"alphabet": 4, "id_col": "item"}, "Rename"),
        ({"alphabet": 4, "item_col": "x"}, "Unknown option item_col"),
    ],
)
def test_bad_options_are_refused_before_any_data_is_read(options, message):
    with pytest.raises(OptionError, match=message):
        sm.sax(None, **options)
