"""A source's rows as events: one row for each item, under fixed names. Rows with nulls are kept."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from seqmine_spark.errors import OptionError
from seqmine_spark.executors.source import Habits, Source
from seqmine_spark.ingest.cells import lists_in, split
from seqmine_spark.ingest.cleaning import as_array, as_text, coded, coded_ids, exploded, without
from seqmine_spark.ingest.columns import Column, Columns
from seqmine_spark.ingest.number_text import as_doubles, sort_keys
from seqmine_spark.ingest.parents import with_levels
from seqmine_spark.ingest.timing.time_text import Examples
from seqmine_spark.ingest.timing.times import TIME, TimeColumns
from seqmine_spark.kernels.runtime.jit import Array
from seqmine_spark.model.arrays import changes, run_offsets
from seqmine_spark.model.types import canonical, innermost, is_atomic, is_list, is_number
from seqmine_spark.options import DatabaseOptions, EventOptions, SequenceOptions

ITEM = "item"
# These are there only when asked for. Ids and ties are numbered: id_0, id_1.
ID, TIE, LABEL, UTILITY, VALUE = "id_", "tie_", "label", "utility", "value"
ROW = "row"
"""The input row of a whole sequence, which is its id or else tells two rows under one id apart."""
STEP_TIMES, ITEM_UTILITIES = "_seqmine_times", "_seqmine_utilities"
"""Columns that a reader may put beside whole sequences: lists of the same shape, with no null in either."""


@dataclass(frozen=True)
class Layout:
    """Which of the source's columns says what."""

    ids: list[Column]
    time: TimeColumns | None
    """Without it, a row is a whole sequence, and time is by default the position from 0."""
    items: list[Column] = field(default_factory=list)
    ties: list[Column] = field(default_factory=list)
    numbers: dict[str, Column] = field(default_factory=dict)
    label: Column | None = None
    separator: str | None = None
    habits: Habits = field(default_factory=Habits)
    beside: dict[str, Column] = field(default_factory=dict)
    """The step times and item utilities of whole sequences."""
    parents: list[Column] = field(default_factory=list)
    marks_ends: bool = False
    zone: str | None = None
    """In which a timestamp is written when an item becomes text."""

    @staticmethod
    def of_events(columns: Columns, options: EventOptions, source: Source) -> "Layout":
        def holds_items(kind: pa.DataType) -> bool:
            return is_atomic(kind.value_type if is_list(kind) else kind)

        return Layout(
            find_ids(columns, () if options.single_stream else options.id_col),
            TimeColumns.of(columns, options, source.time_zone),
            [
                columns.find("item_col", name, holds_items, "single values, or arrays of them")
                for name in options.item_col
            ],
            [columns.find("tie_col", name) for name in options.tie_col or ()],
            {UTILITY: find_numbers(columns, "utility_col", options.utility_col)}
            if options.utility_col
            else {},
            _find_label(columns, options),
            options.separator,
            source.habits,
            parents=[columns.find("hierarchy_col", name) for name in options.hierarchy_col or ()],
            marks_ends=options.mark_ends,
            zone=source.time_zone,
        )

    @staticmethod
    def of_sequences(columns: Columns, options: SequenceOptions, source: Source) -> "Layout":
        def holds_sequences(kind: pa.DataType) -> bool:
            item_type, depth = innermost(kind)
            return kind == pa.string() or (is_atomic(item_type) and 1 <= depth <= 2)

        expected = "array<array<T>> or array<T> of single values, or text"
        sequences = columns.find("sequence_col", options.sequence_col, holds_sequences, expected)
        return Layout(
            find_ids(columns, options.id_col or ()),
            None,
            [sequences],
            label=_find_label(columns, options),
            separator=options.separator,
            habits=source.habits,
            beside={
                name: columns.find("sequence_col", name, is_list)
                for name in (STEP_TIMES, ITEM_UTILITIES)
                if columns.has(name)
            },
            marks_ends=options.mark_ends,
            zone=source.time_zone,
        )

    def __post_init__(self) -> None:
        if self.separator and all(each.type != pa.string() for each in self.items):
            raise OptionError(
                f"separator splits text, but column {self.items[0].name!r} is none. Leave it out."
            )

    @property
    def is_stream(self) -> bool:
        return self.time is not None and not self.ids

    @property
    def has_utilities(self) -> bool:
        return UTILITY in self.numbers or ITEM_UTILITIES in self.beside

    @property
    def number_texts(self) -> list[Column]:
        """The columns of text that may be read as numbers."""
        is_free = self.time and len(self.time.columns) == 1 and not self.time.options.time_format
        columns = [*self.numbers.values(), *self.ties, *(self.time.columns if self.time and is_free else ())]
        return [each for each in columns if each.type == pa.string()]

    @property
    def item_type(self) -> pa.DataType:
        is_text = len(self.items) != 1 or self.parents or self.marks_ends
        return pa.string() if is_text else innermost(self.items[0].type)[0]

    def events(self, table: pa.Table, numbers: pa.Table | None = None) -> tuple[pa.Table, Examples]:
        """Also gives the examples that settle how text is read as time.

        `numbers` is the same table with its `number_texts` rewritten, which may serve as items too.
        """
        numbers = table if numbers is None else numbers
        times, examples = self.time.read(numbers) if self.time else ({ROW: table[-1]}, {})
        ties = [key for tie in self.ties for key in _tie_keys(numbers, tie)]
        columns = {f"{ID}{at}": coded_ids(table[each.position]) for at, each in enumerate(self.ids)} | times
        columns |= {f"{TIE}{at}": key for at, key in enumerate(ties)}
        columns |= {
            name: as_doubles(numbers[each.position], each.name) for name, each in self.numbers.items()
        }
        columns |= {LABEL: coded(table[self.label.position])} if self.label else {}
        rows = pa.table(columns)
        parts = [self._with_items(rows, table, each) for each in self.items]
        return pa.concat_tables(parts) if parts else rows, examples

    def _with_items(self, rows: pa.Table, table: pa.Table, column: Column) -> pa.Table:
        items = self._unpacked(table[column.position], column)
        beside = {name: table[each.position] for name, each in self.beside.items()}
        parents = table.select([each.position for each in self.parents])
        if self.time is None:
            owners, items = exploded(items)
            times = exploded(beside[STEP_TIMES])[1] if STEP_TIMES in beside else pa.array(_places(owners))
            rows = rows.take(owners).append_column(TIME, times)
        if is_list(items.type):
            owners, items = exploded(items)
            if len(owners) > len(rows):
                rows, parents = rows.take(owners), parents.take(owners) if self.parents else parents
        if ITEM_UTILITIES in beside:
            rows = rows.append_column(UTILITY, exploded(exploded(beside[ITEM_UTILITIES])[1])[1])
        items = coded(items)
        if self.habits.empty_is_null and canonical(items.type) == pa.string():
            items = without(items, pc.equal(items.dictionary, ""))
        if self.time and self.parents:
            owners, items = with_levels(items, parents.columns, self.time.zone or "UTC")
            rows = pa.table([as_array(each).take(owners) for each in rows.columns], rows.column_names)
        if len(self.items) > 1 or self.marks_ends:
            items = pc.dictionary_encode(items) if not pa.types.is_dictionary(items.type) else items
            names = as_text(items.dictionary, self.zone or getattr(items.dictionary.type, "tz", "") or "UTC")
            names = pc.binary_join_element_wise(column.name, names, "=") if len(self.items) > 1 else names
            items = pa.DictionaryArray.from_arrays(items.indices, names)
        return rows.append_column(ITEM, items)

    def _unpacked(self, cells: pa.ChunkedArray, column: Column) -> pa.Array | pa.ChunkedArray:
        if column.type == pa.string() and (self.separator or self.habits.spaces_separate):
            return split(cells, self.separator)
        return lists_in(cells, column.name) if column.type == pa.string() and not self.time else cells


def find_ids(columns: Columns, names: tuple[str, ...]) -> list[Column]:
    return [columns.find("id_col", name) for name in names]


def find_numbers(columns: Columns, option: str, name: str) -> Column:
    return columns.find(option, name, lambda kind: is_number(kind) or kind == pa.string(), "numbers")


def _find_label(columns: Columns, options: DatabaseOptions) -> Column | None:
    return columns.find("label_col", options.label_col) if options.label_col else None


def _tie_keys(table: pa.Table, tie: Column) -> list[pa.Array]:
    return sort_keys(table[tie.position]) if tie.type == pa.string() else [coded(table[tie.position])]


def _places(owners: Array) -> Array:
    """For each element of ascending runs, its place in its run."""
    places: Array = np.arange(len(owners)) - run_offsets(changes(owners))[owners]
    return places
