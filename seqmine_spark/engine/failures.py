"""Find the user's mistake inside a failed Spark job."""

import contextlib
import re
from collections.abc import Iterator

from seqmine_spark import errors
from seqmine_spark.errors import InputError, SeqmineError

_RAISED_IN_TASK = re.compile(rf"^{re.escape(errors.__name__)}\.(\w+): (.*)$", re.MULTILINE)


@contextlib.contextmanager
def own_errors() -> Iterator[None]:
    """Re-raise as a SeqmineError what a task raised as one, and Spark's complaints about unreadable files."""
    try:
        yield
    except SeqmineError:
        raise
    except Exception as failure:
        if own := _own_error(str(failure)):
            raise own from failure
        raise


def _own_error(report: str) -> SeqmineError | None:
    if raised := _RAISED_IN_TASK.search(report):
        error: type[SeqmineError] = getattr(errors, raised[1])
        return error(raised[2].strip())
    if unreadable := re.search(r"\[FAILED_READ_FILE[.\w]*\] (.*)", report):
        return InputError(unreadable[1])
    return None
