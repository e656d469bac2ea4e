"""The log on standard error: a spinner for the stage on a terminal, and plain lines elsewhere."""

import contextlib
import logging
import warnings
from typing import Any, Self

from rich.console import Console
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from seqmine_spark.cli.text import printable
from seqmine_spark.errors import SeqmineWarning
from seqmine_spark.stages import log

# PySpark 4 logs each SQL error as JSON with its stack, before raising it.
ERROR_ECHOES = ("SQLQueryContextLogger", "DataFrameQueryContextLogger")


class Progress(logging.Handler):
    """Shows the log and warnings while it is entered, and adds up the time of each stage."""

    def __init__(self) -> None:
        super().__init__()
        self.timings: dict[str, float] = {}
        self._running: list[str] = []
        self._warned: set[str] = set()
        self._console = Console(stderr=True, soft_wrap=True)
        self._live = Live(console=self._console, transient=True, redirect_stdout=False, redirect_stderr=False)
        self._exits = contextlib.ExitStack()

    def __enter__(self) -> Self:
        self._exits.enter_context(warnings.catch_warnings())
        warnings.simplefilter("default", SeqmineWarning)
        warnings.showwarning = self._warn_once
        self._exits.callback(log.setLevel, log.level)
        self._exits.callback(setattr, log, "propagate", log.propagate)
        self._exits.callback(log.removeHandler, self)
        self._exits.callback(self._live.stop)
        log.setLevel(logging.INFO)
        log.propagate = False
        log.addHandler(self)
        _mute_error_echoes(self._exits)
        return self

    def __exit__(self, *_: object) -> None:
        self._exits.close()

    def emit(self, record: logging.LogRecord) -> None:
        name, seconds = getattr(record, "stage", None), getattr(record, "seconds", None)
        if name and seconds is None:
            self._running.append(name)
        elif name and seconds is not None:
            self._running.remove(name)
            self.timings[name] = round(self.timings.get(name, 0) + seconds, 3)
        is_warning = record.levelno >= logging.WARNING
        line = printable("Warning: " * is_warning + record.getMessage())
        if not self._console.is_interactive:
            self._console.print(Text(f"{logging.Formatter().formatTime(record, '%Y-%m-%d %H:%M:%S')} {line}"))
            return
        if not name or seconds is not None:
            self._console.print(Text(line, "yellow" if is_warning else "dim" if name else ""))
        self._spin()

    def _warn_once(self, message: Warning | str, *_: Any, **__: Any) -> None:
        if str(message) not in self._warned:
            self._warned.add(str(message))
            log.warning("%s", message)

    def _spin(self) -> None:
        if self._running:
            self._live.start()
            self._live.update(Spinner("line", Text(" > ".join(self._running))), refresh=True)
        else:
            self._live.stop()


def _mute_error_echoes(exits: contextlib.ExitStack) -> None:
    with contextlib.suppress(ImportError):
        from pyspark.logger import PySparkLogger

        for name in ERROR_ECHOES:
            logger = PySparkLogger.getLogger(name)
            exits.callback(setattr, logger, "disabled", logger.disabled)
            logger.disabled = True
