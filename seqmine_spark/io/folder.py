"""A folder as the target of a result."""

import contextlib
from collections.abc import Callable, Mapping
from typing import Any

from seqmine_spark.errors import OutputError
from seqmine_spark.io.paths import Location
from seqmine_spark.io.publishing import SPARE, Target
from seqmine_spark.io.record import parse_record, record_text
from seqmine_spark.io.redaction import without_secrets
from seqmine_spark.io.run_id import RunId

RECORD_FILE, SUCCESS_FILE = "_run.json", "_SUCCESS"


class Folder(Target):
    """On a file system that renames a folder at once."""

    def __init__(self, path: Location, shown: str) -> None:
        self.path, self.shown = path, without_secrets(shown)
        self.prefix = f".{path.name}.seqmine_"  # Spark and pyarrow skip names that start with a dot

    def describe(self, draft: str | None = None) -> str:
        return without_secrets(str(self._at(draft))) if draft else self.shown

    def drafts(self) -> list[str]:
        if not self.path.parent.is_folder():
            return []
        return [name.removeprefix(self.prefix) for name in self.path.parent.children(self.prefix)]

    def is_taken(self) -> bool:
        return self.path.exists() and not self._is_empty()

    def foreign_content(self) -> str | None:
        if not self.path.is_folder():
            return "is a file"
        own = files_of(read_record(self.path))
        foreign = [name for name in self.path.children() if name not in own]
        return f"holds {foreign[0]}" if foreign else None

    def prepare(self, draft: str) -> str:
        folder = self._at(draft)
        folder.make_folder()
        if self.path.is_folder():  # before any row is in it, since the result may be private
            folder.copy_permissions(self.path)
        return str(folder)

    def annotate(self, draft: str, record: Mapping[str, Any]) -> None:
        folder = self._at(draft)
        names = folder.children(only_files=not folder.renames_at_once())
        files = sorted({SUCCESS_FILE, *names} - set(map(_checksum_of, names)))
        (folder / RECORD_FILE).write_text(record_text({**record, "files": files}))

    def move(self, source: str | None, destination: str | None) -> bool:
        if source is None:
            self._check_replaceable()  # it may have been protected during the run
        if destination is None:
            with contextlib.suppress(OSError):  # it has been filled meanwhile
                if self._is_empty():
                    self.path.delete(recursive=False)
        return self._at(source).move(self._at(destination))

    def delete(self, draft: str) -> None:
        self._at(draft).delete()

    def _at(self, draft: str | None) -> Location:
        return self.path.parent / (self.prefix + draft) if draft else self.path

    def _is_empty(self) -> bool:
        return self.path.is_folder() and not self.path.children()

    def keep_apart(self, source: Location, shown: str) -> None:
        read, written = (path.resolved().rstrip("/") + "/" for path in (source, self.path))
        if read.startswith(written) or written.startswith(read):
            raise OutputError(
                f"The output {self.shown} and the input {without_secrets(shown)} lie one inside the other. "
                "Choose an output apart from the input."
            )

    def _check_replaceable(self) -> None:
        if self.path.is_folder() and (reason := self.path.why_fixed()):
            raise OutputError(
                f"The output {self.shown} {reason}, so it is not replaced. "
                "Change that, or choose another output."
            )

    def check_writable(self, try_out: Callable[[Location], None]) -> None:
        """Fail now rather than after the mining, and create nothing that stays."""
        self._check_replaceable()
        nearest = self.path.parent
        while not nearest.exists() and str(nearest.parent) != str(nearest):
            nearest = nearest.parent
        probe = nearest / f"{self.prefix}{RunId.new()}{SPARE}"
        probe.make_folder()
        try:
            try_out(probe)
        finally:
            probe.delete()


def read_record(folder: Location) -> dict[str, Any] | None:
    try:
        return parse_record((folder / RECORD_FILE).read_text())
    except (OSError, UnicodeDecodeError):
        return None


def files_of(record: Mapping[str, Any] | None) -> set[str]:
    """All that may lie in the folder of this result."""
    written = [RECORD_FILE, *record.get("files", ())] if record else []
    return {*written, *map(_checksum_of, written)}


def _checksum_of(name: str) -> str:
    """Hadoop writes one beside each local file."""
    return f".{name}.crc"
