from datetime import UTC, datetime, timedelta

import pytest
from pyspark.sql import functions as F

from seqmine_spark.engine.events import event_rows
from seqmine_spark.engine.failures import own_errors
from seqmine_spark.errors import InputError, OptionError, SeqmineWarning
from seqmine_spark.options import EventOptions
from tests.frames import frame, settings


@pytest.fixture(autouse=True)
def in_new_york(spark):
    """Its clocks skip from 02:00 to 03:00 on 10 March 2024."""
    with settings(spark, {"spark.sql.session.timeZone": "America/New_York"}):
        yield


def micros(iso):
    moment = datetime.fromisoformat(iso)
    return (
        moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.fromtimestamp(0, UTC)
    ) // timedelta.resolution


def typed(spark, sql, **options):
    return event_rows(spark.sql(f"SELECT 1 sequence_id, {sql} time, 1 item"), EventOptions(**options))


def text(spark, values, **options):
    df = frame(spark, [(1, value, 1) for value in values], "sequence_id int, time string, item int")
    return event_rows(df, EventOptions(**options))


def column(rows, name="time"):
    with own_errors():
        return [row[0] for row in rows.timed.frame.select(name).collect()]


@pytest.mark.parametrize(
    ("sql", "unit", "ticks"),
    [
        ("TIMESTAMP '2024-03-10 03:30:00.5'", None, micros("2024-03-10 07:30:00.5")),
        ("TIMESTAMP_NTZ '2024-03-10 02:30:00.000001'", None, micros("2024-03-10 02:30:00.000001")),
        ("TIMESTAMP_NTZ '1969-12-31 23:59:59.5'", None, -500_000),
        ("DATE '1969-07-20'", None, micros("1969-07-20")),
        ("-9223372036854775807L", None, 1 - 2**63),
        ("CAST(9007199254740993 AS decimal(20,0))", None, 2**53 + 1),
        ("0.4D", None, 400_000),
        ("1000.4F", None, 1_000_400_000),
        ("1700000000001.1D", None, 1_700_000_000_001_100_000),
        ("12.345678BD", None, 12_345_678),
        ("1700000000", "s", 1_700_000_000_000_000),
        ("1.5D", "ms", 1500),
        ("1700000000000000001L", "ns", 1_700_000_000_000_000_001),
    ],
)
def test_ticks_and_back(spark, sql, unit, ticks):
    rows = typed(spark, sql, time_unit=unit)
    restored = rows.timed.frame.select(
        "time", rows.timed.axis.restore(F.col("time")).alias("back"), F.expr(sql).alias("given")
    )
    assert restored.schema["back"].dataType == restored.schema["given"].dataType == rows.timed.axis.type
    assert tuple(restored.select("time", F.col("back") == F.col("given")).collect()[0]) == (ticks, True)


@pytest.mark.parametrize("ansi", ["true", "false"])
@pytest.mark.parametrize(
    ("sql", "unit"), [("1700000000000000L", "s"), ("1e13D", None), ("double('inf')", None), ("1e19BD", None)]
)
def test_overflow_is_an_error(spark, ansi, sql, unit):
    with settings(spark, {"spark.sql.ansi.enabled": ansi}), pytest.raises(InputError, match="out of range"):
        column(typed(spark, sql, time_unit=unit))


@pytest.mark.parametrize(
    ("sql", "options", "expected"),
    [
        ("TIMESTAMP '2024-03-10 23:30:00'", {"time_bucket": "day"}, micros("2024-03-10 00:00-05:00")),
        ("TIMESTAMP_NTZ '2024-03-10 23:30:00'", {"time_bucket": "week"}, micros("2024-03-04")),
        ("TIMESTAMP_NTZ '1969-12-31 23:30:00'", {"time_bucket": "day"}, micros("1969-12-31")),
        ("DATE '2024-03-10'", {"time_bucket": "month"}, micros("2024-03-01")),
        ("1L", {"time_bucket": "day", "time_unit": "ns"}, micros("1969-12-31 00:00-05:00") * 1000),
        ("TIMESTAMP '2024-03-10 23:39:00Z'", {"time_bucket": "10m"}, micros("2024-03-10 23:30")),
        ("-1", {"time_bucket": 10}, -10),
        ("4", {"time_bucket": 2.5}, 2_500_000),
    ],
)
def test_buckets(spark, sql, options, expected):
    assert column(typed(spark, sql, **options), "bucket") == [expected]


@pytest.mark.parametrize(
    ("sql", "options"),
    [
        ("1", {"time_bucket": "day"}),
        ("1.5", {"time_bucket": 1e-9}),
        ("current_date()", {"time_bucket": 5}),
        ("current_date()", {"time_unit": "s"}),
        ("1.5", {"time_format": "yyyy"}),
    ],
)
def test_an_option_that_does_not_suit_the_column_is_refused(spark, sql, options):
    with pytest.raises(OptionError, match=next(iter(options))):
        typed(spark, sql, **options)


