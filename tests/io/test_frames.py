"""Every kind of frame gives the same rows, and any result can be given to any database."""

from datetime import UTC, datetime, timedelta

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import seqmine_spark as sm
from tests.cases import supports

NOON = datetime(2025, 3, 1, 12, tzinfo=UTC)
LOG = pa.table(
    {
        "sequence_id": ["u", "u", "v", "v"],
        "time": [NOON + timedelta(minutes=minutes) for minutes in (0, 1, 0, 30)],
        "item": ["a", "b", "a", "b"],
    }
)
AB = (("a",), ("b",))


def as_polars(table):
    polars = pytest.importorskip("polars")
    return polars.from_arrow(table).with_columns(polars.col("item").cast(polars.Categorical))


FRAMES = {
    "table": lambda: LOG,
    "batch": lambda: LOG.to_batches()[0],
    "stream": lambda: LOG.to_reader(),
    "polars": lambda: as_polars(LOG),
    "lazy polars": lambda: as_polars(LOG).lazy(),
}


@pytest.mark.parametrize("frame", FRAMES.values(), ids=FRAMES)
def test_what_has_an_arrow_stream_gives_tables(frame):
    found = sm.from_events(frame()).match([["a", "b"]], max_gap="5m")
    assert found.to_pylist() == [
        {"sequence_id": "u", "pattern": [["a"], ["b"]], "times": LOG["time"][:2].to_pylist()}
    ]


def test_pandas_gives_pandas_with_plain_lists_whatever_its_other_columns_hold():
    frame = LOG.to_pandas().astype({"item": "category"}).assign(junk=[1, "a", {}, None]).set_index("time")
    db = sm.from_events(frame)
    found = db.patterns(min_count=2)
    assert found.pattern.tolist() == [[["a"], ["b"]], [["a"]], [["b"]]]
    assert db.features(found[found.length == 1]).features.tolist() == [[0, 1], [0, 1]]
    assert db.support(found[:0]).empty
    with pytest.raises(sm.InputError, match="'junk' does not hold values of one type"):
        sm.from_events(frame, item_col="junk")


def test_calendar_days_are_those_of_the_column_or_of_time_zone():
    late = LOG.to_pandas().assign(
        time=lambda log: log.time + pd.Timedelta(minutes=659)
    )  # just before 23:00 UTC
    in_paris = late.assign(time=late.time.dt.tz_convert("Europe/Paris"))
    for frame, zone, days in [(late, None, 1), (in_paris, None, 2), (late, "Europe/Paris", 2)]:
        db = sm.from_events(frame, time_bucket="day", time_zone=zone)
        assert len(db.patterns(min_count=2, min_length=2).pattern[0]) == days


def test_a_path_is_read_on_either_engine(engine, tmp_path):
    (tmp_path / "log.dat").write_text("sequence_id;time;item\nu;1;a\nu;2;b\n")
    db = sm.from_events(
        tmp_path / "log.dat", input_format="csv", read_option={"sep": ";"}, spark=engine.spark
    )
    found = db.patterns(min_count=1, min_length=2)
    assert (supports(found), isinstance(found, pa.Table)) == ({AB: 1}, not engine.spark)


def test_a_result_of_any_kind_brings_its_limits_to_any_database(engine, tmp_path):
    def mined(frame):
        return sm.from_events(frame).patterns(min_count=1, min_length=2, max_gap="5m")

    frame = engine.frame(
        [tuple(row.values()) for row in LOG.to_pylist()], "sequence_id string, time timestamp, item string"
    )
    pq.write_table(mined(LOG), tmp_path / "arrow")
    results = [mined(LOG), mined(LOG.to_pandas()), engine.stored(mined(frame), tmp_path / "own")]
    results += [pq.read_table(tmp_path / name) for name in ("arrow", "own")]
    results += [engine.spark.read.parquet(str(tmp_path / "arrow"))] if engine.spark else []
    if pd.__version__ >= "2.1":  # which stores attrs
        mined(LOG.to_pandas()).to_parquet(tmp_path / "pandas")
        results += [pd.read_parquet(tmp_path / "arrow"), pq.read_table(tmp_path / "pandas")]
    for db in (sm.from_events(LOG), sm.from_events(frame)):
        assert [supports(db.support(result)) for result in results] == [{AB: 1}] * len(results)
        assert supports(db.support(results[1], max_gap=None)) == {AB: 2}
    assert all("5m" in sm.report(result).html for result in results)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ([1, 2], {}, "Cannot mine a list"),
        (LOG, {"where": "1 = 1"}, "where is for reading a path"),
        ("s3a://bucket/log", {}, "A path on s3a needs Spark"),
        ("nowhere.csv", {}, "does not exist"),
    ],
)
def test_what_cannot_be_mined_in_process_is_named(data, options, message):
    with pytest.raises(sm.SeqmineError, match=message):
        sm.from_events(data, **options)


def test_a_closed_database_says_so():
    with sm.from_events(LOG) as db:
        found = db.patterns(min_count=2)
    assert len(found) == 3
    with pytest.raises(sm.SeqmineError, match="closed"):
        db.patterns(min_count=2)
