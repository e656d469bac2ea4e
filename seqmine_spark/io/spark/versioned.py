"""Delta and Iceberg tables, which have versions: a run reads one, and a result is one commit."""

import contextlib
import json
from collections.abc import Callable, Mapping

from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.types import StructField

from seqmine_spark.errors import OptionError
from seqmine_spark.executors.spark.failures import may_pass
from seqmine_spark.executors.spark.versions import is_spark_3
from seqmine_spark.io.spark.names import quoted_name
from seqmine_spark.model.schemas import ORIGIN

DELTA, ICEBERG = "delta", "iceberg"
RECORD_PROPERTY = "seqmine.run"
_CHOOSING_A_VERSION = {"versionasof", "timestampasof", "snapshot-id", "as-of-timestamp", "branch", "tag"}
_REFUSED_IN_DELTA_NAMES = set(" ,;{}()\n\t=")
_COLUMN_MAPPING = {"delta.columnMapping.mode": "name"}


def provider_of(spark: SparkSession, table: str) -> str:
    rows = spark.sql(f"DESCRIBE TABLE EXTENDED {table}").collect()
    return str({row[0]: row[1] for row in rows}.get("Provider", "")).lower()


def properties_of(spark: SparkSession, table: str) -> dict[str, str]:
    return {row.key: row.value for row in spark.sql(f"SHOW TBLPROPERTIES {table}").collect()}


def one_version(
    spark: SparkSession, table: str, settings: Mapping[str, str], read: Callable[[dict[str, str]], DataFrame]
) -> DataFrame:
    """The rows as they are now, however often they are read. Left alone, Spark takes the latest each time."""
    latest = read(dict(settings))
    columns = latest.dtypes
    is_old = is_spark_3(spark)
    if is_old and {"versionasof", "timestampasof"} & settings.keys() and provider_of(spark, table) == ICEBERG:
        raise OptionError(
            "Spark 3.5 ignores that read_option for Iceberg. Give snapshot-id or as-of-timestamp."
        )
    if _CHOOSING_A_VERSION & settings.keys() or any(key.startswith("start") for key in settings):
        return latest
    try:
        provider, version, key = provider_of(spark, table), None, "versionasof"
        if provider == DELTA:
            version = str(spark.sql(f"DESCRIBE HISTORY {table} LIMIT 1").collect()[0].version)
        elif provider == ICEBERG:
            version = properties_of(spark, table).get("current-snapshot-id")
            key = "snapshot-id" if is_old else key
        # An Iceberg snapshot has the columns of its time, which may have been renamed since.
        if version and (fixed := read({**settings, key: version})).dtypes == columns:
            return fixed
    except PySparkException as refusal:  # as for an empty table, or one with row filters
        if may_pass(refusal):
            raise
    return latest


def mapping_for(rows: DataFrame) -> dict[str, str]:
    """Delta takes some column names only with this property. Other formats ignore it."""
    return _COLUMN_MAPPING if _REFUSED_IN_DELTA_NAMES.intersection("".join(rows.columns)) else {}


def origin_as_comment(field: StructField) -> str | None:
    """Of a column's metadata, Iceberg keeps only the comment. The text is safe inside r'...' in SQL."""
    if ORIGIN not in field.metadata:
        return None
    return json.dumps({ORIGIN: field.metadata[ORIGIN]}).replace("'", r"\u0027").replace("$", r"\u0024")


def commit_to_iceberg(rows: DataFrame, table: str, record: str, replaces: bool) -> None:
    for position, field in enumerate(rows.schema.fields):
        if comment := origin_as_comment(field):
            rows = _with_metadata(rows, position, {"comment": comment})
    writer = rows.writeTo(table).using(ICEBERG).tableProperty(RECORD_PROPERTY, record)
    writer.replace() if replaces else writer.create()


def commit_to_delta(rows: DataFrame, table: str, record: str, replaces: bool) -> None:
    """REPLACE TABLE would give the table a new id, and an overwrite cannot set a property.

    So the record is part of the schema, as metadata of the first column.
    """
    spark, mapping = rows.sparkSession, mapping_for(rows)
    writer = _with_metadata(rows, 0, {RECORD_PROPERTY: record}).writeTo(table)
    if not replaces:
        for key, value in mapping.items():
            writer = writer.tableProperty(key, value)
        writer.using(DELTA).create()
        return
    properties = properties_of(spark, table)
    for key in mapping.keys() - properties.keys():
        spark.sql(f"ALTER TABLE {table} SET TBLPROPERTIES ('{key}' = '{mapping[key]}')")
    writer.option("overwriteSchema", "true").overwrite(F.lit(True))
    if RECORD_PROPERTY in properties:  # it tells of the result that has just gone
        with contextlib.suppress(PySparkException):
            spark.sql(f"ALTER TABLE {table} UNSET TBLPROPERTIES ('{RECORD_PROPERTY}')")


def _with_metadata(rows: DataFrame, position: int, added: dict[str, str]) -> DataFrame:
    columns = [F.col(quoted_name(name)) for name in rows.columns]
    field = rows.schema.fields[position]
    columns[position] = columns[position].alias(field.name, metadata=field.metadata | added)
    return rows.select(*columns)
