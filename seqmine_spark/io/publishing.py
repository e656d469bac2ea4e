"""A result appears whole or not at all.

A run writes a draft beside the target, under a hidden name of its own, and then renames twice:

    1. target -> <run>_old      (only if there is an earlier result)
    2. <run>_new -> target

A kill between the two leaves both names and no target, and the next run undoes the first rename.
No rename replaces anything, so runs at once need no lock: each result is one run's, whole.
"""

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from seqmine_spark.errors import OutputError, warn
from seqmine_spark.io.run_id import RunId

NEW, OLD, SPARE = "_new", "_old", "_spare"

Written = TypeVar("Written")


class Target(ABC):
    """A folder or table for a result, and the hidden drafts beside it. `None` names the target itself."""

    @abstractmethod
    def describe(self, draft: str | None = None) -> str: ...

    @abstractmethod
    def drafts(self) -> list[str]: ...

    @abstractmethod
    def is_taken(self) -> bool: ...

    @abstractmethod
    def foreign_content(self) -> str | None:
        """What in the target is not part of an earlier result."""

    @abstractmethod
    def prepare(self, draft: str) -> str:
        """Where to write this draft: the path of an empty folder, or a table's name."""

    @abstractmethod
    def annotate(self, draft: str, record: Mapping[str, Any]) -> None: ...

    @abstractmethod
    def move(self, source: str | None, destination: str | None) -> bool:
        """Rename, unless the destination is taken."""

    @abstractmethod
    def delete(self, draft: str) -> None: ...


@dataclass(frozen=True)
class Publication:
    target: Target
    overwrite: bool
    run: RunId

    def write(self, writer: Callable[[str], Written], part: str = NEW) -> Written:
        """Have the writer fill the draft or, with SPARE, a place for its own use that is never published."""
        return writer(self.target.prepare(f"{self.run}{part}"))

    def commit(self, record: Mapping[str, Any]) -> None:
        if self.run.is_over():
            raise OutputError("This run took so long that others may have cleared its draft. Run it again.")
        self.target.annotate(f"{self.run}{NEW}", record)
        if self.must_replace():
            self.target.move(None, f"{self.run}{OLD}")
        if not self.target.move(f"{self.run}{NEW}", None):
            raise OutputError(
                f"Could not put the result at {self.target.describe()}; another run may have come first. "
                "What is there is whole. Run again, or give each run its own output."
            )

    def must_replace(self) -> bool:
        """Whether an earlier result is in the way. Raises unless it may go."""
        if not self.target.is_taken():
            return False
        place = self.target.describe()
        if foreign := self.target.foreign_content():
            raise OutputError(
                f"The output {place} already exists and {foreign}. overwrite replaces only an earlier "
                "result of seqmine. Choose another output, or remove it yourself."
            )
        if not self.overwrite:
            raise OutputError(f"The output {place} already exists. Choose another, or give overwrite.")
        return True


@contextlib.contextmanager
def publishing(target: Target, *, overwrite: bool) -> Iterator[Publication]:
    """Check the target before any work is done, and leave no draft behind."""
    publication = Publication(target, overwrite, RunId.new())
    for run in sorted(set(filter(None, map(RunId.of_draft, target.drafts()))), reverse=True):
        _settle(target, run, is_over=run.is_over())
    publication.must_replace()
    try:
        yield publication
    finally:
        try:
            _settle(target, publication.run, is_over=True)
        except Exception:  # a lost session must not hide the real error
            warn("Could not remove this run's draft. The next run will.")


def _settle(target: Target, run: RunId, *, is_over: bool) -> None:
    """Undo a half-made swap, and remove what a run that is over has left."""
    left = {part for part in (NEW, OLD, SPARE) if f"{run}{part}" in target.drafts()}
    if {NEW, OLD} <= left:
        if not target.move(f"{run}{OLD}", None):
            # Where a rename is a copy, this may be the only whole one.
            message = f"An unfinished run left an earlier result at {target.describe(f'{run}{OLD}')}."
            warn(f"{message} Remove it if you do not need it.")
            return
        left.remove(OLD)
    for part in left if is_over else ():
        target.delete(f"{run}{part}")
