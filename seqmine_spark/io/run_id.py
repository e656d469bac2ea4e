"""The name of a run's drafts, from which a later run can tell whether they are abandoned."""

import hashlib
import os
import re
import secrets
import socket
import time
from pathlib import Path
from typing import NamedTuple

LONGEST_RUN = 7 * 24 * 3600  # seconds; after it, a run on another machine counts as over


class RunId(NamedTuple):
    started: int
    machine: str
    process: int
    nonce: str

    @classmethod
    def new(cls) -> "RunId":
        return cls(int(time.time()), _this_machine(), os.getpid(), secrets.token_hex(3))

    @classmethod
    def of_draft(cls, draft: str) -> "RunId | None":
        found = re.fullmatch(r"(\d+)_([0-9a-f]{8})_(\d{1,9})_([0-9a-f]{6})_[a-z]+", draft)
        return cls(int(found[1]), found[2], int(found[3]), found[4]) if found else None

    def __str__(self) -> str:
        return "_".join(map(str, self))

    def is_over(self) -> bool:
        if time.time() - self.started > LONGEST_RUN:
            return True
        if self.machine != _this_machine() or os.name != "posix":
            return False
        try:
            os.kill(self.process, 0)  # sends nothing; only asks
        except OSError as refusal:
            return isinstance(refusal, ProcessLookupError)
        return False


def _this_machine() -> str:
    """Containers may share a host name and yet not see each other's processes."""
    namespace = Path("/proc/self/ns/pid")
    identity = f"{socket.gethostname()} {namespace.stat().st_ino if namespace.exists() else ''}"
    return hashlib.sha256(identity.encode()).hexdigest()[:8]
