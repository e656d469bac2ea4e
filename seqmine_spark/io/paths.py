"""What publishing needs of a file system, and the local one. A lasting failure is an OSError."""

import contextlib
import errno
import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, Self

from seqmine_spark.permissions import copy_permissions, is_read_only


class Location(Protocol):
    """`str` of it is an absolute path or a URL."""

    def __truediv__(self, name: str) -> Self: ...

    @property
    def name(self) -> str: ...

    @property
    def parent(self) -> Self: ...

    def followed(self) -> Self:
        """Where this leads if it is a symbolic link, else itself."""

    def resolved(self) -> str:
        """The same text for every way to spell this path."""

    def exists(self) -> bool: ...

    def is_folder(self) -> bool: ...

    def why_fixed(self) -> str | None:
        """Why this folder must not or cannot be replaced."""

    def children(self, starting_with: str = "") -> list[str]: ...

    def read_text(self) -> str: ...

    def write_text(self, text: str) -> None: ...

    def make_folder(self) -> None: ...

    def copy_permissions(self, source: Self) -> None: ...

    def delete(self, *, recursive: bool = True) -> None: ...

    def move(self, target: Self) -> bool:
        """Rename a folder, unless it is gone or the target holds something."""


@dataclass(frozen=True)
class LocalPath:
    """Unlike Hadoop's view of a local disk, this sees links and files that end in .crc."""

    path: Path

    @classmethod
    def of(cls, path: str) -> "LocalPath":
        return cls(Path(os.path.abspath(re.sub("^file:(//)?", "", path))))  # noqa: PTH100 - resolve would follow links

    def __str__(self) -> str:
        return str(self.path)

    def __truediv__(self, name: str) -> "LocalPath":
        return LocalPath(self.path / name)

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def parent(self) -> "LocalPath":
        return LocalPath(self.path.parent)

    def followed(self) -> "LocalPath":
        return LocalPath.of(self.resolved()) if self.path.is_symlink() else self

    def resolved(self) -> str:
        return os.path.realpath(self.path)

    def exists(self) -> bool:
        return os.path.lexists(self.path)

    def is_folder(self) -> bool:
        return self.path.is_dir()

    def why_fixed(self) -> str | None:
        if is_read_only(self.path):
            return "is read-only"
        return "is a mount point" if self.path.is_mount() else None

    def children(self, starting_with: str = "") -> list[str]:
        return sorted(child.name for child in self.path.iterdir() if child.name.startswith(starting_with))

    def read_text(self) -> str:
        return self.path.read_text(encoding="utf-8")

    def write_text(self, text: str) -> None:
        self.path.write_text(text, encoding="utf-8")

    def make_folder(self) -> None:
        self.path.mkdir(parents=True)

    def copy_permissions(self, source: "LocalPath") -> None:
        copy_permissions(source.path, self.path)

    def delete(self, *, recursive: bool = True) -> None:
        with contextlib.suppress(FileNotFoundError):
            (shutil.rmtree if recursive else os.rmdir)(self.path)

    def move(self, target: "LocalPath") -> bool:
        try:
            self.path.rename(target.path)
        except OSError as failure:
            if failure.errno in (errno.ENOENT, errno.EEXIST, errno.ENOTEMPTY, errno.ENOTDIR):
                return False
            raise
        return True
