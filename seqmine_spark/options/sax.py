"""Options that say how numeric series become symbols."""

from dataclasses import dataclass
from decimal import Decimal
from string import ascii_lowercase

from seqmine_spark.errors import OptionError
from seqmine_spark.options import values
from seqmine_spark.options.base import Options, option
from seqmine_spark.options.sequences import EventOptions

LETTERS = ascii_lowercase
MOST_ISAX_SYMBOLS = 256


@dataclass(frozen=True, kw_only=True)
class SaxOptions(Options):
    value_col: str = option(values.text, "Column of numbers to turn into symbols.", default="value")
    segment: int = option(values.count, "Points averaged into one symbol.", default=1)
    alphabet: int | None = option(values.count, "Number of symbols: a, b, ... from the lowest.")
    isax: bool = option(
        values.switch, "Give each symbol as an itemset of its bit prefixes (1, 10, 101).", default=False
    )
    deltas: tuple[Decimal, ...] | None = option(
        values.number,
        "Instead of an alphabet: cut the change between points at these breakpoints.",
        many=True,
    )

    def check(self) -> None:
        if self.deltas is not None:
            self._check_deltas(self.deltas)
        elif self.alphabet is None:
            raise OptionError("No symbols. Give alphabet (such as 4) or deltas (such as -0.5 and 0.5).")
        elif self.isax:
            if not 2 <= self.alphabet <= MOST_ISAX_SYMBOLS or self.alphabet.bit_count() != 1:
                raise OptionError(
                    f"With isax, alphabet must be a power of two from 2 to {MOST_ISAX_SYMBOLS}; "
                    f"got {self.alphabet}."
                )
        elif not 2 <= self.alphabet <= len(LETTERS):
            raise OptionError(f"alphabet must be from 2 to {len(LETTERS)}; got {self.alphabet}.")

    def _check_deltas(self, deltas: tuple[Decimal, ...]) -> None:
        if self.alphabet is not None or self.isax:
            raise OptionError("deltas sets the symbols by itself. Leave out alphabet and isax.")
        if list(deltas) != sorted(deltas) or len(deltas) >= len(LETTERS):
            raise OptionError(
                f"deltas must be at most {len(LETTERS) - 1} numbers in ascending order; "
                f"got {', '.join(map(str, deltas))}."
            )


def named_columns(series: EventOptions, cuts: SaxOptions) -> dict[str, tuple[str, ...]]:
    return {"id_col": series.id_col, "time_col": series.time_col, "value_col": (cuts.value_col,)}
