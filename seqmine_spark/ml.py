"""A stand-in for `pyspark.ml.fpm.PrefixSpan`: change the import and nothing else."""

import math
from fractions import Fraction
from typing import Any, Self

import pyarrow as pa
from pyspark import keyword_only
from pyspark.ml.param import Param, Params, TypeConverters
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from seqmine_spark.contents import Contents
from seqmine_spark.database import SequenceDatabase
from seqmine_spark.errors import OptionError
from seqmine_spark.executors.spark.frame import arrow_field
from seqmine_spark.executors.spark.workers import own_python
from seqmine_spark.ingest.columns import Columns
from seqmine_spark.ingest.log import EventLog
from seqmine_spark.io.frames import as_spark_frame
from seqmine_spark.io.spark.reading import frame_source
from seqmine_spark.model.types import innermost, is_atomic
from seqmine_spark.options import SequenceOptions, values
from seqmine_spark.options.signatures import PathLike


def _param(name: str, doc: str, convert: Any) -> Param[Any]:
    return Param(Params._dummy(), name, doc, typeConverter=convert)


class PrefixSpan(Params):
    """MLlib's parameters, defaults and schema. The threshold is exact: 0.07 of 100 sequences is 7, not 8."""

    _input_kwargs: dict[str, Any]

    minSupport: Param[float] = _param(
        "minSupport", "Least share of sequences that hold a pattern.", TypeConverters.toFloat
    )
    maxPatternLength: Param[int] = _param(
        "maxPatternLength", "Most items in a pattern.", TypeConverters.toInt
    )
    maxLocalProjDBSize: Param[int] = _param(
        "maxLocalProjDBSize", "Accepted and unused: work is split by itself.", TypeConverters.toInt
    )
    sequenceCol: Param[str] = _param(
        "sequenceCol", "Column of type array<array<T>>. Null rows are ignored.", TypeConverters.toString
    )
    checkpoint_dir: Param[str | None] = _param(
        "checkpoint_dir",
        "Folder for the snapshot, in place of Spark's cache.",
        lambda path: path and values.path(path),
    )

    @keyword_only
    def __init__(
        self,
        *,
        minSupport: float = 0.1,
        maxPatternLength: int = 10,
        maxLocalProjDBSize: int = 32_000_000,
        sequenceCol: str = "sequence",
        checkpoint_dir: PathLike | None = None,
    ) -> None:
        super().__init__()
        self._setDefault(
            minSupport=0.1,
            maxPatternLength=10,
            maxLocalProjDBSize=32_000_000,
            sequenceCol="sequence",
            checkpoint_dir=None,
        )
        self._set(**self._input_kwargs)

    @keyword_only
    def setParams(
        self,
        *,
        minSupport: float = 0.1,
        maxPatternLength: int = 10,
        maxLocalProjDBSize: int = 32_000_000,
        sequenceCol: str = "sequence",
        checkpoint_dir: PathLike | None = None,
    ) -> Self:
        """Set the parameters that are named, and keep the others."""
        return self._set(**self._input_kwargs)

    def setMinSupport(self, value: float) -> Self:
        return self._set(minSupport=value)

    def getMinSupport(self) -> float:
        return self.getOrDefault(self.minSupport)

    def setMaxPatternLength(self, value: int) -> Self:
        return self._set(maxPatternLength=value)

    def getMaxPatternLength(self) -> int:
        return self.getOrDefault(self.maxPatternLength)

    def setMaxLocalProjDBSize(self, value: int) -> Self:
        return self._set(maxLocalProjDBSize=value)

    def getMaxLocalProjDBSize(self) -> int:
        return self.getOrDefault(self.maxLocalProjDBSize)

    def setSequenceCol(self, value: str) -> Self:
        return self._set(sequenceCol=value)

    def getSequenceCol(self) -> str:
        return self.getOrDefault(self.sequenceCol)

    def findFrequentSequentialPatterns(self, dataset: DataFrame) -> DataFrame:
        """Columns `sequence`, of the input's type, and `freq`."""
        self._check()
        columns = Columns(pa.schema(map(arrow_field, dataset.schema.fields)))
        columns.find(
            "sequenceCol", self.getSequenceCol(), _holds_itemsets, "array<array<T>> of single values"
        )
        position = columns.paths[0][0]
        kind = dataset.schema.fields[position].dataType
        sequences = dataset.select(dataset[position].alias("sequence")).where(F.isnotnull("sequence"))
        # MLlib's share is of all sequences, the empty ones too.
        log = EventLog.of(frame_source(sequences, self.getOrDefault(self.checkpoint_dir)), SequenceOptions())
        least = math.ceil(Fraction(str(self.getMinSupport())) * log.rows)
        database = SequenceDatabase(Contents(log, SequenceOptions()), as_spark_frame)
        patterns = database.patterns(min_count=max(1, least), max_length=self.getMaxPatternLength())
        return _as_mllib_result(patterns, kind)

    def _check(self) -> None:
        if not 0 <= self.getMinSupport() <= 1:
            raise OptionError(f"minSupport must be from 0 to 1; got {self.getMinSupport()}.")
        for param in (self.maxPatternLength, self.maxLocalProjDBSize):
            if self.getOrDefault(param) < 1:
                raise OptionError(f"{param.name} must be at least 1; got {self.getOrDefault(param)}.")


def _holds_itemsets(kind: pa.DataType) -> bool:
    item_type, depth = innermost(kind)
    return depth == 2 and is_atomic(item_type)


def _as_mllib_result(patterns: DataFrame, sequence_type: T.DataType) -> DataFrame:
    schema = T.StructType(
        [T.StructField("sequence", sequence_type, False), T.StructField("freq", T.LongType(), False)]
    )
    # coalesce only tells Spark that there are no nulls.
    result = patterns.select(
        F.coalesce("pattern", F.array()).alias("sequence"), F.coalesce("support", F.lit(0)).alias("freq")
    )
    # No cast may declare the elements of an array free of nulls, as those of collect_list are.
    with own_python(result.sparkSession):
        return result if result.schema == schema else result.mapInArrow(lambda batches: batches, schema)
