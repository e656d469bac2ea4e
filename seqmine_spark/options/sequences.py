"""Options that say how rows become sequences."""

from dataclasses import dataclass
from decimal import Decimal

from seqmine_spark.errors import OptionError
from seqmine_spark.options import values
from seqmine_spark.options.base import Options, option
from seqmine_spark.options.values import Duration


@dataclass(frozen=True, kw_only=True)
class StepOptions(Options):
    """How timed events are cut into sequences and merged into steps."""

    session_gap: Duration | None = option(
        values.duration, "A silence longer than this starts a new sequence."
    )
    time_bucket: Duration | str | None = option(
        values.bucket, "Round time down to a duration, or to day, week (from Monday) or month."
    )
    collapse_repeats: bool = option(
        values.switch, "Treat a run of equal consecutive itemsets as one step.", default=False
    )

    @property
    def splits_whole_numbers(self) -> bool:
        """Whether times that are whole numbers need millionths."""
        return (
            isinstance(self.time_bucket, Decimal) and self.time_bucket != self.time_bucket.to_integral_value()
        )


@dataclass(frozen=True, kw_only=True)
class DatabaseOptions(StepOptions):
    """What `from_events` and `from_sequences` share."""

    separator: str | None = option(
        values.text, "Splits a text cell: item_col into a basket, sequence_col into steps."
    )
    mark_ends: bool = option(
        values.switch, "Give each sequence a first step [start] and a last step [end].", default=False
    )
    label_col: str | None = option(values.text, "Column with one label for each sequence, for contrast.")
    checkpoint_dir: str | None = option(
        values.path, "On Spark, keep the snapshot of the input in this folder instead of in the cache."
    )

    @property
    def named_columns(self) -> dict[str, tuple[str, ...]]:
        """The columns of each option that names some."""
        named = {name: value for name, value in vars(self).items() if name.endswith("_col") and value}
        in_order = sorted(named.items(), key=lambda pair: pair[0] == "label_col")
        return {name: (value,) if isinstance(value, str) else value for name, value in in_order}

    @property
    def columns(self) -> list[str]:
        return [name for names in self.named_columns.values() for name in names]


@dataclass(frozen=True, kw_only=True)
class EventOptions(DatabaseOptions):
    id_col: tuple[str, ...] = option(
        values.text, "Column, or columns, that name a sequence.", default="sequence_id", many=True
    )
    single_stream: bool = option(
        values.switch, "The whole log is one sequence, and there is no id_col.", default=False
    )
    time_col: tuple[str, ...] = option(
        values.text,
        "Column of timestamps, dates, numbers or date text; or two columns, a date and a clock.",
        default="time",
        many=True,
    )
    time_format: str | None = option(values.text, "Spark datetime pattern of date text, such as dd/MM/yyyy.")
    time_unit: str | None = option(
        values.one_of("s", "ms", "us", "ns"), "Read a numeric time as this unit since 1970: s, ms, us or ns."
    )
    item_col: tuple[str, ...] = option(
        values.text,
        "Column of items or of baskets. With several columns, each gives an item column=value.",
        default="item",
        many=True,
    )
    hierarchy_col: tuple[str, ...] | None = option(
        values.text,
        "Column, or columns, with the item's parents, widest first. Each level is an item.",
        many=True,
    )
    tie_col: tuple[str, ...] | None = option(
        values.text, "Column, or columns, that order events of equal time.", many=True
    )
    utility_col: str | None = option(values.text, "Column with the worth of each event, for high_utility.")

    @property
    def named_columns(self) -> dict[str, tuple[str, ...]]:
        named = super().named_columns
        return {name: each for name, each in named.items() if not (self.single_stream and name == "id_col")}

    def check(self) -> None:
        if self.single_stream and "id_col" in self.given():
            raise OptionError("single_stream makes one sequence of the log, and id_col many. Give only one.")
        if len(self.time_col) > 2 or (len(self.time_col) == 2 and self.time_unit):
            raise OptionError(
                "time_col is one column or, without time_unit, a date and a clock. Name no more."
            )
        if self.hierarchy_col and len(self.item_col) > 1:
            raise OptionError(
                "hierarchy_col names the parents of one item_col, but there are several. Give one."
            )
        if self.time_format and self.time_unit:
            raise OptionError("time_format reads text and time_unit reads numbers. Give only one of them.")
        if self.session_gap is not None and "session" in self.id_col:
            raise OptionError("session_gap adds an id column named session. Rename your column of that name.")


@dataclass(frozen=True, kw_only=True)
class SequenceOptions(DatabaseOptions):
    sequence_col: str = option(
        values.text,
        "Column that holds a whole sequence: array<array<T>>, array<T>, or text.",
        default="sequence",
    )
    id_col: tuple[str, ...] | None = option(
        values.text, "Column, or columns, that name a sequence. Default: rows are numbered.", many=True
    )
