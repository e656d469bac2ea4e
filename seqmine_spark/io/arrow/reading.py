"""From input options to a source in this process."""

import contextlib
import functools
import itertools
import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from seqmine_spark.errors import InputError
from seqmine_spark.executors.in_process import LocalExecutor
from seqmine_spark.executors.interface import Distributed
from seqmine_spark.executors.source import ROW_BITS, Delivery, FieldPath, Source, TableSource, selected
from seqmine_spark.io.arrow import columnar
from seqmine_spark.io.arrow.decoding import blocks, in_turns
from seqmine_spark.io.arrow.listing import File, files_at, partition_columns
from seqmine_spark.io.options import InputOptions

_BYTES_PER_EVENT = 100
"""At the peak, with the events read, scattered, built and searched."""
_BYTES_PER_BYTE = {"csv": 3, "json": 1, "spmf": 25}
_COMPRESSION, _PACKED = 8, (".gz", ".bz2", ".zst")
Part = Callable[[], Iterator[pa.Table]]


class FileSource(Source):
    """Files of one schema, with the columns that their folders give."""

    def __init__(self, files: list[File], schema: pa.Schema) -> None:
        self.executor, self.files, self.partitions = LocalExecutor(), files, partition_columns(files)
        own = [field for field in schema if field.name not in self.partitions.column_names]
        self.schema = pa.schema([*own, *self.partitions.schema], schema.metadata)
        self.rows: int | None = None

    def parts(self, file: int, fields: list[pa.Field]) -> Iterator[Part]:
        """What can be read side by side."""
        raise NotImplementedError

    def read(self, paths: Sequence[FieldPath], numbered: bool = False) -> Delivery:
        fields = [self.schema.field(position) for position in sorted({path[0] for path in paths})]
        own = [field for field in fields if field.name not in self.partitions.column_names] or [
            self.schema[0]
        ]
        names = [field.name for field in fields]
        paths = [(names.index(self.schema.names[path[0]]), *path[1:]) for path in paths]

        def tables(number: int, file: int, part: Part) -> Iterator[pa.Table]:
            first = number << ROW_BITS
            for table in filter(len, part()):
                yield selected(
                    self.with_partition(table, file).select(names), paths, first if numbered else None
                )
                first += len(table)

        def parts() -> Iterator[tuple[int, tuple[int, Part]]]:
            return enumerate(
                (file, part) for file in range(len(self.files)) for part in self.parts(file, own)
            )

        work = in_turns(self.executor, parts).flat_map(lambda each: tables(each[0], *each[1]))
        return Delivery(work, self.rows)

    def with_partition(self, table: pa.Table, file: int) -> pa.Table:
        table = table.drop_columns(
            [name for name in self.partitions.column_names if name in table.column_names]
        )
        for name in self.partitions.column_names:
            table = table.append_column(name, pa.repeat(self.partitions[name][file], len(table)))
        return table


class ColumnarSource(FileSource):
    def __init__(self, files: list[File], format: str) -> None:
        self.footers = [columnar.footer_of(file.path, format) for file in files]
        super().__init__(files, self.footers[0].schema)
        self.rows = sum(footer.rows for footer in self.footers)

    def parts(self, file: int, fields: list[pa.Field]) -> Iterator[Part]:
        stored, _, parts = self.footers[file]
        return (functools.partial(columnar.tables, part, stored, fields) for part in parts)


class CsvSource(FileSource):
    def __init__(self, files: list[File], wanted: Sequence[str], settings: dict[str, str]) -> None:
        from seqmine_spark.io.arrow.csv_files import CsvFiles

        first = next((file for file in files if file.path.stat().st_size), files[0])
        self.csv = CsvFiles.of(first.path, wanted, settings, first.partition)
        super().__init__(files, self.csv.schema)

    def parts(self, file: int, fields: list[pa.Field]) -> Iterator[Part]:
        path, names = self.files[file].path, [field.name for field in fields]
        for block in self.csv.parts(path):
            yield lambda block=block: iter([self.csv.table(path, block, names)])  # type: ignore[misc]


