import gc
import random
import time
import uuid
from datetime import UTC, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyspark.sql import functions as F

import seqmine_spark as sm
from seqmine_spark.executors.spark.workers import partition_keys
from seqmine_spark.ingest import scattering
from seqmine_spark.plan import snapshot
from tests.cases import supports

COLUMNS = "sequence_id int, time int, item string"


def eventually(condition):
    for _ in range(300):
        gc.collect()
        if condition():
            return True
        time.sleep(0.1)
    return False


def fickle_log(spark):
    """Other rows each time it is read."""
    coin = F.udf(lambda: random.SystemRandom().random() < 0.5, "boolean").asNondeterministic()
    rows = spark.range(300).where(coin())
    return rows.select(F.col("id").alias("sequence_id"), F.lit(0).alias("time"), F.lit("a").alias("item"))


def test_nulls_are_counted_by_cause_and_form_no_sequence(spark):
    rows = [
        (1, 1, "a"),
        (1, 2, "b"),
        (1, 2, "b"),
        (None, 1, "a"),
        (None, 2, "b"),
        (2, None, "a"),
        (3, 1, None),
    ]
    db = sm.from_events(spark.createDataFrame(rows, COLUMNS))
    with pytest.warns(sm.SeqmineWarning, match="2 with a null id"):
        assert db.summary == snapshot.Summary(1, 3, 2, {"null id": 2, "null time": 1, "null item": 1})


def test_no_rows_give_an_empty_result_with_its_schema(spark):
    db = sm.from_events(spark.createDataFrame([], COLUMNS))
    for query in ({"min_support": 0.5}, {"top_k": 3}):
        with pytest.warns(sm.SeqmineWarning, match="no sequences"):
            found = db.patterns(**query)
        assert found.dtypes == [
            ("pattern", "array<array<string>>"),
            ("support", "bigint"),
            ("relative_support", "double"),
            ("length", "int"),
        ]
        assert found.collect() == []
    assert supports(db.support([["a"]])) == {(("a",),): 0}


def test_several_ids_sessions_and_times_come_back_in_match(spark, monkeypatch):
    monkeypatch.setattr("seqmine_spark.ingest.scattering.ROWS_IN_A_SHARD", 3)
    at = [datetime(2026, 3, 1, 9, minute, tzinfo=UTC) for minute in (0, 5, 50, 55)]
    rows = [
        (shop, Decimal(7), when, item)
        for shop in (True, False)
        for when, item in zip(at, "abab", strict=True)
    ]
    events = spark.createDataFrame(rows, "`a.shop` boolean, user decimal(20,0), time timestamp, item string")
    matches = sm.from_events(events, id_col=["a.shop", "user"], session_gap="30m").match([["a", "b"]])
    assert matches.columns == ["a.shop", "user", "session", "pattern", "times"]
    assert sorted((*row[:3], [when.astimezone(UTC) for when in row.times]) for row in matches.collect()) == [
        (shop, 7, session, times) for shop in (False, True) for session, times in ((1, at[:2]), (2, at[2:]))
    ]


def test_timestamps_as_items_can_be_filtered_and_counted(spark):
    noon = datetime(2026, 1, 1, 12, tzinfo=UTC)
    db = sm.from_events(
        spark.createDataFrame([(1, 1, noon), (2, 1, noon)], "sequence_id int, time int, item timestamp")
    )
    found = db.patterns(min_count=2, ends_with=noon)
    assert [row.support for row in db.support(found).collect()] == [2]
    assert db.verify(found).complete


@pytest.mark.parametrize("checkpoint", [False, True])
def test_a_fickle_input_is_read_once(spark, tmp_path, checkpoint):
    db = sm.from_events(fickle_log(spark), checkpoint_dir=tmp_path if checkpoint else None)
    sequences, derived = db.summary.sequences, db.patterns(min_count=1).orderBy("support").select("*")
    del db
    gc.collect()
    assert [(row.support, row.relative_support) for row in derived.collect()] == [(sequences, 1.0)]
    assert any(tmp_path.iterdir()) == checkpoint


@pytest.mark.classic
def test_files_that_grow_are_seen_by_the_next_database_only(spark, tmp_path):
    def append(number):
        spark.createDataFrame([(number, 1, "a")], COLUMNS).write.mode("append").parquet(str(tmp_path))
        return sm.from_events(spark.read.parquet(str(tmp_path)).where("time > 0"))

    first = append(1)
    assert first.summary.sequences == 1
    assert supports(append(2).patterns(min_count=1)) == {(("a",),): 2}
    assert supports(first.patterns(min_count=1)) == {(("a",),): 1}


