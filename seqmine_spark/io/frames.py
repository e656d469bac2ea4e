"""What users hand in, as a source; and a result, as the kind of frame that they handed in."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from seqmine_spark.errors import InputError, OptionError, warn
from seqmine_spark.executors.source import Result, Source, TableSource
from seqmine_spark.ingest.lists import as_arrow
from seqmine_spark.ingest.typed_patterns import typed_patterns
from seqmine_spark.io.engines import open_source
from seqmine_spark.io.options import InputOptions, PathOptions
from seqmine_spark.model.ranking import ranked
from seqmine_spark.model.results import PATTERN
from seqmine_spark.model.schemas import ORIGIN, VECTOR, noted, notes_of, remembering
from seqmine_spark.options.values import is_typed_pattern
from seqmine_spark.stages import stage

_MOST_ROWS_RANKED = 100_000
_FRAMES = "a Spark, pandas or Polars frame, a pyarrow Table"


class Opened(NamedTuple):
    source: Source
    present: Callable[[Result], Any]
    is_fleeting: bool = False
    """They can be read only as long as they are open."""


@contextlib.contextmanager
def opened(
    data: Any, columns: Sequence[str], options: PathOptions, spark: Any, checkpoint_dir: str | None = None
) -> Iterator[Opened]:
    """A frame or a path, of which these columns will be used. A source stays one, and so do its results."""
    if isinstance(data, str | os.PathLike):
        reading = InputOptions.among(vars(options) | {"input": data})
        with open_source(reading, columns, spark, options.time_zone, checkpoint_dir) as files:
            yield Opened(files, as_spark_frame if spark else as_table, is_fleeting=bool(spark))
        return
    if misplaced := [*options.given().keys() - {"time_zone"}, *["spark"] * (spark is not None)]:
        raise OptionError(f"{misplaced[0]} is for reading a path, but this is a frame. Leave it out.")
    if (source := source_of(data, columns, checkpoint_dir)) is None:
        raise InputError(f"Cannot mine a {type(data).__name__}. Give {_FRAMES} or a path.")
    source.time_zone = options.time_zone or source.time_zone
    if source is data:
        yield Opened(source, lambda result: result)
    elif _is_spark(data):
        yield Opened(source, as_spark_frame)
    else:
        yield Opened(source, _as_pandas_frame if _is_from(data, "pandas", "DataFrame") else as_table)


def source_of(
    data: Any, columns: Sequence[str] | None = None, checkpoint_dir: str | None = None
) -> Source | None:
    """None if this is no frame. Of a pandas frame, only the named columns are converted."""
    if isinstance(data, Source):
        return data
    if _is_from(data, "pandas", "DataFrame"):
        return TableSource(_from_pandas(data, columns), lambda: _from_pandas(data.head(), None))
    if _is_spark(data):
        from seqmine_spark.io.spark.reading import frame_source

        return frame_source(data, checkpoint_dir)
    data = data.collect() if _is_from(data, "polars", "LazyFrame") else data
    if isinstance(data, pa.RecordBatch):
        return TableSource(pa.Table.from_batches([data]))
    if hasattr(data, "__arrow_c_stream__"):
        with contextlib.suppress(pa.ArrowInvalid):  # the stream of one column
            return TableSource(data if isinstance(data, pa.Table) else pa.table(data))
    return None


def given_source(given: Any, item_type: pa.DataType | None = None) -> Source:
    """A result of any kind, or a list of patterns as a `pattern` column. Typed ones take the item type."""
    if source := source_of(given):
        return source
    # Without an arrow, ["a", "b"] could as well be one pattern as two.
    is_listed = isinstance(given, list | tuple) and all(isinstance(each, str) for each in given)
    if item_type and (isinstance(given, str) or (is_listed and any(map(is_typed_pattern, given)))):
        return TableSource(
            pa.table({PATTERN: typed_patterns([given] if isinstance(given, str) else given, item_type)})
        )
    remedy = "Give a DataFrame or a list of patterns, such as ['a -> b', 'c'] or [['a', 'b'], ['c']]."
    return TableSource(pa.table({PATTERN: as_arrow(given, "patterns", remedy)}))


def as_table(result: Result) -> pa.Table:
    """A result that is small enough to be read comes with its best rows first."""
    with stage("mine"):
        table = result.collected()
    if result.if_empty and not len(table):
        warn(result.if_empty)
    for position, field in enumerate(result.schema):
        if field.type == VECTOR:
            ones = pc.struct_field(table[position], "indices").cast(pa.list_(pa.int32()))
            table = table.set_column(position, field.with_type(ones.type), ones)
    table = ranked(table, result.order) if len(table) <= _MOST_ROWS_RANKED else table
    return table.replace_schema_metadata(remembering(table.schema).metadata)


def _as_pandas_frame(result: Result) -> Any:
    """Lists stay lists, which compare and print as people expect."""
    table = as_table(result)
    frame = table.select([]).to_pandas().reindex(range(len(table)))
    for field, column in zip(table.schema, table.columns, strict=True):
        if pa.types.is_list(field.type):
            values = sys.modules["pandas"].Series(column.to_pylist(), dtype=object)
        else:
            values = column.to_pandas()
        frame.insert(len(frame.columns), field.name, values, allow_duplicates=True)
    frame.attrs[ORIGIN] = notes_of(table.schema)
    return frame


def as_spark_frame(result: Result) -> Any:
    from seqmine_spark.executors.spark.executor import data_frame

    if result.if_empty and result.is_empty:
        warn(result.if_empty)
    return data_frame(result)


def _from_pandas(frame: Any, columns: Sequence[str] | None) -> pa.Table:
    """A column that is not wanted may hold anything, so it stands in the table by its name alone."""
    levels = (
        [] if columns is None else [name for name in frame.index.names if name and name not in frame.columns]
    )
    series = [*frame.items(), *((name, frame.index.get_level_values(name)) for name in levels)]
    wanted = [f"{name.strip().casefold()}." for name in columns or ()]
    fields, arrays, notes = [], [], frame.attrs.get(ORIGIN, {})
    for name, values in series:
        is_wanted = any(each.startswith(f"{str(name).strip().casefold()}.") for each in wanted)
        try:
            is_cheap = columns is None or is_wanted
            arrays.append(pa.array(values, from_pandas=True) if is_cheap else pa.nulls(len(frame)))
        except (pa.ArrowException, OverflowError) as failure:
            if is_wanted:
                raise InputError(
                    f"Column {name!r} does not hold values of one type: {failure.args[0]}. "
                    "Convert it, as with astype('string')."
                ) from None
            arrays.append(pa.nulls(len(frame)))
        fields.append(noted(pa.field(str(name), arrays[-1].type), notes.get(name, {})))
    return pa.Table.from_arrays(arrays, schema=pa.schema(fields))


def _is_spark(data: Any) -> bool:
    return type(data).__module__.startswith("pyspark.sql") and hasattr(data, "sparkSession")


def _is_from(data: Any, library: str, kind: str) -> bool:
    """Without importing the library."""
    return library in sys.modules and isinstance(data, getattr(sys.modules[library], kind))
