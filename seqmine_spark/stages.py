"""Named stages of a job: logged, shown as a line of status while they last, and stopped from outside."""

import contextlib
import logging
import shutil
import sys
import threading
import time
from collections.abc import Iterator

log = logging.getLogger("seqmine")

_SECONDS_BEFORE_A_STATUS, _SECONDS_BETWEEN_STATUSES = 1.0, 0.25
_this_thread = threading.local()


class Stopped(BaseException):
    """Ends a task whose result is no longer wanted."""


class _Status:
    """One line on standard error, rewritten in place, which terminals and notebooks both understand."""

    def __init__(self) -> None:
        self.stages: list[str] = []
        self.note, self.tasks, self.done = "", 0, 0
        self._width, self._lock = 0, threading.RLock()

    def show_until(self, ended: threading.Event) -> None:
        started, wait = time.monotonic(), _SECONDS_BEFORE_A_STATUS
        while not ended.wait(wait):
            wait = _SECONDS_BETWEEN_STATUSES
            tasks = f"{self.done} of {self.tasks} tasks" * (self.done < self.tasks)
            parts = " > ".join(self.stages), f"{time.monotonic() - started:.0f} s", self.note or tasks
            self._write(", ".join(filter(None, parts))[: shutil.get_terminal_size().columns - 1])
        self._write("")

    @contextlib.contextmanager
    def hidden(self) -> Iterator[None]:
        with self._lock:
            self._write("")
            yield

    def _write(self, line: str) -> None:
        with self._lock:
            if line or self._width:
                print(f"\r{line:<{self._width}}", end="" if line else "\r", file=sys.stderr, flush=True)
            self._width = len(line)


status = _Status()
log.addFilter(lambda record: not in_task() or hasattr(record, "from_task"))


def is_watched() -> bool:
    return "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())


@contextlib.contextmanager
def stage(name: str) -> Iterator[None]:
    """Log the start and the end of a stage. Stages may nest, and those inside a task are not shown.

    Both records carry `stage`. `seconds` is None at the start, and the time taken at the end.
    """
    if in_task():
        yield
        return
    log.info("%s: started", name, extra={"stage": name, "seconds": None})
    started, outcome, ended = time.perf_counter(), "stopped after", threading.Event()
    display = threading.Thread(target=status.show_until, args=(ended,), daemon=True)
    if not status.stages and is_watched():
        display.start()
    status.stages.append(name)
    try:
        yield
        outcome = "done in"
    finally:
        status.stages.remove(name)
        status.note = ""
        ended.set()
        if display.is_alive():
            display.join()
        seconds = time.perf_counter() - started
        log.info("%s: %s %.1f s", name, outcome, seconds, extra={"stage": name, "seconds": seconds})


def count_task(total: int | None) -> None:
    """One of so many tasks is done or, with None, the next tasks are about to start."""
    status.tasks, status.done = (0, 0) if total is None else (total, status.done + 1)


@contextlib.contextmanager
def task(stop: threading.Event) -> Iterator[None]:
    """This thread works on a task, which `stop` ends."""
    _this_thread.stop = stop
    try:
        yield
    finally:
        del _this_thread.stop


def in_task() -> bool:
    return hasattr(_this_thread, "stop")


def stop_if_asked() -> None:
    if in_task() and _this_thread.stop.is_set():
        raise Stopped
