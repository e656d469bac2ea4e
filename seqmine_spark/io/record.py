"""The record of a run, kept with its result as `_run.json`. It never holds a secret."""

import json
import platform
import re
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from importlib import metadata
from typing import Any

from seqmine_spark.io.options import settings
from seqmine_spark.options.values import duration_text

FORMAT_VERSION = 1
HIDDEN = "***"

_SETTING_LISTS = ("read_option", "spark_conf")
# Any other setting may be a credential, whatever its name.
_HARMLESS_SETTINGS = re.compile(
    r"sep|delimiter|quote|escape|header|comment|encoding|multiline|nullvalue|mergeschema|pathglobfilter"
    r"|recursivefilelookup|(version|timestamp)asof|spark\.sql\.session\.timezone",
    re.IGNORECASE,
)


def run_record(command: str, options: Mapping[str, Any], facts: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "format_version": FORMAT_VERSION,
        "tool": "seqmine",
        "command": command,
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        "options": {name: _public(name, value) for name, value in options.items()},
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


def without_secrets(text: str) -> str:
    """Hide the user, password and query of every URL. Azure's `container@account` is no secret."""
    text = re.sub(
        r"(\b(?:abfss?|wasbs?)://[\w$-]+@)|(?<=://)(?:[^\s/@]*:[^\s@]*|[^\s/@]+)@", _hide_user, text
    )
    return re.sub(r"(://[^\s?;]*[?;])\S*=\S*", rf"\1{HIDDEN}", text)


def public_arguments(arguments: Sequence[str]) -> list[str]:
    """A command line without its secrets."""
    flags = [f"--{name.replace('_', '-')}" for name in _SETTING_LISTS]
    shown = []
    for before, argument in zip(["", *arguments], arguments, strict=False):
        flag, _, rest = argument.partition("=")
        if before in flags or (flag in flags and rest):
            start, setting = ("", argument) if before in flags else (f"{flag}=", rest)
            key = setting.partition("=")[0]
            argument = argument if _HARMLESS_SETTINGS.fullmatch(key) else f"{start}{key}={HIDDEN}"
        shown.append(without_secrets(argument))
    return shown


def _hide_user(found: re.Match[str]) -> str:
    return found[1] or f"{HIDDEN}@"


def _public(name: str, value: Any) -> Any:
    if name in _SETTING_LISTS:
        return {
            key: text if _HARMLESS_SETTINGS.fullmatch(key) else HIDDEN
            for key, text in settings(value).items()
        }
    if isinstance(value, tuple):
        return [_public(name, each) for each in value]
    return without_secrets(value) if isinstance(value, str) else value


def _plain(value: Any) -> Any:
    if isinstance(value, timedelta):
        return duration_text(value)
    return float(value) if isinstance(value, Decimal) else str(value)
