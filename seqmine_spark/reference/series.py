"""Symbols of a numeric series (Lin, Keogh, Lonardi and Chiu, 2003)."""

import math
from collections.abc import Iterable
from itertools import pairwise
from statistics import NormalDist, fmean, pstdev
from string import ascii_lowercase
from typing import Any

from seqmine_spark.reference.sequences import Step, is_null

Points = Iterable[tuple[Any, float | None]]


def sax(points: Points, segment: int, alphabet: int, isax: bool = False) -> list[Step]:
    """One step for each segment of the (time, value) points, at the time of its first point."""
    present = _present(points)
    if not present:
        return []
    values = [value for _, value in present]
    mean, deviation = fmean(values), pstdev(values)
    normalised = [(time, (value - mean) / deviation if deviation else 0.0) for time, value in present]
    breakpoints = [NormalDist().inv_cdf(n / alphabet) for n in range(1, alphabet)]
    steps = []
    for time, value in _averaged(normalised, segment):
        level = _level(value, breakpoints)
        symbols = _bit_prefixes(level, alphabet) if isax else [ascii_lowercase[level]]
        steps.append(Step(frozenset(symbols), time, time))
    return steps


def deltas(points: Points, breakpoints: list[float], segment: int = 1) -> list[Step]:
    """One step for each change between neighbouring segments, at the time of the later."""
    return [
        Step(frozenset(ascii_lowercase[_level(after - before, breakpoints)]), time, time)
        for (_, before), (time, after) in pairwise(_averaged(_present(points), segment))
    ]


def _present(points: Points) -> list[tuple[Any, float]]:
    return sorted(
        (time, value)
        for time, value in points
        if value is not None and math.isfinite(value) and not is_null(time)
    )


def _averaged(points: list[tuple[Any, float]], segment: int) -> list[tuple[Any, float]]:
    segments = [points[start : start + segment] for start in range(0, len(points), segment)]
    return [(part[0][0], fmean(value for _, value in part)) for part in segments]


def _level(value: float, breakpoints: list[float]) -> int:
    """A value on a breakpoint, up to floating-point noise, is above it."""
    return sum(round(value, 9) >= cut for cut in breakpoints)


def _bit_prefixes(level: int, alphabet: int) -> list[str]:
    bits = format(level, "b").zfill(round(math.log2(alphabet)))
    return [bits[:size] for size in range(1, len(bits) + 1)]
