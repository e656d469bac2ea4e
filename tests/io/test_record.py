from datetime import timedelta
from decimal import Decimal

import pytest

from seqmine_spark.io.record import parse_record, record_text, run_record
from seqmine_spark.io.redaction import without_secrets


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("s3a://KEY:se/cret@bucket/logs", "s3a://***@bucket/logs"),
        ("https://token@host/logs?sig=secret&x=1", "https://***@host/logs?***"),
        ("abfss://logs@account.dfs.core.windows.net/a", "abfss://logs@account.dfs.core.windows.net/a"),
        ("s3a://bucket/day=2025-01-0?/a@b", "s3a://bucket/day=2025-01-0?/a@b"),
    ],
)
def test_urls_lose_their_secrets(url, shown):
    assert without_secrets(url) == shown


def test_the_record_keeps_options_and_hides_settings():
    options = {
        "input": "s3a://key:hunter2@bucket/logs",
        "read_option": ("sep=;", "anything=hunter2"),
        "spark_conf": ("spark.hadoop.fs.s3a.secret.key=hunter2",),
        "max_gap": timedelta(minutes=10),
        "min_support": Decimal("0.07"),
    }
    record = parse_record(record_text(run_record("patterns", options, {})))
    assert record["format_version"] == 1
    assert record["options"] == {
        "input": "s3a://***@bucket/logs",
        "read_option": {"sep": ";", "anything": "***"},
        "spark_conf": {"spark.hadoop.fs.s3a.secret.key": "***"},
        "max_gap": "10m",
        "min_support": 0.07,
    }
