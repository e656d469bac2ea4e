"""Ctrl-C, and a scheduler's SIGTERM, as an orderly stop."""

import contextlib
import logging
import signal
import threading
from collections.abc import Iterator

from pyspark.sql import SparkSession

CANCEL_SECONDS = 5


@contextlib.contextmanager
def cancelling_on_signal(spark: SparkSession) -> Iterator[None]:
    """Cancel the running jobs, and raise KeyboardInterrupt so that the drafts are removed."""
    signalled = threading.Event()

    def stop(*_: object) -> None:
        signalled.set()
        logging.disable(logging.ERROR)  # py4j logs the interrupted call with its traceback
        # This thread's connection to the JVM is in mid-call, which is where PySpark's own handler fails.
        cancel = threading.Thread(target=spark.sparkContext.cancelAllJobs, daemon=True)
        cancel.start()
        cancel.join(CANCEL_SECONDS)
        raise KeyboardInterrupt

    with contextlib.ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                stack.callback(signal.signal, number, signal.signal(number, stop))
        try:
            yield
        except Exception:
            if signalled.is_set():  # py4j drops its connections, which can fail the next call too
                raise KeyboardInterrupt from None
            raise
