"""The record of a run, kept with its result as `_run.json`. It never holds a secret."""

import json
import platform
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from importlib import metadata
from typing import Any

from seqmine_spark.io.redaction import public_options
from seqmine_spark.options.values import duration_text

FORMAT_VERSION = 1


def run_record(command: str, options: Mapping[str, Any], facts: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "format_version": FORMAT_VERSION,
        "tool": "seqmine",
        "command": command,
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        "options": public_options(options),
        **facts,
    }


def versions(spark_version: str | None) -> dict[str, str]:
    found = {"python": platform.python_version()} | ({"spark": spark_version} if spark_version else {})
    for package in ("seqmine-spark", "numba", "numpy", "pyarrow"):
        found[package] = next((each.version for each in metadata.distributions(name=package)), "unknown")
    return found


def record_text(record: Mapping[str, Any]) -> str:
    return json.dumps(record, indent=2, default=_plain) + "\n"


def parse_record(text: str) -> dict[str, Any] | None:
    """The record, if seqmine wrote this text."""
    try:
        record = json.loads(text)
    except ValueError:
        return None
    return record if isinstance(record, dict) and record.get("tool") == "seqmine" else None


def _plain(value: Any) -> Any:
    if isinstance(value, timedelta):
        return duration_text(value)
    return float(value) if isinstance(value, Decimal) else str(value)
