"""Results as DataFrames, which remember how they were made."""

from datetime import timedelta
from decimal import Decimal
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import types as T

from seqmine_spark.ingest.shards import SESSION
from seqmine_spark.model.results import LENGTH, PATTERN, RELATIVE_SUPPORT, SUPPORT, pattern_batches
from seqmine_spark.options import Limits, Options
from seqmine_spark.options.values import duration_text
from seqmine_spark.plan.job import Found
from seqmine_spark.plan.snapshot import Snapshot

METADATA = "seqmine"


def pattern_field(name: str, item_type: T.DataType, options: Options, **facts: int) -> T.StructField:
    """A column of patterns, with the options in its metadata, which Spark keeps through Parquet."""
    remembered = {**facts, "options": {key: _plain(value) for key, value in options.given().items()}}
    return T.StructField(name, T.ArrayType(T.ArrayType(item_type)), metadata={METADATA: remembered})


def pattern_schema(patterns: T.StructField) -> T.StructType:
    return (
        T.StructType([patterns]).add(SUPPORT, "long").add(RELATIVE_SUPPORT, "double").add(LENGTH, "integer")
    )


def id_schema(snapshot: Snapshot, *fields: T.StructField) -> T.StructType:
    """The id columns under the user's names, then these."""
    ids = [*snapshot.rows.id_fields, *[T.StructField(SESSION, T.IntegerType())] * snapshot.has_sessions]
    return T.StructType([*ids, *fields])


def pattern_frame(found: Found, item_type: T.DataType, options: Options, sequences: int) -> DataFrame:
    items = found.items
    field = pattern_field(PATTERN, item_type, options, threshold=found.threshold, sequences=sequences)
    return found.trees.to_rows(lambda tree: pattern_batches(tree, items, sequences), pattern_schema(field))


def remembered_options(field: T.StructField) -> dict[str, Any]:
    return dict(field.metadata.get(METADATA, {}).get("options", {}))


def with_inherited_limits(field: T.StructField, given: dict[str, Any]) -> dict[str, Any]:
    """The given options over the limits that the column remembers. A limit given as None is lifted."""
    return Limits.among(remembered_options(field)).given() | given


def _plain(value: Any) -> Any:
    if isinstance(value, tuple):
        return [str(item) for item in value]
    if isinstance(value, timedelta | Decimal):
        return duration_text(value)
    return value if isinstance(value, bool | int) else str(value)
