"""Everything that seqmine raises or warns of."""

import inspect
import warnings
from collections.abc import Sequence


class SeqmineError(Exception):
    """Base of all errors. The message names the cause and the remedy."""

    flags: Sequence[str] = ()
    """What would probably mend a command."""


class OptionError(SeqmineError, ValueError):
    """An option is unknown, out of range, or contradicts another."""


class InputError(SeqmineError, ValueError):
    """The data cannot be read or mined as it is."""


class OutputError(SeqmineError):
    """The result cannot be written where it was asked for."""


class TooManyPatternsError(SeqmineError):
    """The search would enumerate more than `max_patterns`."""


class VerificationError(SeqmineError):
    """The reference miner disagrees with a result."""


class SeqmineWarning(UserWarning):
    """The run goes on, but its result may not be what was meant."""


def warn(message: str) -> None:
    """Warn at the line of the user's code that led here."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] in ("seqmine_spark", "functools"):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, SeqmineWarning, stacklevel=level)
