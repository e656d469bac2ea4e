"""The few rows of a result that a page has room for. It is read once, where it lies."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from seqmine_spark.executors.source import Source
from seqmine_spark.ingest.cleaning import moment_text
from seqmine_spark.model.ranking import leading, sort_key
from seqmine_spark.model.schemas import origin_of
from seqmine_spark.reporting.views import TALLY, Kind, kind_of

MOST_ROWS = 1000
Row = dict[str, Any]


class Excerpt(NamedTuple):
    kind: Kind
    columns: list[str]
    total: int
    rows: list[Row]  # best first
    paths: list[Row]  # best first: the same rows, or their tallies over the whole result
    origin: dict[str, Any]  # what the result remembers of its query


class _Digest(NamedTuple):
    """Of some of the rows. Each list has one table, or none."""

    total: int
    rows: list[pa.Table]
    tallies: list[pa.Table]


def excerpt_of(result: Source) -> Excerpt:
    names = result.schema.names
    kind = kind_of(names)

    def digest(table: pa.Table) -> _Digest:
        ones = (
            table.select(kind.path).append_column(TALLY, [np.ones(len(table), np.int64)])
            if kind.measure == TALLY
            else None
        )
        return _Digest(len(table), [table], [] if ones is None else [ones])

    def whole(digests: Iterable[_Digest]) -> _Digest:
        total, rows, tallies = _merged(digests, kind)
        return _Digest(total, rows, leading(tallies, [f"-{TALLY}"], MOST_ROWS))

    parts = result.tables(names).map(digest).pipe(lambda digests: [_merged(digests, kind)])
    total, rows, tallies = next(iter(parts.gather(whole).collect()), _Digest(0, [], []))
    shown, paths = (
        [_shown(row, result.time_zone) for table in tables for row in table.to_pylist()]
        for tables in (rows, tallies or rows)
    )
    return Excerpt(kind, names, total, shown, paths, origin_of(result.schema))


def _merged(digests: Iterable[_Digest], kind: Kind) -> _Digest:
    merged = _Digest(0, [], [])
    for total, rows, tallies in digests:
        tallies = [_summed(pa.concat_tables(merged.tallies + tallies), kind)] if tallies else merged.tallies
        merged = _Digest(merged.total + total, leading(merged.rows + rows, kind.order, MOST_ROWS), tallies)
    return merged


def _summed(tallies: pa.Table, kind: Kind) -> pa.Table:
    keys = {name: sort_key(tallies[name]) for name in kind.path}
    keyed = pa.table(keys | {TALLY: tallies[TALLY], "row": np.arange(len(tallies))})
    sums = keyed.group_by(list(keys), use_threads=False).aggregate([(TALLY, "sum"), ("row", "min")])
    return tallies.select(kind.path).take(sums["row_min"]).append_column(TALLY, sums[f"{TALLY}_sum"])


def _shown(value: Any, time_zone: str | None) -> Any:
    """Timestamps as text in the source's zone, and a sparse vector as its positions."""
    if isinstance(value, datetime):
        return moment_text(value, time_zone)
    if isinstance(value, dict):
        is_vector = value.keys() == {"type", "size", "indices", "values"}
        return (
            value["indices"] if is_vector else {name: _shown(part, time_zone) for name, part in value.items()}
        )
    return [_shown(part, time_zone) for part in value] if isinstance(value, list) else value