@pytest.mark.classic
def test_the_cache_is_released_with_the_last_result(spark):
    def cached():
        return set(spark.sparkContext._jsc.getPersistentRDDs())

    before = cached()
    found = sm.from_events(spark.createDataFrame([(1, 1, "a")], COLUMNS)).patterns(min_count=1)
    own = cached() - before
    assert own
    del found
    assert eventually(lambda: not own & cached())


@pytest.mark.parametrize("changed", ["sequence_id", "time", "item", "label", "worth"])
def test_a_lost_snapshot_of_a_changed_input_is_an_error(spark, tmp_path, changed):
    def store(**changes):
        columns = {name: [1, 2] for name in ("sequence_id", "time", "item", "label", "worth")}
        pq.write_table(pa.table(columns | changes), tmp_path / "log")

    store()
    db = sm.from_events(spark.read.parquet(str(tmp_path)), label_col="label", utility_col="worth")
    assert db.summary.sequences == 2
    spark.catalog.clearCache()
    store(**{changed: [1, 3]})
    with pytest.raises(sm.InputError, match="no longer gives the same rows"):
        db.patterns(min_count=1)


def test_a_platform_without_a_cache_is_told_of_checkpoint_dir(spark, tmp_path, monkeypatch):
    def refuse(*_):
        raise RuntimeError("PERSIST TABLE is not supported")

    events = spark.createDataFrame([(1, 1, "a"), (1, 2, "b")], COLUMNS)
    monkeypatch.setattr(type(events), "persist", refuse)
    with pytest.raises(sm.OptionError, match="Give checkpoint_dir"):
        sm.from_events(events).patterns(min_count=1)
    rules = sm.from_events(events, checkpoint_dir=tmp_path).rules(min_count=1)
    assert [tuple(row)[:3] for row in rules.collect()] == [([["a"]], ["b"], 1)]


def test_two_labels_and_a_repeated_id_are_named(spark):
    labelled = spark.createDataFrame(
        [(1, 1, "a", "x"), (1, 2, "a", None), (7, 1, "a", "x"), (7, 2, "a", "y")], COLUMNS + ", l string"
    )
    with pytest.raises(sm.InputError, match="id 7 has two labels"):
        _ = sm.from_events(labelled, label_col="l").summary
    repeated = spark.createDataFrame([("u", ["a"]), ("u", ["b"])], "name string, sequence array<string>")
    with pytest.raises(sm.InputError, match="id 'u' is in more than one row"):
        _ = sm.from_sequences(repeated, id_col="name").summary


def test_an_endless_id_is_refused_by_name():
    rows = pa.table({"id_0": ["robot"] * 4 + ["ann"], "time": range(5), "item": ["a"] * 5})
    endless = (piece for _ in iter(int, 1) for _, piece in scattering.scatter(rows, 1))
    with pytest.raises(sm.InputError, match="id 'robot' has more than 10 events"):
        scattering.pile_up(0, endless, longest_id=10)


def test_whole_sequences_are_numbered_from_0_and_timed_by_position(spark):
    rows = [([["a", "b"], [], ["c"]],), (None,), ([["c"]],)]
    found = sm.from_sequences(spark.createDataFrame(rows, "sequence array<array<string>>")).match([["c"]])
    assert sorted((row.sequence_id, row.times) for row in found.collect()) == [(0, [2]), (2, [0])]


@pytest.mark.parametrize("time", ["id", "concat('2024-03-0', id + 1)"])
def test_a_frame_is_evaluated_once(spark, tmp_path, time):
    def noted(batches):
        (tmp_path / uuid.uuid4().hex).touch()
        yield from batches

    log = spark.range(3, numPartitions=1).selectExpr("1 sequence_id", f"{time} time", "id item")
    assert sm.from_events(log.mapInArrow(noted, log.schema)).patterns(min_count=1).count() == 7
    assert len(list(tmp_path.iterdir())) == 1


@pytest.mark.parametrize("column", ["sequence_id", "item"])
def test_a_collation_is_refused(spark, column):
    if spark.version < "4":
        pytest.skip("collations came with Spark 4")
    log = spark.sql("SELECT 'u' sequence_id, 1 time, array('a') item")
    kind = {"sequence_id": "{}", "item": "array<{}>"}[column].format("string collate UTF8_LCASE")
    with pytest.raises(sm.InputError, match=f"'{column}' has the collation UTF8_LCASE"):
        sm.from_events(log.withColumn(column, F.expr(f"CAST({column} AS {kind})")))


def test_partition_keys_fill_every_partition(spark):
    keys = spark.createDataFrame(list(enumerate(partition_keys(7))), "wanted int, slot int")
    placed = keys.repartition(7, "slot").select("wanted", F.spark_partition_id())
    assert sorted(map(tuple, placed.collect())) == [(number, number) for number in range(7)]
