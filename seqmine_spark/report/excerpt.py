"""The few rows of a result that a page has room for. The rest never reach the driver."""

import json
from collections import Counter
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from seqmine_spark.analysis.schemas import METADATA
from seqmine_spark.errors import InputError
from seqmine_spark.executors.spark.failures import own_errors
from seqmine_spark.report.kinds import TALLY, Kind, kind_of

MOST_ROWS = 1000

_SPARK_SCHEMA = b"org.apache.spark.sql.parquet.row.metadata"

Row = dict[str, Any]


class Excerpt(NamedTuple):
    kind: Kind
    columns: list[str]
    total: int
    rows: list[Row]  # best first
    paths: list[Row]  # best first: the same rows, or their tallies over the whole result
    origin: dict[str, Any]  # what the result remembers of its query


def excerpt_of(result: DataFrame | pa.Table) -> Excerpt:
    if isinstance(result, pa.Table):
        return _of_table(result)
    if not hasattr(result, "sparkSession"):
        raise InputError(
            f"report takes a DataFrame, a pyarrow Table or a profile; got a {type(result).__name__}."
        )
    with own_errors():
        return _of_frame(result)


def _of_frame(result: DataFrame) -> Excerpt:
    kind = kind_of(result.columns)
    rows = paths = _first(result, kind.order, kind.path)
    if kind.measure == TALLY:
        paths = _first(result.groupBy(*kind.path).agg(F.count("*").alias(TALLY)), (f"-{TALLY}",), kind.path)
    total = len(rows) if len(rows) < MOST_ROWS else result.count()
    return Excerpt(kind, result.columns, total, rows, paths, _origin(result.schema.jsonValue()))


def _first(frame: DataFrame, order: tuple[str, ...], ties: tuple[str, ...]) -> list[Row]:
    if order:
        keys = [F.desc(key[1:]) if key.startswith("-") else F.asc_nulls_last(key) for key in order]
        frame = frame.orderBy(*keys, *ties)
    shown = frame.limit(MOST_ROWS).select(*(_shown(field) for field in frame.schema.fields))
    return [row.asDict() for row in shown.collect()]


def _shown(field: T.StructField) -> Column:
    """Timestamps as text in the session's zone: collected as they are, they would be in the machine's."""
    column, kind = F.col(f"`{field.name.replace('`', '``')}`"), field.dataType.simpleString()
    if kind.rstrip(">").endswith("timestamp"):
        column = column.cast(kind.replace("timestamp", "string"))
    return column.alias(field.name)


def _of_table(result: pa.Table) -> Excerpt:
    kind = kind_of(result.column_names)
    keys = [(key.lstrip("-"), "descending" if key.startswith("-") else "ascending") for key in kind.order]
    best = result.take(pc.sort_indices(result, keys)[:MOST_ROWS]) if keys else result.slice(0, MOST_ROWS)
    rows = best.to_pylist()
    paths = _tallies(result, kind.path) if kind.measure == TALLY else rows
    schema = json.loads((result.schema.metadata or {}).get(_SPARK_SCHEMA, "{}"))
    return Excerpt(kind, result.column_names, result.num_rows, rows, paths, _origin(schema))


def _tallies(result: pa.Table, path: tuple[str, ...]) -> list[Row]:
    """Arrow cannot group by lists."""
    counts = Counter(
        json.dumps(row, default=str)
        for batch in result.select(path).to_batches(10_000)
        for row in batch.to_pylist()
    )
    return [json.loads(row) | {TALLY: count} for row, count in counts.most_common(MOST_ROWS)]


def _origin(schema: dict[str, Any]) -> dict[str, Any]:
    notes = (field["metadata"].get(METADATA) for field in schema.get("fields", []))
    return next(filter(None, notes), {})
