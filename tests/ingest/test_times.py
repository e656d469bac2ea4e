from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest

import seqmine_spark as sm
from seqmine_spark.errors import InputError, OptionError, SeqmineWarning
from tests.engines import rows_of, settings
from tests.ingest.reading import log_of, read

NEW_YORK = "America/New_York"  # its clocks skip from 02:00 to 03:00 on 10 March 2024


def micros(iso):
    moment = datetime.fromisoformat(iso)
    return (
        moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.fromtimestamp(0, UTC)
    ) // timedelta.resolution


def ticks(values, **options):
    return read(log_of(time=values), NEW_YORK, **options)[0]["time"].to_pylist()


def text(values, **options):
    return ticks(pa.array(values, pa.string()), **options)


def buckets(values, **options):
    events, axis = read(log_of(time=values), NEW_YORK, **options)
    return axis.bucketing(sm.options.EventOptions(**options).time_bucket)(events["time"].to_numpy()).tolist()


@pytest.mark.parametrize(
    ("value", "unit", "expected"),
    [
        (datetime(2024, 3, 10, 7, 30, 0, 500_000, UTC), None, micros("2024-03-10 07:30:00.5")),
        (datetime(2024, 3, 10, 2, 30, 0, 1), None, micros("2024-03-10 02:30:00.000001")),
        (datetime(1969, 12, 31, 23, 59, 59, 500_000), None, -500_000),
        (np.datetime64(1_700_000_000_000_000_001, "ns"), None, 1_700_000_000_000_000_001),
        (date(1969, 7, 20), None, micros("1969-07-20")),
        (1 - 2**63, None, 1 - 2**63),
        (Decimal(2**53 + 1), None, 2**53 + 1),
        (0.4, None, 400_000),
        (1.14, None, 1_140_000),
        (np.float32(1000.4), None, 1_000_400_000),
        (1700000000001.0, None, 1_700_000_000_001_000_000),
        (1700000000001.1, None, 1_700_000_000_001_100_000),
        (Decimal("12.345678"), None, 12_345_678),
        (Decimal("1700000000001.000001"), None, 1_700_000_000_001_000_001),
        (np.int32(1700000000), "s", 1_700_000_000_000_000),
        (1.5, "ms", 1500),
        (1700000000000000001, "ns", 1_700_000_000_000_000_001),
    ],
)
def test_ticks_and_back(value, unit, expected):
    given = pa.array([value])
    events, axis = read(log_of(time=given), time_unit=unit)
    assert events["time"].to_pylist() == [expected]
    assert axis.restore(events["time"].to_numpy()) == given


def test_not_a_time_is_null_on_a_clock():
    assert ticks([-(2**63), 1], time_unit="ns") == [None, 1]


@pytest.mark.parametrize(
    ("value", "unit"),
    [(1700000000000000, "s"), (1e13, None), (float("inf"), None), (Decimal("1e19"), None), ("9" * 19, None)],
)
def test_overflow_is_an_error(value, unit):
    with pytest.raises(InputError, match="out of range"):
        ticks([value], time_unit=unit)


@pytest.mark.parametrize(
    ("value", "options", "expected"),
    [
        (datetime(2024, 3, 11, 3, 30, tzinfo=UTC), {"time_bucket": "day"}, micros("2024-03-10 00:00-05:00")),
        (datetime(2024, 4, 1, 3, 30, tzinfo=UTC), {"time_bucket": "month"}, micros("2024-03-01 00:00-05:00")),
        ("2024-03-11 02:30:00Z", {"time_bucket": "day"}, micros("2024-03-10 00:00-05:00")),
        (datetime(2024, 3, 10, 23, 30), {"time_bucket": "week"}, micros("2024-03-04")),
        (datetime(1969, 12, 31, 23, 30), {"time_bucket": "day"}, micros("1969-12-31")),
        (date(2024, 3, 10), {"time_bucket": "month"}, micros("2024-03-01")),
        (1, {"time_bucket": "day", "time_unit": "ns"}, micros("1969-12-31 00:00-05:00") * 1000),
        (datetime(2024, 3, 10, 23, 39, tzinfo=UTC), {"time_bucket": "10m"}, micros("2024-03-10 23:30")),
        (-1, {"time_bucket": 10}, -10),
        (4, {"time_bucket": 2.5}, 2_500_000),
    ],
)
def test_buckets(value, options, expected):
    assert buckets([value], **options) == [expected]


