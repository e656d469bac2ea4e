"""Where intermediate data is kept, and for how long."""

import contextlib
import copy
import threading
import uuid
import weakref
from collections.abc import Callable
from dataclasses import dataclass

import pyspark
from pyspark import StorageLevel
from pyspark.sql import DataFrame, Observation
from pyspark.sql import functions as F

from seqmine_spark.errors import OptionError, OutputError, SeqmineError
from seqmine_spark.executors.spark.chunks import KEY
from seqmine_spark.executors.spark.failures import gist, may_pass, own_errors


class Lease:
    """Cached data is released when the last reference to its lease goes."""

    def __init__(self, cached: DataFrame | None = None) -> None:
        if cached is not None:
            weakref.finalize(self, _release_soon, cached).atexit = False


@dataclass(frozen=True)
class Storage:
    checkpoint_dir: str | None

    @property
    def splits_partitions(self) -> bool:
        """Spark may read a large file in several tasks."""
        return self.checkpoint_dir is not None

    def keep(self, rows: DataFrame, reads_input: bool) -> tuple[DataFrame, Lease]:
        name = uuid.uuid4().hex
        if self.checkpoint_dir is not None:
            return self._written(rows, f"{self.checkpoint_dir.rstrip('/')}/seqmine-{name}"), Lease()
        # Spark shares a cache between equal plans, even after their files have changed.
        unique = (_detached(rows) if reads_input else rows).where(
            F.concat(F.col(KEY).cast("string"), F.lit("/")) != name
        )
        try:
            cached = unique.persist(StorageLevel.DISK_ONLY)
        except Exception as refusal:
            raise OptionError(
                f"This platform refuses to cache data: {gist(refusal)} "
                "Give checkpoint_dir, a folder that every executor can write."
            ) from refusal
        return cached, Lease(cached)

    def _written(self, rows: DataFrame, path: str) -> DataFrame:
        def save(counted: DataFrame) -> DataFrame:
            counted.write.parquet(path)
            return rows.sparkSession.read.schema(rows.schema).parquet(path)

        try:
            with own_errors():
                return write_checked(rows, save, "checkpoint_dir")
        except Exception as failure:
            if isinstance(failure, SeqmineError) or may_pass(failure):
                raise
            raise OutputError(f"Cannot write to checkpoint_dir: {gist(failure)}") from failure


def write_checked(rows: DataFrame, save: Callable[[DataFrame], DataFrame | None], place: str) -> DataFrame:
    """The rows as read back, if none is missing. `save` writes, and opens what it wrote if it finds any.

    Spark calls a write a success even if each task has left its file on a disk that no one else sees.
    """
    observation = Observation()
    is_observable = "_jdf" in vars(rows) or not pyspark.__version__.startswith("3.")  # not Connect 3.5
    stored = save(rows.observe(observation, F.count(F.lit(1)).alias("rows")) if is_observable else rows)
    written = observation.get.get("rows") if is_observable else None
    if written is None:
        written = rows.count()
    found = 0 if stored is None else stored.count()
    if stored is None or found != written:
        raise OutputError(
            f"The tasks wrote {written:,} rows to {place}, but {found:,} can be read back. The executors "
            "and the driver probably do not share that disk. Give a place that all of them reach, "
            "such as hdfs://, s3a:// or a shared mount."
        )
    return stored


def _detached(rows: DataFrame) -> DataFrame:
    """The same computation with its source hidden: Spark drops a cache whose source is written to."""
    if "_jdf" not in vars(rows):
        return rows
    spark = rows.sparkSession
    with own_errors():  # this runs the shuffles that lead to the rows
        return DataFrame(spark._jsparkSession.createDataFrame(rows._jdf.rdd(), rows._jdf.schema()), spark)


def tie(result: DataFrame, leases: tuple[Lease, ...]) -> DataFrame:
    """Hold the leases for as long as this DataFrame, or one derived from it, lives.

    On Connect a derived DataFrame keeps its parent's plan, and on classic Spark its parent's session object.
    """
    if "_plan" in vars(result):
        vars(result)["_plan"].seqmine_leases = leases
    elif leases:
        session = vars(result)["_session"] = copy.copy(result.sparkSession)
        vars(session)["seqmine_leases"] = leases
    return result


def _release_soon(cached: DataFrame) -> None:
    # The collector may run in the middle of another call to the JVM, on the same connection.
    threading.Thread(target=_release, args=(cached,), daemon=True).start()


def _release(cached: DataFrame) -> None:
    with contextlib.suppress(Exception):  # a stopped session has released everything
        cached.unpersist()
