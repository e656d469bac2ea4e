"""The log on standard error. A terminal also has the line of status, so it is spared the start of a stage."""

import contextlib
import logging
import sys
import warnings
from typing import Any, Self

from seqmine_spark.cli.text import printable
from seqmine_spark.errors import SeqmineWarning
from seqmine_spark.stages import is_watched, log, status

_YELLOW, _DIM, _PLAIN = "\x1b[33m", "\x1b[2m", "\x1b[0m"


class Progress(logging.Handler):
    """Shows the log and warnings while it is entered, and adds up the time of each stage."""

    def __init__(self) -> None:
        super().__init__()
        self.timings: dict[str, float] = {}
        self._warned: set[str] = set()
        self._exits = contextlib.ExitStack()

    def __enter__(self) -> Self:
        self._exits.enter_context(warnings.catch_warnings())
        warnings.simplefilter("default", SeqmineWarning)
        warnings.showwarning = self._warn_once
        self._exits.callback(log.setLevel, log.level)
        self._exits.callback(setattr, log, "propagate", log.propagate)
        self._exits.callback(log.removeHandler, self)
        log.setLevel(logging.INFO)
        log.propagate = False
        log.addHandler(self)
        return self

    def __exit__(self, *_: object) -> None:
        self._exits.close()

    def emit(self, record: logging.LogRecord) -> None:
        name, seconds = getattr(record, "stage", None), getattr(record, "seconds", None)
        if name and seconds is not None:
            self.timings[name] = round(self.timings.get(name, 0) + seconds, 3)
        is_warning = record.levelno >= logging.WARNING
        line = printable("Warning: " * is_warning + record.getMessage())
        if not is_watched():
            print(logging.Formatter().formatTime(record, "%Y-%m-%d %H:%M:%S"), line, file=sys.stderr)
        elif not name or seconds is not None:
            with status.hidden():
                print(f"{_YELLOW if is_warning else _DIM * bool(name)}{line}{_PLAIN}", file=sys.stderr)

    def _warn_once(self, message: Warning | str, *_: Any, **__: Any) -> None:
        if str(message) not in self._warned:
            self._warned.add(str(message))
            log.warning("%s", message, extra={"from_task": True})
