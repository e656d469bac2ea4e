"""CSV as people save it. Every column is text, and a row that does not fit the header is an error."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from seqmine_spark.complaints import MISFIT_ROW, NOT_UTF8, OTHER_HEADER
from seqmine_spark.errors import InputError
from seqmine_spark.executors.row_groups import reading
from seqmine_spark.io.arrow.decoding import BYTES_IN_A_BLOCK, blocks
from seqmine_spark.io.csv_header import MARK, PADDING, STRAY_QUOTE_REMEDY, folded, swallowed_rows
from seqmine_spark.io.csv_layout import HEAD_LINES, CsvLayout, csv_layout
from seqmine_spark.model.arrays import any_true

_BYTES_IN_A_HEAD = 1 << 20


@dataclass(frozen=True)
class CsvFiles:
    layout: CsvLayout
    settings: dict[str, str]

    @staticmethod
    def of(
        first: Path, wanted: Collection[str], settings: dict[str, str], partitions: Collection[str]
    ) -> "CsvFiles":
        start = next(blocks(first, settings.get("encoding"), _BYTES_IN_A_HEAD), b"")
        head = [
            line.decode(errors="replace") for line in start.splitlines()[: 10 * HEAD_LINES] if line.strip()
        ]
        return CsvFiles(csv_layout(head[:HEAD_LINES], wanted, settings, partitions), settings)

    @property
    def schema(self) -> pa.Schema:
        return pa.schema((name, pa.string()) for name in self.layout.names)

    def parts(self, path: Path) -> Iterator[bytes]:
        parts = blocks(path, self.settings.get("encoding"))
        return iter([b"".join(parts)]) if self.layout.is_multiline else parts

    def table(self, path: Path, block: bytes, names: Sequence[str]) -> pa.Table:
        layout, separator = self.layout, _literal(self.layout.header.separator)
        if layout.header.padded:
            block = _replaced(block, rf'("(?:[^"]|"")*")|({separator}) +', r"\1\2")
        for title in layout.title:
            cells = _literal(title.rstrip(layout.header.separator + " "))
            block = _replaced(block, rf"(?m)^{cells}[ {separator}]*\r?$", "")
        if layout.checks_quotes and "escape" not in self.settings and b'"' in block:
            self._check_quotes(path, block)
        table = self._parsed(path, block, layout.names if layout.is_multiline else names)
        if any_true(_blank(table)):  # only the whole row tells an empty one from an event with nulls
            table = self._parsed(path, block, layout.names)
            table = table.filter(pc.invert(_blank(table)))
        if layout.checks_quotes and layout.is_multiline:
            self._refuse_swallowed_rows(path, table)
        table = self._without_headers(path, table.select(names))
        try:
            return table.cast(pa.schema((name, pa.string()) for name in names))
        except pa.ArrowInvalid:
            raise InputError(f"The file {path.name} {NOT_UTF8}") from None

    def _parsed(self, path: Path, block: bytes, names: Sequence[str]) -> pa.Table:
        header, misfits = self.layout.header, []
        quote, escape = self.settings.get("quote", '"')[:1], self.settings.get("escape", "")[:1]

        def judge(row: Any) -> str:
            if not row.text.strip(PADDING + header.separator):
                return "skip"
            misfits.append(row.text)
            return "error"

        reader = csv.ReadOptions(
            column_names=self.layout.names, use_threads=False, block_size=2 * BYTES_IN_A_BLOCK
        )
        parser = csv.ParseOptions(
            delimiter=header.separator,
            quote_char=quote or False,
            escape_char=(escape != quote and escape) or False,
            newlines_in_values=self.layout.is_multiline,
            invalid_row_handler=judge,
        )
        types = dict.fromkeys(names, pa.binary())
        converter = csv.ConvertOptions(
            column_types=types, include_columns=names, null_values=[""], strings_can_be_null=True
        )
        with reading(path):
            try:
                return csv.read_csv(pa.py_buffer(block or b"\n"), reader, parser, converter)
            except pa.ArrowInvalid:
                if not misfits:
                    raise
        cells = {*map(folded, header.split(misfits[:1], quote)[0])}
        is_header = (
            all(folded(header.names[at]) in cells for at in self.layout.used) and self.layout.has_header
        )
        complaint = OTHER_HEADER if is_header else MISFIT_ROW % (len(header.names), misfits[0])
        raise InputError(f"The file {path.name} {complaint}")

    def _check_quotes(self, path: Path, block: bytes) -> None:
        """Arrow would take a stray quote for the start of a field, and go on."""
        separator = _literal(self.layout.header.separator)

        def end_of_good_rows(breaks: str) -> int:
            field = rf'(?:"(?:[^"{breaks}]|"")*" *|[^"\r\n{separator}][^\r\n{separator}]*)?'
            rows = rf"\A(?:(?:{field}{separator})*{field}[\r\n])*"
            text = pa.scalar(block + b"\n", pa.large_binary())
            if pc.match_substring_regex(text, rows + r"\z").as_py():
                return len(block)
            return (
                len(block) + 1 - len(pc.replace_substring_regex(text, rows, "", max_replacements=1).as_py())
            )

        end = end_of_good_rows("" if self.layout.is_multiline else r"\r\n")
        if end < len(block):
            row = block[end : end + 200].splitlines()[0]
            if end_of_good_rows("") < len(block):
                raise _stray_quote(path, row)
            complaint = MISFIT_ROW % (len(self.layout.names), row.decode(errors="replace"))
            raise InputError(f"The file {path.name} {complaint}")

    def _refuse_swallowed_rows(self, path: Path, table: pa.Table) -> None:
        header = self.layout.header
        for position, column in enumerate(table.columns):
            for row in pc.indices_nonzero(pc.match_substring(column, "\n")).to_pylist():
                text = column[row].as_py().decode(errors="replace").replace(header.separator, MARK)
                if re.match(swallowed_rows(header, position), text):
                    cells = (each[row].as_py() or b"" for each in table.columns)
                    raise _stray_quote(path, header.separator.encode().join(cells).partition(b"\n")[0])

    def _without_headers(self, path: Path, table: pa.Table) -> pa.Table:
        """Each file has one, and files that were joined have several."""
        if not self.layout.has_header:
            return table
        names = [folded(name) for name in self.layout.header.names]
        spelt = "|".join(_literal(name) for name in names)
        distinct = pc.unique(table[0]).drop_null()
        is_name = pc.match_substring_regex(distinct, rf'(?i)\A(?:\xef\xbb\xbf|[ \t"])*(?:{spelt})[ \t"]*\z')
        is_suspect = pc.is_in(table[0], distinct.filter(is_name)).to_numpy().copy()
        expected = [names[self.layout.names.index(name)] for name in table.column_names]
        for row, cells in zip(
            is_suspect.nonzero()[0], table.filter(pa.array(is_suspect)).to_pylist(), strict=True
        ):
            found = [folded((cell or b"").decode(errors="replace")) for cell in cells.values()]
            if found != expected and {*found} <= {*names}:
                raise InputError(f"The file {path.name} {OTHER_HEADER}")
            is_suspect[row] = found == expected
        return table.filter(pa.array(~is_suspect)) if is_suspect.any() else table


def _blank(table: pa.Table) -> pa.Array:
    is_blank = pa.scalar(True)
    for column in table.columns:
        is_short = pc.starts_with(column, " ").fill_null(True)
        if not pc.any(is_short).as_py():
            return pa.array([False])
        is_blank = pc.and_(is_blank, pc.match_substring_regex(column, r"\A *\z").fill_null(True))
    return is_blank.combine_chunks()


def _literal(text: str) -> str:
    """For a regular expression over bytes."""
    return "".join(f"\\x{byte:02x}" for byte in text.encode())


def _replaced(block: bytes, pattern: str, replacement: str) -> bytes:
    return bytes(
        pc.replace_substring_regex(pa.scalar(block, pa.large_binary()), pattern, replacement).as_py()
    )


def _stray_quote(path: Path, row: bytes) -> InputError:
    text = row[:200].decode(errors="replace")
    return InputError(f"The file {path.name} has a row with a stray quote: {text}. {STRAY_QUOTE_REMEDY}")
