"""Threads write a result into a draft, each its own file, as the rows come."""

import itertools
import uuid
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from seqmine_spark.executors.row_groups import HAS_PAGE_CHECKSUMS
from seqmine_spark.executors.source import Result, Source, as_tables
from seqmine_spark.io.arrow.listing import File
from seqmine_spark.io.arrow.reading import ColumnarSource
from seqmine_spark.model.schemas import portable, portable_schema, remembering

_CHECKSUMS = {"write_page_checksum": True} if HAS_PAGE_CHECKSUMS else {}


def write_parquet(result: Result, folder: str) -> Source:
    """Gives the rows as they can be read back. Spark finds the schema that it would have written."""
    schema = remembering(portable_schema(result.schema))

    def write(batches: Iterator[pa.RecordBatch], path: Path) -> None:
        with pq.ParquetWriter(path, schema, write_statistics=False, **_CHECKSUMS) as writer:
            for table in as_tables(portable(batch, schema) for batch in batches):
                writer.write_table(table)

    return ColumnarSource(
        [File(path, {}) for path in _parts(result, folder, "snappy.parquet", write)], "parquet"
    )


def write_lines(result: Result, folder: str) -> None:
    def write(batches: Iterator[pa.RecordBatch], path: Path) -> None:
        with path.open("wb") as file:
            for batch in batches:
                lines = pa.ListArray.from_arrays([0, len(batch)], batch[0])
                file.write(pc.binary_join(lines, "\n").cast(pa.binary())[0].as_py() + b"\n")

    _parts(result, folder, "txt", write)


def _parts(
    result: Result, folder: str, ending: str, write: Callable[[Iterator[pa.RecordBatch], Path], None]
) -> list[Path]:
    """A file for each partition that has rows, and one in any case."""
    numbers, run = itertools.count(), uuid.uuid4()

    def part(batches: Iterable[pa.RecordBatch]) -> Path:
        write(iter(batches), path := Path(folder, f"part-{next(numbers):05}-{run}.{ending}"))
        return path

    def unless_empty(batches: Iterable[pa.RecordBatch]) -> Iterator[Path]:
        for first in (rest := filter(len, batches)):
            yield part(itertools.chain([first], rest))

    paths = result.batches.pipe(unless_empty).collect() or [part([])]
    Path(folder, "_SUCCESS").touch()
    return paths
