"""The user's DataFrame as one row for each item, under fixed names. Rows with nulls are kept."""

from dataclasses import dataclass
from decimal import Decimal

import pyarrow as pa
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql import types as T
from pyspark.sql.pandas.types import to_arrow_type

from seqmine_spark.engine.columns import Columns, as_double, is_atomic, without_nan, wrong_type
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
    """Starts no Spark job unless the time column is text."""
    columns = Columns(df)
    selected, id_fields = find_ids(columns, options.id_col)
    selected[TIME], time_type = columns.find("time_col", options.time_col)
    selected[ITEM], given_type = _items(columns, options.item_col)
    if options.tie_col is not None:
        selected[TIE] = _tie(*columns.atomic("tie_col", options.tie_col))
    if options.utility_col is not None:
        selected[UTILITY] = as_double(columns, "utility_col", options.utility_col)
    frame, item_type = _one_item_a_row(_select(columns, selected, options), given_type)
    timed = read_time(
        frame,
        time_type,
        options.time_col,
        time_format=options.time_format,
        time_unit=options.time_unit,
        fractions=_splits_whole_numbers(options),
    )
    return EventRows(_with_buckets(timed, options, options.time_col), id_fields, item_type)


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
    frame, item_type = _one_item_a_row(frame.fillna(0, TIME), kind.elementType)
    timed = read_time(frame, T.IntegerType(), name, fractions=_splits_whole_numbers(options))
    return EventRows(_with_buckets(timed, options, name), id_fields, item_type)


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


def _one_item_a_row(frame: DataFrame, kind: T.DataType) -> tuple[DataFrame, T.DataType]:
    if isinstance(kind, T.ArrayType):
        frame, kind = frame.withColumn(ITEM, F.explode_outer(ITEM)), kind.elementType
    return frame.withColumn(ITEM, without_nan(F.col(ITEM), kind)), kind


def _tie(column: Column, kind: T.DataType) -> Column:
    """Numbers stored as text, as in CSV, are made equally wide so that 9 comes before 10."""
    if not isinstance(kind, T.StringType):
        return column
    shifted = column.cast("decimal(28,9)") + F.lit(Decimal(2 * 10**19))
    is_number = column.rlike(r"^ *[+-]?\d{1,19}(\.\d{1,9})? *$")
    return F.when(is_number, shifted.cast("string")).otherwise(F.concat(F.lit("text "), column))


def _splits_whole_numbers(options: DatabaseOptions) -> bool:
    width = options.time_bucket
    return isinstance(width, Decimal) and width != width.to_integral_value()


def _with_buckets(timed: Timed, options: DatabaseOptions, name: str) -> Timed:
    if options.time_bucket is None:
        return timed
    bucket = timed.axis.bucket(F.col(TIME), options.time_bucket, name)
    return Timed(timed.frame.withColumn(BUCKET, bucket), timed.axis, timed.count)