ZONELESS = {
    "2024-03-10 02:30:00": "2024-03-10 02:30",
    " 2024-03-10T02:30:00.123456789 ": "2024-03-10 02:30:00.123456",
    "2024-03-10": "2024-03-10",
    "2024/3/9 2:30": "2024-03-09 02:30",
    "2024.03.10 02:30:01,5": "2024-03-10 02:30:01.5",
    "20240310T023000": "2024-03-10 02:30",
    "25.03.2024": "2024-03-25",
    "01/02/2024 12:05 AM": "2024-02-01 00:05",
    "5 March 2024 12:05:06 pm": "2024-03-05 12:05:06",
    "05-DEC-2024": "2024-12-05",
    "Sunday, Sept. 1st, 2024 at 3:04PM": "2024-09-01 15:04",
    "2024-May-01": "2024-05-01",
}
ZONED = {
    "2024-03-10 02:30:00+05:30": "2024-03-10 02:30+05:30",
    "2024-03-10T02:30:00.5Z": "2024-03-10 02:30:00.5",
    "2024-03-10T02:30-08": "2024-03-10 02:30-08:00",
    "2024-03-10 02:30:00 UTC": "2024-03-10 02:30",
    "10/Oct/2000:13:55:36 -0700": "2000-10-10 13:55:36-07:00",
    "Sun, 10 Mar 2024 02:30:00 GMT+0100": "2024-03-10 02:30+01:00",
    "3/25/2024 1:00 PM Z": "2024-03-25 13:00",
    "1/2/2024 1:00 PM Z": "2024-01-02 13:00",
}


@pytest.mark.parametrize(("spellings", "kind"), [(ZONELESS, "timestamp_ntz"), (ZONED, "timestamp")])
def test_date_spellings(spark, spellings, kind):
    rows = text(spark, [*spellings, None, " "])
    assert column(rows) == [*map(micros, spellings.values()), None, None]
    assert rows.timed.axis.type.simpleString() == kind


def test_a_mix_of_zoned_and_zoneless_text_draws_a_warning(spark):
    with pytest.warns(SeqmineWarning, match="read as UTC"):
        text(spark, ["2024-03-10 02:30:00", "2024-03-10 02:30:00Z"])


def test_a_message_shows_the_users_own_clock(spark):
    with pytest.raises(InputError, match="'01/02/2024 10:37:21', which could be day-first"):
        text(spark, ["01/02/2024 10:37:21"])
    with pytest.raises(InputError, match=r"10:61.*which is not a date"):
        column(text(spark, ["2024-01-02 10:59", "2024-01-02 10:61"]))


def test_date_text_is_bucketed(spark):
    rows = text(spark, ["2024-03-11 02:30:00Z", None], time_bucket="day")
    assert column(rows, "bucket") == [micros("2024-03-10 00:00-05:00"), None]


def test_one_row_in_any_partition_settles_the_order(spark):
    days = spark.range(1, 14, numPartitions=3).selectExpr(
        "1 sequence_id", "concat('2/', id, '/2024') time", "1 item"
    )
    rows = event_rows(days, EventOptions())
    assert column(rows) == [micros(f"2024-02-{day:02}") for day in range(1, 14)]
    assert rows.timed.count == 13


def test_a_row_that_goes_wrong_after_the_survey_is_shown(spark, tmp_path):
    (log := tmp_path / "log.csv").write_text("1,25/03/2024,a\n")
    rows = event_rows(spark.read.csv(str(log), "sequence_id int, time string, item string"), EventOptions())
    log.write_text("1,03/25/2024,a\n")
    with pytest.raises(InputError, match="'03/25/2024', which is unlike the dates"):
        column(rows)


def test_time_format(spark):
    with settings(spark, {"spark.sql.timestampType": "TIMESTAMP_NTZ"}):
        zoned = text(spark, ["10/03/24 +02:00"], time_format="dd/MM/yy XXX")
        assert column(zoned) == [micros("2024-03-10 00:00+02:00")]
    assert column(text(spark, ["10/03/24 2:30"], time_format="dd/MM/yy H:mm")) == [micros("2024-03-10 02:30")]
    assert column(typed(spark, "20240310", time_format="yyyyMMdd")) == [micros("2024-03-10")]


def test_numbers_stored_as_text(spark):
    assert column(text(spark, ["10", " 9007199254740993", "-007", ""])) == [10, 2**53 + 1, -7, None]
    assert column(text(spark, ["\N{NO-BREAK SPACE}1", "2.5\t", "1e3"], time_unit="ms")) == [1000, 2500, 10**6]


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        (["2024-01-01", "2024-02-30"], {}, "'2024-02-30', which is not a date"),
        (["2024-01-01", "2024"], {}, "'2024', which is not a date"),
        (["1", "NA"], {}, "'NA', which is not a number"),
        (["1", "9\u202f"], {}, r"'9\\u202f', which is not a number"),
        (["1", "\u3000"], {}, r"'\\u3000', which is not a number"),
        (["x" * 5000], {}, "'x{200}', which is not a date"),
        (["01/01/2024", "01/02/2024"], {}, "'01/02/2024', which could be day-first or month-first"),
        (["13/01/2024", "01/13/2024"], {}, "both day-first"),
        (["2024-01-01"], {"time_unit": "s"}, "'2024-01-01', but time_unit reads numbers"),
        (["soon"], {"time_format": "dd/MM/yyyy"}, "'soon', which does not fit"),
        (["1/2/2024"], {"time_format": "dd/MM/yyyy"}, "1/2/2024"),
        (["2024"], {"time_format": "YYYY"}, "cannot be read with time_format 'YYYY'"),
        (["2024"], {"time_format": "%Y-%m-%d %H:%M:%S"}, "time_format '%Y"),
        (["2024"], {"time_format": "iso"}, "time_format 'iso'"),
    ],
)
def test_unreadable_text_is_shown(spark, values, options, message):
    with pytest.raises(InputError, match=message):
        text(spark, values, **options)
