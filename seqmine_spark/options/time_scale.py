"""Time as the miner sees it: whole ticks."""

import math
from dataclasses import dataclass
from datetime import timedelta
from fractions import Fraction

from seqmine_spark.errors import OptionError
from seqmine_spark.options.values import Duration, duration_text

MILLION = 1_000_000


@dataclass(frozen=True)
class TimeScale:
    """Ticks in one second (on a clock) or in one unit (on plain numbers)."""

    ticks_per_unit: int
    is_clock: bool

    def ticks(self, name: str, duration: Duration | str) -> Fraction:
        """The option `name` in ticks, rounded to a millionth of a unit."""
        if isinstance(duration, str):
            raise OptionError(f"{name} is {duration}, but time here is a plain number. Give a number.")
        if isinstance(duration, timedelta):
            if not self.is_clock:
                raise OptionError(
                    f"{name} is {duration_text(duration)}, but time here is a plain number. "
                    "Give a number, or set time_unit if the numbers count from 1970."
                )
            millionths = duration // timedelta(microseconds=1)
        else:
            if self.is_clock:
                raise OptionError(
                    f'{name} is {duration}, which has no unit. Write "{duration}s" or "{duration}m".'
                )
            millionths = round(duration * MILLION)
        return Fraction(millionths * self.ticks_per_unit, MILLION)

    def at_most(self, name: str, duration: Duration | None) -> int | None:
        return None if duration is None else math.floor(self.ticks(name, duration))

    def at_least(self, name: str, duration: Duration | None) -> int | None:
        return None if duration is None else math.ceil(self.ticks(name, duration))


WHOLE_NUMBERS = TimeScale(1, is_clock=False)
FRACTIONS = TimeScale(MILLION, is_clock=False)
MICROSECONDS = TimeScale(MILLION, is_clock=True)
