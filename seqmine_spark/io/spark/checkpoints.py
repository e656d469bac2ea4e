"""The folders of runs in `checkpoint_dir`."""

import contextlib
import functools

from pyspark.sql import SparkSession

from seqmine_spark.errors import OutputError
from seqmine_spark.executors.spark.storage import Checkpoint
from seqmine_spark.io.paths import Location, Unreachable
from seqmine_spark.io.redaction import cause_of
from seqmine_spark.io.run_id import RunId
from seqmine_spark.io.spark.hadoop import locate
from seqmine_spark.io.spark.mounts import require_shared

_PREFIX = "seqmine-"


class Checkpoints:
    def __init__(self, spark: SparkSession, checkpoint_dir: str) -> None:
        self._spark, self._path = spark, checkpoint_dir

    def new(self) -> Checkpoint:
        try:
            folder = _fresh(self._root)
        except OSError as failure:
            cause = cause_of(failure)
            remedy = " Give a shared folder, such as a volume, or none." * isinstance(failure, Unreachable)
            raise OutputError(f"Cannot write to checkpoint_dir: {cause}.{remedy}") from failure
        return Checkpoint(str(folder), folder.delete)

    @functools.cached_property
    def _root(self) -> Location:
        """Cleared of what killed runs have left."""
        root = locate(self._spark, self._path)
        probe = _fresh(root)
        probe.make_folder()
        try:
            require_shared(self._spark, probe)
        finally:
            probe.delete()
        for name in root.children(_PREFIX):
            if (run := RunId.of_draft(name.removeprefix(_PREFIX))) and run.is_over():
                with contextlib.suppress(OSError):  # it may be another user's
                    (root / name).delete()
        return root


def _fresh(root: Location) -> Location:
    return root / f"{_PREFIX}{RunId.new()}_kept"