def read_files(options: InputOptions, columns: Sequence[str] | None) -> Source:
    files, settings = files_at(str(options.input)), options.reader_settings
    match options.format:
        case "csv":
            return CsvSource(files, columns or (), settings)
        case "json":
            return _json_source(files, columns, settings)
        case "spmf":
            from seqmine_spark.io.spmf import read_spmf

            return read_spmf(_lines(files, settings), lambda text: _place_of(text, files, settings))
    return ColumnarSource(files, options.format)


def lack_of_memory(options: InputOptions) -> str | None:
    """What is too large for this process, if the input is. Its size alone tells, or else its footers."""
    files = files_at(str(options.input))
    sizes = [
        file.path.stat().st_size * (_COMPRESSION if file.path.suffix in _PACKED else 1) for file in files
    ]
    if options.format in _BYTES_PER_BYTE:
        needed = sum(sizes) * _BYTES_PER_BYTE[options.format]
    else:
        needed = _BYTES_PER_EVENT * sum(columnar.footer_of(file.path, options.format).rows for file in files)
    if needed <= (room := _usable_memory()):
        return None
    return f"An input too large for memory (about {needed / 2**30:,.1f} GB to mine, of {room / 2**30:,.1f})"


def _usable_memory() -> float:
    limits = [float("inf")]
    with contextlib.suppress(ImportError, AttributeError, ValueError):
        import resource

        limits.append(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))
        limits += [limit for limit in resource.getrlimit(resource.RLIMIT_AS)[:1] if limit > 0]
    for container in ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"):
        with contextlib.suppress(OSError, ValueError):
            limits.append(int(Path(container).read_text()))
    return 0.8 * min(limits)


def _json_source(files: list[File], columns: Sequence[str] | None, settings: dict[str, str]) -> Source:
    """Its types are known only once all of it is read."""
    from seqmine_spark.io.arrow.json_files import joined, json_table

    source, is_whole = FileSource(files, pa.schema([])), settings.get("multiline", "").lower() == "true"
    wanted = columns and {name.strip().casefold() for name in columns if name not in files[0].partition}

    def parts() -> Iterator[tuple[int, bytes]]:
        for number, file in enumerate(files):
            texts = blocks(file.path, settings.get("encoding"))
            yield from zip(itertools.repeat(number), [b"".join(texts)] if is_whole else texts)

    def parsed(order: int, file: int, block: bytes) -> tuple[int, int, pa.Table]:
        return order, file, json_table(files[file].path, block, wanted or None, is_whole)

    found = sorted(
        in_turns(source.executor, lambda: enumerate(parts())).map(lambda e: parsed(e[0], *e[1])).collect()
    )
    if not any(len(table) for *_, table in found):
        raise InputError("The input is empty. Give JSON files with one object on each line.")
    return TableSource(joined([source.with_partition(table, file) for _, file, table in found if len(table)]))


def _lines(files: list[File], settings: dict[str, str]) -> Distributed[pa.Table]:
    """Lines as bytes, with their numbers, as `Source.read` gives them."""

    def parts() -> Iterator[tuple[int, bytes]]:
        return enumerate(block for file in files for block in blocks(file.path, settings.get("encoding")))

    def split(number: int, block: bytes) -> pa.Table:
        lines = pc.split_pattern_regex(pa.array([block], pa.large_binary()), r"\r\n?|\n").flatten()
        return selected(pa.table({"line": lines}), [(0,)], number << ROW_BITS)

    return in_turns(LocalExecutor(), parts).map(lambda part: split(*part))


def _place_of(text: bytes, files: list[File], settings: dict[str, str]) -> str:
    for file in files:
        lines = (line for block in blocks(file.path, settings.get("encoding")) for line in block.splitlines())
        if number := next((number for number, line in enumerate(lines, 1) if line == text), None):
            return f"Line {number} of {file.path}"
    return "A line"
