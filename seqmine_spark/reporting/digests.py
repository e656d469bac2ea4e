"""What is kept of each part of a result, and how parts are merged, on the way to an excerpt."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from seqmine_spark.kernels.runtime.jit import Array
from seqmine_spark.model.arrays import counting_order, owners
from seqmine_spark.model.ranking import contenders, leading, sort_key
from seqmine_spark.reporting.result_kinds import TALLY, Kind, Listing

MOST_ROWS, _MOST_LISTED = 1000, 60
_PLACE = "place"


class Kept(NamedTuple):
    total: int = 0
    tables: list[pa.Table] = []  # noqa: RUF012
    """One, or none."""


Digest = list[Kept]
"""Of some of a result: all its rows, and then each listing."""


class Digester(ABC):
    def __init__(self, kind: Kind) -> None:
        self.kind = kind

    @abstractmethod
    def of(self, table: pa.Table) -> Digest: ...

    @abstractmethod
    def condensed(self, digest: Digest) -> Digest:
        """With one table in place of several."""

    def finished(self, digest: Digest) -> Digest:
        return digest

    def total(self, digests: Iterable[Digest]) -> Digest:
        total = [Kept()] * (1 + len(self.kind.listings))
        for digest in digests:
            both = [Kept(a.total + b.total, a.tables + b.tables) for a, b in zip(total, digest, strict=True)]
            total = self.condensed(both) if both[0].tables else total
        return total


class Ranking(Digester):
    """Keeps the best rows by their measures."""

    def of(self, table: pa.Table) -> Digest:
        return [Kept(len(table), [table]), *(self._listed(table, each) for each in self.kind.listings)]

    def condensed(self, digest: Digest) -> Digest:
        (total, tables), *listed = digest
        return [Kept(total, leading(tables, self.kind.order, MOST_ROWS))] + [
            Kept(each.total, leading(each.tables, listing.order or self.kind.order, _MOST_LISTED))
            for listing, each in zip(self.kind.listings, listed, strict=True)
        ]

    def _listed(self, table: pa.Table, listing: Listing) -> Kept:
        """Rows are chosen by their measures alone, since copying patterns is slow."""
        order = listing.order or self.kind.order
        measures = pa.table(
            {_PLACE: np.arange(len(table))} | {n.lstrip("-"): table[n.lstrip("-")] for n in order}
        )
        measures = measures.filter(listing.holds(table)) if listing.holds else measures
        return Kept(len(measures), [table.take(contenders(measures, order, _MOST_LISTED)[_PLACE])])


class Tallying(Digester):
    """Counts the rows of each path, and keeps some rows of each."""

    def of(self, table: pa.Table) -> Digest:
        paths = _path_numbers(table, self.kind)
        tallies = _summed(table, paths, np.ones(len(table), np.int64), self.kind)
        return [Kept(len(table), [table.take(_in_turns(paths))]), Kept(0, [tallies])]

    def condensed(self, digest: Digest) -> Digest:
        table, tallies = (pa.concat_tables(each.tables) for each in digest)
        rows = table.take(_in_turns(_path_numbers(table, self.kind)))
        tallies = _summed(tallies, _path_numbers(tallies, self.kind), tallies[TALLY], self.kind)
        return [Kept(digest[0].total, [rows]), Kept(0, [tallies])]

    def finished(self, digest: Digest) -> Digest:
        rows, (_, tallies) = digest
        return [rows, Kept(sum(map(len, tallies)), leading(tallies, [f"-{TALLY}"], _MOST_LISTED))]


def _path_numbers(table: pa.Table, kind: Kind) -> Array:
    """Equal paths get one number."""
    keys = pc.binary_join_element_wise(
        *(sort_key(table[name]) for name in kind.path), pa.scalar(b"\2", pa.large_binary())
    )
    return np.asarray(pc.dictionary_encode(keys).indices)


def _in_turns(paths: Array) -> Array:
    """The first row of every path, then the second of each, and so on."""
    order, offsets = counting_order(paths)
    turns = np.arange(len(paths)) - offsets[owners(offsets)]
    return order[np.argsort(np.minimum(turns, MOST_ROWS).astype(np.uint16), kind="stable")[:MOST_ROWS]]


def _summed(table: pa.Table, paths: Array, counts: Array | pa.ChunkedArray, kind: Kind) -> pa.Table:
    sums = np.bincount(paths, counts).astype(np.int64)
    examples = np.empty(len(sums), np.int64)
    examples[paths] = np.arange(len(paths))
    return table.select(kind.path).take(examples).append_column(TALLY, [sums])
