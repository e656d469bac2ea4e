"""Logs whose shape, not whose size, can make a question run out of memory."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa


class Shape(NamedTuple):
    events: pa.Table
    """`id`, `time`, `item`, `label` and `utility`."""
    query: dict
    """Options of `patterns` under which the result is of a modest size."""
    given: list
    """Patterns that match often and deeply."""


def log(sequences, name=str):
    sizes = [len(sequence) for sequence in sequences]
    ids = np.repeat(np.arange(len(sizes)), sizes)
    codes, places = np.unique(np.concatenate(sequences), return_inverse=True)
    items = pa.array([name(code) for code in codes.tolist()]).take(places)
    times = np.concatenate([np.arange(size) for size in sizes])
    return pa.table({"id": ids, "time": times, "item": items, "label": ids % 2, "utility": np.ones(len(ids))})


def runs(items, lengths):
    return [[[item] for item in items[:length]] for length in lengths]


def visitors(count=200):
    return list(np.random.default_rng(0).integers(0, 20, (count, 4)))


def heartbeats():
    """Under max_step, a pattern ends at nearly every event, at each of 300 depths."""
    query = {"min_count": 1500, "max_step": 3}
    return Shape(log(np.zeros((1500, 300), int)), query, runs(["0"] * 300, [1, 150, 299]))


def heartbeats_that_stop():
    """The same, but every depth has a second child that waits while the first is searched."""
    sequences = np.zeros((1500, 300), int)
    sequences[:, -1] = 1
    return Shape(log(sequences), {"min_count": 1500, "max_step": 3}, runs(["0"] * 300, [1, 150, 298]))


def crawler():
    """One id visits 10,000 pages once each, so a pattern that it holds has thousands of children."""
    pages = np.arange(10_000)
    return Shape(log([pages, *visitors()]), {"min_count": 3}, runs(list(map(str, pages)), [1, 100, 2000]))


def robot():
    """One id repeats a few items 200,000 times."""
    events = np.random.default_rng(1).integers(0, 20, 200_000)
    query = {"min_count": 4, "max_length": 3}
    return Shape(log([events, *visitors()]), query, runs(["0", "1"] * 50, [1, 10, 100]))


def shared_run():
    """Every subset of the run is frequent, and only one is closed."""
    run = np.arange(400)
    query = {"min_count": 600, "kind": "closed"}
    return Shape(log([run] * 600), query, runs(list(map(str, run)), [1, 200, 400]))


def long_names():
    """A few thousand events, whose patterns and matches spell out to hundreds of megabytes."""

    def name(code):
        return f"{code:02}".ljust(1000, "x")

    run = np.arange(15)
    given = runs(list(map(name, run)), range(1, 16))
    return Shape(log([run] * 1500, name), {"min_count": 1500}, given)


SHAPES = {
    shape.__name__: shape
    for shape in (heartbeats, heartbeats_that_stop, crawler, robot, shared_run, long_names)
}
