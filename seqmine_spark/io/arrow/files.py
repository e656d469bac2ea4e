"""Files as a source, whose parts threads read side by side."""

from collections.abc import Callable, Iterator, Sequence

import pyarrow as pa

from seqmine_spark.executors.in_process import LocalExecutor
from seqmine_spark.executors.source import (
    ROW_BITS,
    ROWS_IN_A_HEAD,
    Delivery,
    FieldPath,
    Source,
    TableSource,
    selected,
)
from seqmine_spark.io.arrow.decoding import in_turns
from seqmine_spark.io.arrow.listing import File, partition_columns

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

    def head(self) -> Source:
        own = [field for field in self.schema if field.name not in self.partitions.column_names]
        first = next((table for part in self.parts(0, own) for table in part()), pa.schema(own).empty_table())
        return TableSource(self.with_partition(first[:ROWS_IN_A_HEAD], 0))

    def with_partition(self, table: pa.Table, file: int) -> pa.Table:
        table = table.drop_columns(
            [name for name in self.partitions.column_names if name in table.column_names]
        )
        for name in self.partitions.column_names:
            table = table.append_column(name, pa.repeat(self.partitions[name][file], len(table)))
        return table
