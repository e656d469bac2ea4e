"""Sequential pattern mining, on Apache Spark or in this process."""

import importlib
from typing import TYPE_CHECKING, Any

from seqmine_spark.errors import (
    InputError,
    OptionError,
    OutputError,
    SeqmineError,
    SeqmineWarning,
    TooManyPatternsError,
    VerificationError,
)

if TYPE_CHECKING:
    from seqmine_spark import local, ml, reference
    from seqmine_spark.database import SequenceDatabase
    from seqmine_spark.opening import from_events, from_sequences, sax
    from seqmine_spark.reporting import report

__all__ = [
    "InputError",
    "OptionError",
    "OutputError",
    "SeqmineError",
    "SeqmineWarning",
    "SequenceDatabase",
    "TooManyPatternsError",
    "VerificationError",
    "from_events",
    "from_sequences",
    "local",
    "ml",
    "reference",
    "report",
    "sax",
]

_HOMES = {
    "SequenceDatabase": "database",
    "from_events": "opening",
    "from_sequences": "opening",
    "report": "reporting",
    "sax": "opening",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `sm.local` loads no Spark and `seqmine --help` no Numba."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if name == "ml":
        importlib.import_module(f"{__name__}.io.engines").require_pyspark("sm.ml")
    module = importlib.import_module(f"{__name__}.{_HOMES.get(name, name)}")
    return getattr(module, name) if name in _HOMES else module


def __dir__() -> list[str]:
    return __all__
