"""The schemas of results, which remember how the result was made, in every library and through Parquet.

Notes are JSON in a field's metadata. Spark keeps them in its own copy of the schema, and pandas in attrs.
"""

import json
from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from seqmine_spark.model.types import is_list, spark_type

ORIGIN = "seqmine"
"""The note that has a result's options, threshold and number of sequences."""
SPARK_SCHEMA = b"org.apache.spark.sql.parquet.row.metadata"
PANDAS_ATTRS = b"PANDAS_ATTRS"

# A sparse vector as `pyspark.ml.linalg.VectorUDT` lays it out.
VECTOR = pa.struct(
    [
        pa.field("type", pa.int8(), nullable=False),
        ("size", pa.int32()),
        ("indices", pa.list_(pa.field("element", pa.int32(), nullable=False))),
        ("values", pa.list_(pa.field("element", pa.float64(), nullable=False))),
    ]
)
_VECTOR_CLASSES = {"class": "org.apache.spark.ml.linalg.VectorUDT", "pyClass": "pyspark.ml.linalg.VectorUDT"}
_NOTE_NAMES = (ORIGIN, "ml_attr")

Notes = dict[str, dict[str, Any]]
"""For each column that has any, its notes by name."""


def noted(field: pa.Field, notes: Mapping[str, Any]) -> pa.Field:
    ours = {name: json.dumps(notes[name]) for name in _NOTE_NAMES if name in notes}
    return field.with_metadata({**(field.metadata or {}), **ours}) if ours else field


def notes_of(schema: pa.Schema) -> Notes:
    """Whichever library has kept them."""
    stored = schema.metadata or {}
    notes = {
        each["name"]: each["metadata"]
        for each in json.loads(stored.get(SPARK_SCHEMA, "{}")).get("fields", ())
    }
    notes |= json.loads(stored.get(PANDAS_ATTRS, "{}")).get(ORIGIN, {})
    for field in schema:
        if ours := {name: (field.metadata or {}).get(name.encode()) for name in _NOTE_NAMES}:
            notes[field.name] = notes.get(field.name, {}) | {k: json.loads(v) for k, v in ours.items() if v}
    return {name: notes[name] for name in schema.names if notes[name]}


def origin_of(schema: pa.Schema) -> dict[str, Any]:
    return next((dict(notes[ORIGIN]) for notes in notes_of(schema).values() if ORIGIN in notes), {})


def remembering(schema: pa.Schema) -> pa.Schema:
    """With the notes also where Spark and pandas look for them in a Parquet file."""
    metadata = {PANDAS_ATTRS: json.dumps({ORIGIN: notes_of(schema)})}
    return schema.with_metadata(metadata | {SPARK_SCHEMA: json.dumps(spark_schema(schema))})


def spark_schema(schema: pa.Schema) -> dict[str, Any]:
    """As Spark writes it in JSON."""
    notes = notes_of(schema)
    fields = [
        {"name": each.name, "type": _spark_type(each.type), "nullable": each.nullable}
        | {"metadata": notes.get(each.name, {})}
        for each in schema
    ]
    return {"type": "struct", "fields": fields}


def portable_schema(schema: pa.Schema) -> pa.Schema:
    """Spark has timestamps only in microseconds."""

    def portable_field(field: pa.Field) -> pa.Field:
        if is_list(kind := field.type):
            return field.with_type(pa.list_(portable_field(kind.value_field)))
        return (
            field.with_type(pa.timestamp("us", kind.tz and "UTC")) if pa.types.is_timestamp(kind) else field
        )

    return pa.schema(map(portable_field, schema), schema.metadata)


def portable(batch: pa.RecordBatch, schema: pa.Schema) -> pa.RecordBatch:
    """The columns under the schema's names, in its types."""
    columns = [
        column.cast(field.type, safe=False) for column, field in zip(batch.columns, schema, strict=True)
    ]
    return pa.RecordBatch.from_arrays(columns, schema=schema)


def _spark_type(kind: pa.DataType) -> Any:
    if kind == VECTOR:
        return {"type": "udt", **_VECTOR_CLASSES, "sqlType": spark_schema(pa.schema(list(VECTOR)))}
    return spark_type(kind)
