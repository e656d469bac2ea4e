"""The user's DataFrame as one row for each item, under fixed names. Rows with nulls are kept."""

from dataclasses import dataclass, replace

import pyarrow as pa
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql import types as T
from pyspark.sql.pandas.types import to_arrow_type

from seqmine_spark.engine.columns import Columns, is_atomic, without_nan, wrong_type
from seqmine_spark.engine.number_text import as_double, sortable
from seqmine_spark.engine.times import TIME, Timed, read_time
from seqmine_spark.options import DatabaseOptions, EventOptions, SequenceOptions, TimeScale

ITEM = "item"
# These are there only when asked for.
BUCKET, TIE, LABEL, UTILITY = "bucket", "tie", "label", "utility"
# The input row of each item, from `sequence_rows` with an id_col: two rows under one id are a mistake.
ROW = "row"


def id_name(position: int) -> str:
    return f"id_{position}"


@dataclass(frozen=True)
class EventRows:
    timed: Timed
    id_fields: list[T.StructField]
    item_type: T.DataType

    @property
    def spark(self) -> SparkSession:
        return self.timed.source.sparkSession

    @property
    def scale(self) -> TimeScale:
        return self.timed.axis.scale

    @property
    def arrow_item_type(self) -> pa.DataType:
        is_zoned = isinstance(self.item_type, T.TimestampType)
        return pa.timestamp("us", "UTC") if is_zoned else to_arrow_type(self.item_type)


def event_rows(df: DataFrame, options: EventOptions) -> EventRows:
    """Starts no Spark job unless the time column is text or has a time_format."""
    columns = Columns(df)
    selected, id_fields = find_ids(columns, options.id_col)
    selected[TIME], time_type = columns.find("time_col", options.time_col)
    selected[ITEM], given_type = _items(columns, options.item_col)
    if options.tie_col is not None:
        tie, tie_type = columns.atomic("tie_col", options.tie_col)
        selected[TIE] = sortable(tie) if isinstance(tie_type, T.StringType) else tie
    if options.utility_col is not None:
        selected[UTILITY] = as_double(columns, "utility_col", options.utility_col)
    timed = read_time(
        _select(columns, selected, options),
        time_type,
        options.time_col,
        time_format=options.time_format,
        time_unit=options.time_unit,
        fractions=options.splits_whole_numbers,
    )
    return _one_item_a_row(_with_buckets(timed, options, options.time_col), id_fields, given_type)


def sequence_rows(df: DataFrame, options: SequenceOptions) -> EventRows:
    """Time is the position from 0. A null or empty sequence, or itemset, gives one row with a null item."""
    columns, name = Columns(df), options.sequence_col
    sequence, kind = columns.find("sequence_col", name)
    if not isinstance(kind, T.ArrayType) or not _holds_items(kind.elementType):
        raise wrong_type("sequence_col", name, kind, "array<array<T>> or array<T> of single values")
    if options.id_col is None:
        selected = {id_name(0): F.monotonically_increasing_id()}
        id_fields = [T.StructField("sequence_id", T.LongType())]
    else:
        selected, id_fields = find_ids(columns, options.id_col)
        selected[ROW] = F.monotonically_increasing_id()
    frame = _select(columns, selected | {"steps": sequence}, options)
    frame = frame.select("*", F.posexplode_outer("steps").alias(TIME, ITEM)).drop("steps")
    timed = read_time(frame.fillna(0, TIME), T.IntegerType(), name, fractions=options.splits_whole_numbers)
    return _one_item_a_row(_with_buckets(timed, options, name), id_fields, kind.elementType)


def find_ids(columns: Columns, names: tuple[str, ...]) -> tuple[dict[str, Column], list[T.StructField]]:
    """The id columns under their fixed names, and the user's names and types for them."""
    found = [columns.atomic("id_col", name) for name in names]
    return (
        {id_name(position): column for position, (column, _) in enumerate(found)},
        [T.StructField(name, kind) for name, (_, kind) in zip(names, found, strict=True)],
    )


def _select(columns: Columns, selected: dict[str, Column], options: DatabaseOptions) -> DataFrame:
    if options.label_col is not None:
        selected = selected | {LABEL: columns.atomic("label_col", options.label_col)[0]}
    return columns.frame.select(*(column.alias(name) for name, column in selected.items()))


def _holds_items(kind: T.DataType) -> bool:
    return is_atomic(kind.elementType if isinstance(kind, T.ArrayType) else kind)


def _items(columns: Columns, names: tuple[str, ...]) -> tuple[Column, T.DataType]:
    """One item or one basket for each row."""
    found = {name: columns.find("item_col", name) for name in names}
    for name, (_, kind) in found.items():
        if not _holds_items(kind):
            raise wrong_type("item_col", name, kind, "single values, or arrays of them")
    if len(names) == 1:
        return found[names[0]]
    return F.concat(*(_named_items(name, *found[name]) for name in names)), T.ArrayType(T.StringType())


def _named_items(name: str, column: Column, kind: T.DataType) -> Column:
    def named(value: Column, value_type: T.DataType) -> Column:
        return F.concat(F.lit(f"{name}="), without_nan(value, value_type).cast("string"))

    if not isinstance(kind, T.ArrayType):
        return F.array(named(column, kind))
    basket = F.transform(column, lambda value: named(value, kind.elementType))
    return F.coalesce(basket, F.array(F.lit(None).cast("string")))


def _one_item_a_row(timed: Timed, id_fields: list[T.StructField], kind: T.DataType) -> EventRows:
    frame, count = timed.source, timed.count
    if isinstance(kind, T.ArrayType):
        frame, count, kind = frame.withColumn(ITEM, F.explode_outer(ITEM)), None, kind.elementType
    frame = frame.withColumn(ITEM, without_nan(F.col(ITEM), kind))
    return EventRows(replace(timed, source=frame, count=count), id_fields, kind)


def _with_buckets(timed: Timed, options: DatabaseOptions, name: str) -> Timed:
    if options.time_bucket is None:
        return timed
    bucket = timed.axis.bucket(F.col(TIME), options.time_bucket, name)
    return Timed(timed.frame.withColumn(BUCKET, bucket), timed.axis, timed.count)
