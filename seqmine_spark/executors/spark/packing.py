"""Moves a frame's rows out of the JVM as few, large ones.

Spark 4 measures the batch anew for each row that it sends to `mapInArrow`, which is a quarter of the cost.
"""

from collections.abc import Iterable, Iterator

import pyarrow as pa
from pyspark.sql import DataFrame

from seqmine_spark.executors.source import as_tables
from seqmine_spark.executors.spark.executor import SparkExecutor, SparkValues
from seqmine_spark.executors.spark.internals import arrow_messages
from seqmine_spark.executors.spark.versions import is_spark_3, rows_in_an_arrow_batch

_FEWEST_ROWS = 1_000_000
# The JVM packs by the number of rows alone, so they must be short.
_MOST_BYTES_OF_A_ROW, _MOST_ROWS_IN_A_BATCH = 1000, 10_000


def is_worth_packing(frame: DataFrame, rows: int, stored_bytes: int) -> bool:
    """Spark 3.5 measures nothing, and would put too many large rows into one batch."""
    spark = frame.sparkSession
    return (
        rows >= max(_FEWEST_ROWS, stored_bytes // _MOST_BYTES_OF_A_ROW)
        and not is_spark_3(spark)
        and 0 < rows_in_an_arrow_batch(spark) <= _MOST_ROWS_IN_A_BATCH
        and str(spark.conf.get("spark.sql.execution.arrow.useLargeVarTypes")).lower() == "false"
    )


def packed(executor: SparkExecutor, frame: DataFrame, schema: pa.Schema) -> SparkValues[pa.Table]:
    def unpacked(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
        messages = (message.as_buffer() for batch in batches for message in batch[0])
        return as_tables(pa.ipc.read_record_batch(message, schema) for message in messages)

    return SparkValues(executor, arrow_messages(frame), unpacked)
