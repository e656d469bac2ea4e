"""The permissions of a local file or folder that is about to be replaced."""

import contextlib
import os
import shutil
import stat
from pathlib import Path


def is_read_only(path: Path) -> bool:
    """The mode counts even for root, who may write anything."""
    return not (path.stat().st_mode & stat.S_IWUSR and os.access(path, os.W_OK))


def copy_permissions(source: Path, target: Path) -> None:
    """The mode and access lists, and the group and owner as far as this user may give them."""
    status = source.stat()
    if hasattr(os, "chown"):
        with contextlib.suppress(OSError):
            os.chown(target, -1, status.st_gid)
            os.chown(target, status.st_uid, -1)
    with contextlib.suppress(PermissionError):  # some mounts have one fixed mode
        shutil.copystat(source, target)
        os.utime(target)  # copystat also copies the times
