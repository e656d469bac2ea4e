"""The few rows of a result that a page has room for. It is read once, where it lies."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any, NamedTuple

import pyarrow as pa

from seqmine_spark.executors.source import Source
from seqmine_spark.ingest.cleaning import moment_text
from seqmine_spark.model.schemas import origin_of
from seqmine_spark.model.types import canonical
from seqmine_spark.reporting.digests import Digest, Ranking, Tallying
from seqmine_spark.reporting.result_kinds import TALLY, Kind

Row = dict[str, Any]


class Leading(NamedTuple):
    total: int
    best: list[Row]


class Excerpt(NamedTuple):
    kind: Kind
    columns: list[str]
    rows: Leading
    listed: list[Leading]
    """For each listing of the kind."""
    origin: dict[str, Any]
    """What the result remembers of its query."""


def excerpt_of(result: Source, kind: Kind) -> Excerpt:
    names, digester = result.schema.names, (Tallying if TALLY in kind.bars else Ranking)(kind)

    def whole(digests: Iterable[Digest]) -> Digest:
        return digester.finished(digester.total(digests))

    parts = result.tables(names).pipe(
        lambda tables: [digester.total(digester.of(_plain(each)) for each in tables)]
    )
    rows, *listed = (
        Leading(total, [_shown(row, result.time_zone) for table in tables for row in table.to_pylist()])
        for total, tables in next(iter(parts.gather(whole).collect()), None) or whole([])
    )
    return Excerpt(kind, names, rows, listed, origin_of(result.schema))


def _plain(table: pa.Table) -> pa.Table:
    return pa.table([column.cast(canonical(column.type)) for column in table.columns], table.column_names)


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
