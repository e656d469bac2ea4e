"""What a database holds, and for how long: a log's snapshot, or a cohort of another database."""

from __future__ import annotations

import copy
import weakref
from collections.abc import Callable, Mapping
from typing import Any, Self, TypeVar

import pyarrow as pa

from seqmine_spark.analysis.fields import plain_options
from seqmine_spark.errors import OptionError, SeqmineError
from seqmine_spark.ingest.log import EventLog
from seqmine_spark.ingest.stepping import Stepping
from seqmine_spark.options import DatabaseOptions, Matching, Scope
from seqmine_spark.plan.snapshot import Snapshot
from seqmine_spark.search.constraints import Constraints
from seqmine_spark.search.filters import filter_items, typed_barriers

Asked = TypeVar("Asked", bound=Matching)


class Contents:
    def __init__(self, log: EventLog, options: DatabaseOptions) -> None:
        self.label_type: pa.DataType | None = log.layout.label and log.layout.label.type
        self.made_with: dict[str, Any] = {**log.source.read_with, **plain_options(options)}
        """The options that a page tells of."""
        self._log: EventLog | None = log
        self._stepping = Stepping.of(options, log.axis)
        self._taken: Snapshot | None = None
        self._origin: tuple[Contents, Callable[[Snapshot], Snapshot]] | None = None
        """Of a cohort: its parent, and what makes its snapshot from the parent's."""
        self._cohorts = weakref.WeakSet[Contents]()

    @property
    def log(self) -> EventLog:
        if self._log is None:
            raise SeqmineError("This database is closed. Build a new one with from_events or from_sequences.")
        return self._log

    @property
    def snapshot(self) -> Snapshot:
        """Taken when it is first asked for."""
        if self._taken is None and self._origin:
            parent, derive = self._origin
            self._taken = derive(parent.snapshot)
        if self._taken is None:
            self._taken = Snapshot.of(self.log, self._stepping)
        return self._taken

    @property
    def is_closed(self) -> bool:
        return self._log is None

    @property
    def needs_a_job(self) -> bool:
        """Whether `snapshot` would start one on Spark."""
        return self._taken is None and not self.log.source.executor.shares_memory

    @property
    def left_out(self) -> dict[str, int]:
        """The events of the log that were not read, by cause."""
        return self._origin[0].left_out if self._origin else self.snapshot.summary.left_out

    def cohort(
        self, derive: Callable[[Snapshot], Snapshot], label_type: pa.DataType | None, **options: Any
    ) -> Self:
        """An option of None no longer holds."""
        cohort = copy.copy(self)
        cohort.label_type = label_type
        cohort.made_with = {
            name: each for name, each in (self.made_with | options).items() if each is not None
        }
        cohort._taken, cohort._origin, cohort._cohorts = None, (self, derive), weakref.WeakSet()
        self._cohorts.add(cohort)
        return cohort

    def close(self) -> None:
        for cohort in list(self._cohorts):
            cohort.close()
        if self._log and not self._origin:
            self._log.source.executor.close()
        self._log = self._taken = self._origin = None

    def checked(self, group: type[Asked], typed: Mapping[str, Any]) -> Asked:
        """Refuse, before any data is read, options that do not suit the types of the columns."""
        options, item_type = group.among(typed), self.log.layout.item_type
        Constraints.of(options, self.log.axis.scale)
        typed_barriers(options, item_type)
        if isinstance(options, Scope):
            filter_items(options, item_type)
        return options

    def require_labels(self, asker: str) -> None:
        if self.label_type is None:
            raise OptionError(
                f"{asker} needs labels. Build the database with label_col, or use before or labelled."
            )

    def require_utilities(self, asker: str) -> None:
        if not self.log.layout.has_utilities:
            raise OptionError(f"{asker} needs utilities. Build the database with utility_col.")