@pytest.mark.parametrize(
    ("value", "options"),
    [
        (1, {"time_bucket": "day"}),
        (1.5, {"time_bucket": 1e-9}),
        (date(2024, 1, 1), {"time_bucket": 5}),
        (date(2024, 1, 1), {"time_unit": "s"}),
        (1.5, {"time_format": "yyyy"}),
    ],
)
def test_an_option_that_does_not_suit_the_column_is_refused(value, options):
    with pytest.raises(OptionError, match=next(iter(options))):
        buckets([value], **options)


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
    "Sun Dec  4 04:47:44 2005": "2005-12-04 04:47:44",
    "March 5, 2024": "2024-03-05",
    "2024-03-05T14": "2024-03-05 14:00",
    "March 5, 2024 3 PM": "2024-03-05 15:00",
    "2024-03": "2024-03-01",
    "Mar 2024": "2024-03-01",
}
ZONED = {
    "2024-03-10 02:30:00+05:30": "2024-03-10 02:30+05:30",
    "2024-03-10T02:30:00.5Z": "2024-03-10 02:30:00.5",
    "2024-03-10T02:30-08": "2024-03-10 02:30-08:00",
    "2024-03-10 02:30:00 UTC": "2024-03-10 02:30",
    "10/Oct/2000:13:55:36 -0700": "2000-10-10 13:55:36-07:00",
    "Sun, 10 Mar 2024 02:30:00 GMT+0100": "2024-03-10 02:30+01:00",
    "Sun, 3 Nov 2024 01:30 EDT": "2024-11-03 01:30-04:00",
    "Sun, 3 Nov 2024 01:30 EST": "2024-11-03 01:30-05:00",
    "10 Mar 2024 02:30:00 +0100 (CET)": "2024-03-10 02:30+01:00",
    "Sun Dec  4 04:47:44 UTC 2005": "2005-12-04 04:47:44",
    "3/25/2024 1:00 PM Z": "2024-03-25 13:00",
    "1/2/2024 1:00 PM Z": "2024-01-02 13:00",
}


@pytest.mark.parametrize(("spellings", "kind"), [(ZONELESS, None), (ZONED, "UTC")])
def test_date_spellings(spellings, kind):
    events, axis = read(log_of(time=[*spellings, None, " "]), NEW_YORK)
    assert events["time"].to_pylist() == [*map(micros, spellings.values()), None, None]
    assert axis.type.tz == kind


def test_a_mix_of_zoned_and_zoneless_text_draws_a_warning():
    with pytest.warns(SeqmineWarning, match="read as UTC"):
        text(["2024-03-10 02:30:00", "2024-03-10 02:30:00Z"])


def test_one_row_in_any_partition_settles_the_order(engine, monkeypatch):
    monkeypatch.setattr("seqmine_spark.executors.source.ROWS_IN_A_TABLE", 5)
    days = engine.frame(
        [(1, f"2/{day}/2024", day) for day in range(1, 14)], "sequence_id int, time string, item int"
    )
    (found,) = rows_of(sm.from_events(days).match([list(range(1, 14))]))
    assert found.times == [datetime(2024, 2, day) for day in range(1, 14)]


FORMATTED = {
    "dd/MM/yy XXX": "10/03/24 +02:00",
    "dd/MM/yy H:mm": "10/03/24 2:30",
    "yyMMdd HHmmss": "081109 203615",
    "yyyy-MM-dd'T'HH:mm:ss.SSSZ": "2024-03-10T02:30:00.25-0130",
    "yyyy-MM-dd[ HH:mm[:ss]]": "2024-03-10 02:30",
    "MMM d HH:mm:ss z yyyy": "Jul 1 02:30:00 CEST 2024",
    "d MMMM y, h:mm a VV": "5 March 2024, 12:05 AM America/Los_Angeles",
    "yyyy-DDD kk 'o''clock'": "2024-366 23 o'clock",
    "MMM dd HH:mm:ss": "Dec 10 06:55:46",
    "yyyyMMdd-H:m:s:SSS": "20171223-22:15:9:096",
    "M/yyyy": "3/2024",
}


def test_time_format_reads_what_spark_reads(spark):
    with settings(spark, {"spark.sql.session.timeZone": "UTC"}):
        calls = [f'unix_micros(to_timestamp("{value}", "{pattern}"))' for pattern, value in FORMATTED.items()]
        expected = list(spark.range(1).selectExpr(*calls).first())
    assert [text([value], time_format=pattern)[0] for pattern, value in FORMATTED.items()] == expected
    assert ticks([20240310], time_format="yyyyMMdd") == [micros("2024-03-10")]


@pytest.mark.parametrize(
    ("day", "clock"),
    [
        ("2024-03-10 ", "9:05"),
        (date(2024, 3, 10), time(9, 5)),
        (datetime(2024, 3, 10), timedelta(minutes=545)),
    ],
)
def test_a_date_and_a_clock(day, clock):
    events, _ = read(log_of(day=[day, day], clock=[clock, None]), time_col=["day", "clock"])
    assert events["time"].to_pylist() == [micros("2024-03-10 09:05"), None]


def test_numbers_stored_as_text():
    assert text(["+10", " 9007199254740993", "-007", ""]) == [10, 2**53 + 1, -7, None]
    assert text(["\N{NO-BREAK SPACE}1", "2.5\t", "1e3"], time_unit="ms") == [1000, 2500, 10**6]


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        (["2024-01-01", "2024-02-30"], {}, "'2024-02-30', which is not a date"),
        (["2024-01-01", "2024"], {}, "'2024', which is not a date"),
        (["2024-01-02 10:59", "2024-01-02 10:61"], {}, "10:61', which is not a date"),
        (["9:96", "9:100"], {"time_format": "s:SSS"}, "'9:96'.*96 or 960 ms"),
        (["9.96", "9.100"], {"time_format": "s.SSS"}, "'9.96'.*96 or 960 ms"),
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
def test_unreadable_text_is_shown(values, options, message):
    with pytest.raises(InputError, match=message):
        text(values, **options)
