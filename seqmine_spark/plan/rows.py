"""An event log, with its types as Spark has them."""

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import types as T

from seqmine_spark.executors.spark.frame import SparkSource
from seqmine_spark.executors.spark.storage import Storage
from seqmine_spark.ingest.log import EventLog
from seqmine_spark.model.types import spark_type
from seqmine_spark.options import EventOptions, SequenceOptions


class EventRows:
    def __init__(self, df: DataFrame, options: EventOptions | SequenceOptions) -> None:
        self.spark = df.sparkSession
        self.log = EventLog.of(SparkSource(df, Storage(options.checkpoint_dir)), options)
        self.scale, self.arrow_item_type = self.log.axis.scale, self.log.layout.item_type
        self.item_type = data_type(self.arrow_item_type)
        self.id_fields = struct_type(pa.schema(self.log.id_fields)).fields


def struct_type(schema: pa.Schema) -> T.StructType:
    fields = [
        {"name": each.name, "type": spark_type(each.type), "nullable": True, "metadata": {}}
        for each in schema
    ]
    return T.StructType.fromJson({"fields": fields})


def data_type(kind: pa.DataType) -> T.DataType:
    return struct_type(pa.schema({"value": kind})).fields[0].dataType
