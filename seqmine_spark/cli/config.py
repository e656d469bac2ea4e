"""Config files: TOML whose keys are the names of the options."""

import tomllib
from collections.abc import Collection
from pathlib import Path
from typing import Any

from seqmine_spark.errors import OptionError
from seqmine_spark.options.base import refuse_unknown


def load(path: str, known: list[str], skipped: Collection[str] = ()) -> dict[str, Any]:
    try:
        document = tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
    except OSError as failure:
        raise OptionError(
            f"Cannot open the config file {path}: {failure.strerror}. Check the path."
        ) from None
    except ValueError as failure:
        raise OptionError(f"The config file {path} is not TOML in UTF-8: {failure}. Correct it.") from None
    options = {key: value for key, value in document.items() if key not in skipped}
    refuse_unknown(options, known)
    return {key: _pairs(value) if isinstance(value, dict) else value for key, value in options.items()}


def _pairs(table: dict[str, Any], prefix: str = "") -> list[str]:
    """A table is a list of key=value. TOML nests a key with dots, such as spark.driver.memory."""
    pairs = []
    for key, value in table.items():
        if isinstance(value, dict):
            pairs += _pairs(value, f"{prefix}{key}.")
        else:
            pairs.append(f"{prefix}{key}={str(value).lower() if isinstance(value, bool) else value}")
    return pairs
