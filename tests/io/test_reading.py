import gzip
import socket

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from seqmine_spark.errors import InputError, OptionError, SeqmineError
from seqmine_spark.executors.spark.failures import own_errors
from seqmine_spark.io.options import InputOptions
from seqmine_spark.io.spark.reading import read_rows

NEW_YEAR_NS = 1_735_689_600 * 10**9


def read(spark, path, **options):
    return read_rows(spark, InputOptions(input=str(path), **options), ["item"])


def write_times(path, unit, *times):
    pq.write_table(pa.table({"ts": pa.array(times, pa.timestamp(unit)), "n": [1] * len(times)}), path)


@pytest.mark.parametrize(
    ("path", "expected"),
    [("a/", "parquet"), ("a.CSV", "csv"), ("a/*.jsonl.gz", "json"), ("a.orc/", "orc"), ("a.txt", "spmf")],
)
def test_the_ending_gives_the_format(path, expected):
    assert InputOptions(input=path).format == expected


def test_partitioned_folder_with_a_filter(spark, tmp_path):
    for day in ("2025-01-01", "2025-01-02"):
        (tmp_path / f"day={day}").mkdir()
        (tmp_path / f"day={day}" / "part.csv").write_text(f"id,item\nu,{day[-1]}\n")
    frame = read(spark, tmp_path, input_format="csv", where="day >= '2025-01-02'").frame
    assert frame.columns == ["id", "item", "day"]
    assert [row.item for row in frame.collect()] == ["2"]


@pytest.mark.classic
def test_nanoseconds_stay_exact_and_filter_as_timestamps(spark, tmp_path):
    path = tmp_path / "log [1].parquet"
    write_times(path, "ns", NEW_YEAR_NS - 10**9, NEW_YEAR_NS + 1)
    rows = read(spark, path, where="ts >= '2025-01-01T00:00:00Z'")
    assert rows.nanosecond_columns == ["ts"]
    assert [tuple(row) for row in rows.frame.collect()] == [(NEW_YEAR_NS + 1, 1)]


@pytest.mark.classic
def test_files_that_mix_time_units_are_refused(spark, tmp_path):
    write_times(tmp_path / "a.parquet", "ns", NEW_YEAR_NS)
    write_times(tmp_path / "b.parquet", "us", NEW_YEAR_NS // 1000)
    with pytest.raises(InputError, match="one type"):
        read(spark, tmp_path)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("gone.parquet", None, "does not exist.*Check the path"),
        ("text.parquet", "id,item\nu,a\n", "text.parquet.*input_format"),
        ("cut.json", '{"item": "a"}\n{"item": \n', "Malformed.*multiLine"),
    ],
)
def test_unreadable_input(spark, tmp_path, name, content, message):
    if content:
        (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=message):
        read(spark, tmp_path / name)


def test_a_file_that_vanishes_is_not_the_users_mistake(spark, tmp_path):
    write_times(tmp_path / "a.parquet", "us", 1)
    frame = read(spark, tmp_path).frame
    (tmp_path / "a.parquet").unlink()
    with pytest.raises(Exception, match=r"a\.parquet") as raised, own_errors():
        frame.collect()
    assert not isinstance(raised.value, SeqmineError)


def test_a_refused_connection_is_not_the_users_mistake_but_an_unknown_scheme_is(spark):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(Exception, match="refused") as raised:
            read(spark, f"hdfs://127.0.0.1:{deaf.getsockname()[1]}/log.parquet")
    assert not isinstance(raised.value, SeqmineError)
    with pytest.raises(InputError, match="scheme"):
        read(spark, "nope:///log.parquet")


@pytest.mark.parametrize("name", ["cut.csv.gz", "plain.csv.gz", "page.parquet"])
def test_a_damaged_file_is_the_users_mistake(spark, tmp_path, name):
    text = b"id,item\n" + b"u,a\n" * 1000
    write_times(tmp_path / name, "us", *range(1000))
    parquet = (tmp_path / name).read_bytes()
    damaged = {
        "cut": gzip.compress(text)[:-12],
        "plain": text,
        "page": parquet[:4] + bytes(40) + parquet[44:],
    }
    (tmp_path / name).write_bytes(damaged[name.partition(".")[0]])
    with pytest.raises(InputError, match="file is whole"), own_errors():
        read(spark, tmp_path / name).frame.collect()


def test_files_that_disagree_on_a_type_are_the_users_mistake(spark, tmp_path):
    pq.write_table(pa.table({"item": [1]}), tmp_path / "a.parquet")
    pq.write_table(pa.table({"item": ["x"]}), tmp_path / "b.parquet")
    with pytest.raises(InputError, match="one type"), own_errors():
        read(spark, tmp_path).frame.collect()


def test_table_and_bad_filter(spark):
    spark.range(3).createOrReplaceTempView("three")
    assert read_rows(spark, InputOptions(input_table="three", where="id > 0")).frame.count() == 2
    with pytest.raises(OptionError, match="The columns are: id"):
        read_rows(spark, InputOptions(input_table="three", where="nope > 0"))
    with pytest.raises(InputError, match="cannot be found"):
        read_rows(spark, InputOptions(input_table="four"))
