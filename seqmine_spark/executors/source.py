"""What the ingest asks of a frame, a file or a table."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import pyarrow as pa

from seqmine_spark.executors.spark.executor import Distributed
from seqmine_spark.ingest.columns import FieldPath

ROW_BITS = 33
"""A row's number has its partition above so many bits, and its place in the partition below."""


class Delivery(NamedTuple):
    tables: Distributed[pa.Table]
    rows: int | None = None
    """Their number, if that is known without reading them."""


class Source(ABC):
    schema: pa.Schema
    time_zone: str | None
    """The zone of calendar days, if the source has a say in it."""

    @abstractmethod
    def read(self, paths: Sequence[FieldPath], numbered: bool = False) -> Delivery:
        """These columns as they are, in this order, and then the rows' numbers if those are asked for."""
