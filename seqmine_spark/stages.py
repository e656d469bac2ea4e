"""Named stages of a job, logged so that a command can show progress and record timings."""

import contextlib
import logging
import time
from collections.abc import Iterator

log = logging.getLogger("seqmine")


@contextlib.contextmanager
def stage(name: str) -> Iterator[None]:
    """Log the start and the end of a stage. Stages may nest.

    Both records carry `stage`. `seconds` is None at the start, and the time taken at the end.
    """
    log.info("%s: started", name, extra={"stage": name, "seconds": None})
    started = time.perf_counter()
    outcome = "stopped after"
    try:
        yield
        outcome = "done in"
    finally:
        seconds = time.perf_counter() - started
        log.info("%s: %s %.1f s", name, outcome, seconds, extra={"stage": name, "seconds": seconds})
