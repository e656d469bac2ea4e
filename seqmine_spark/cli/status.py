"""How a command ended: as an exit code and, for schedulers that never see one, as a file."""

import json
import os
import sys
from datetime import UTC, datetime
from enum import IntEnum

from seqmine_spark.errors import OptionError
from seqmine_spark.io.options import is_remote
from seqmine_spark.io.paths import LocalPath, Location
from seqmine_spark.io.redaction import cause_of, without_secrets
from seqmine_spark.options import values


class Outcome(IntEnum):
    DONE = 0
    FAULT = 1
    MISTAKE = 2
    NOT_VERIFIED = 3
    INTERRUPTED = 130


class StatusFile:
    """Until the command ends it tells of a fault, so that it is right after a kill too."""

    def __init__(self) -> None:
        self._file: Location | None = None

    def begin(self, path: object) -> None:
        if not path or self._file:
            return
        try:
            file = _locate(values.path(str(path)))
            if file.is_folder() or (file.exists() and not _is_a_status(file.read_text())):
                raise OSError("something else is there")
            file.parent.make_folder()
            file.write_text(_text(Outcome.FAULT, "The run has not ended, or was killed."))
        except (OSError, UnicodeError) as failure:
            cause = cause_of(failure)
            raise OptionError(f"Cannot write the status_file {path}: {cause}. Choose another.") from failure
        self._file = file

    def end(self, outcome: Outcome, message: str = "") -> None:
        try:
            if self._file:
                self._file.write_text(_text(outcome, message))
        except Exception as failure:  # it must not hide the outcome
            print(without_secrets(f"Could not write the status_file: {failure}"), file=sys.stderr)


def _text(outcome: Outcome, message: str) -> str:
    status = {
        "tool": "seqmine",
        "outcome": outcome.name.lower(),
        "exit_code": outcome.value,
        "retry": outcome in (Outcome.FAULT, Outcome.INTERRUPTED),
        "message": without_secrets(message),
        "written": datetime.now(UTC).isoformat(timespec="seconds"),
    }
    return json.dumps(status, indent=2) + "\n"


def _is_a_status(text: str) -> bool:
    return not text or text.startswith('{\n  "tool": "seqmine",\n  "outcome"')


def _locate(path: str) -> Location:
    if os.environ.get("PYSPARK_GATEWAY_PORT"):
        from seqmine_spark.io.spark.hadoop import locate_under_spark_submit

        return locate_under_spark_submit(path)
    if is_remote(path):
        raise OSError("only spark-submit can write there, and elsewhere the exit code tells the same")
    return LocalPath.of(path)
