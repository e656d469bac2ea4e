import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from seqmine_spark.engine.events import event_rows
from seqmine_spark.engine.scan import plain_scan
from seqmine_spark.options import EventOptions

pytestmark = pytest.mark.classic

TIMES = [1_700_000_000_123_000, None, -5_000, 0]


def stored(spark, folder, time, more=None, **writing):
    ids = pa.array(["u", None, "é", "u"], pa.large_string())
    table = pa.table(
        {"item": pa.array(["a", "b", None, "a"]).dictionary_encode(), "sequence_id": ids, "time": time}
        | (more or {})
    )
    (folder := folder / "a b+c%20").mkdir()
    pq.write_table(table, folder / "part.parquet", row_group_size=3, **writing)
    return spark.read.parquet(str(folder))


def assert_tasks_read_what_spark_reads(df, **options):
    scan = plain_scan(df, EventOptions(**options))
    rows = pa.Table.from_batches(scan.read(range(len(scan.row_groups)))).to_pylist()
    assert rows == [row.asDict() for row in event_rows(df, EventOptions(**options)).timed.frame.collect()]


@pytest.mark.parametrize(
    "time",
    [
        pa.array(TIMES, pa.timestamp("us", "Asia/Tokyo")),
        pa.array(TIMES, pa.timestamp("us")).cast(pa.timestamp("ms")),
        pa.array([3, None, -1, 0], pa.int32()),
    ],
)
def test_tasks_read_what_spark_reads(spark, tmp_path, time):
    assert_tasks_read_what_spark_reads(stored(spark, tmp_path, time))


@pytest.mark.parametrize(
    "price",
    [
        [1.5, None, float("nan"), -0.0],
        pa.array([0.1, 2, None, float("nan")], pa.float32()),
        [1, None, 2**53 + 1, 0],
    ],
)
def test_so_they_do_with_ties_and_utilities(spark, tmp_path, price):
    df = stored(spark, tmp_path, [1, 2, 3, 4], {"price": price, "line": [2, None, 1, 1]})
    assert_tasks_read_what_spark_reads(df, utility_col="price", tie_col="line")


def test_int96_is_read_directly_only_if_spark_wrote_it(spark, tmp_path):
    time = pa.array(TIMES, pa.timestamp("us", "UTC"))
    df = stored(spark, tmp_path, time, use_deprecated_int96_timestamps=True)
    assert plain_scan(df, EventOptions()) is None
    df.write.parquet(str(tmp_path / "again"))
    assert_tasks_read_what_spark_reads(spark.read.parquet(str(tmp_path / "again")))


def test_anything_but_a_plain_scan_is_left_to_spark(spark, tmp_path):
    df = stored(spark, tmp_path, pa.array([1, 2, 3, 4]))
    swapped = df.toDF("sequence_id", "item", "time")
    skipping = spark.read.option("ignoreCorruptFiles", True).parquet(str(next(tmp_path.iterdir())))
    for other in (df.where("time > 1"), df.limit(2), df.union(df), df.distinct(), swapped, skipping):
        assert plain_scan(other, EventOptions()) is None
    for options in (
        {"time_unit": "s"},
        {"time_bucket": 2},
        {"label_col": "item"},
        {"item_col": ["item", "sequence_id"]},
        {"item_col": "ITEM"},
    ):
        assert plain_scan(df, EventOptions(**options)) is None
