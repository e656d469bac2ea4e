"""JSON files as a source. Their types are known only once all of them are read."""

import itertools
import re
from collections.abc import Iterator, Sequence

import pyarrow as pa

from seqmine_spark.complaints import NO_ARRAY
from seqmine_spark.errors import InputError
from seqmine_spark.executors.source import ROWS_IN_A_HEAD, Source, TableSource
from seqmine_spark.io.arrow.decoding import blocks, in_turns
from seqmine_spark.io.arrow.files import FileSource
from seqmine_spark.io.arrow.json_arrays import as_lines
from seqmine_spark.io.arrow.json_files import first_objects, joined, json_table, table_of
from seqmine_spark.io.arrow.listing import File
from seqmine_spark.io.json_layout import JSON_HABITS, is_whole

_BYTES_IN_A_HEAD = 1 << 16


def read_json(files: list[File], columns: Sequence[str] | None, settings: dict[str, str]) -> Source:
    folders, encoding = FileSource(files, pa.schema([])), settings.get("encoding")
    wanted = columns and {name.strip().casefold() for name in columns if name not in files[0].partition}
    starts = (block for file in files for block in blocks(file.path, encoding, _BYTES_IN_A_HEAD))
    start = next(filter(bytes.strip, starts), b"").lstrip()
    are_whole = is_whole(start.partition(b"\n")[0].decode(errors="replace"), settings)

    are_documents = are_whole and "multiline" in settings

    def parts() -> Iterator[tuple[int, bytes]]:
        for number, file in enumerate(files):
            texts: Iterator[bytes] = itertools.filterfalse(bytes.isspace, blocks(file.path, encoding))
            first = next(texts, b"[]")
            texts = itertools.chain([first], texts)
            if are_documents:
                texts = iter([b"".join(texts)])
            elif re.match(rb"\s*\[", first):
                texts = as_lines(file.path, texts)
            elif are_whole:
                raise InputError(f"The file {file.path.name} {NO_ARRAY}")
            yield from zip(itertools.repeat(number), texts)

    def parsed(order: int, file: int, block: bytes) -> tuple[int, pa.Table]:
        return order, folders.with_partition(
            json_table(files[file].path, block, wanted or None, are_documents), file
        )

    def first_rows() -> pa.Table:
        file, block = next(part for part in parts() if part[1].strip())
        path = files[file].path
        table = (
            json_table(path, block, None, True)
            if are_documents
            else table_of(first_objects(path, block), None)
        )
        return folders.with_partition(table[:ROWS_IN_A_HEAD], file)

    work = in_turns(folders.executor, lambda: enumerate(parts()))
    tables = [
        table for _, table in sorted(work.map(lambda each: parsed(each[0], *each[1])).collect()) if len(table)
    ]
    if not tables:
        raise InputError("The input is empty. Give JSON files with one object on each line.")
    source = TableSource(joined(tables), first_rows)
    source.habits = JSON_HABITS
    return source
