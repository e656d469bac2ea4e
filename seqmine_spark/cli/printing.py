"""Rows as a table on standard output."""

import numbers
from collections.abc import Mapping, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from seqmine_spark.cli.text import cell_text, printable

LOG_WIDTH = 160  # a file or a pipe has no width of its own


def print_table(rows: Sequence[Mapping[str, Any]], title: str | None = None) -> None:
    console = Console()
    if not console.is_terminal:
        console.width = LOG_WIDTH
    table = Table(box=box.SIMPLE_HEAD, title=title, title_justify="left")
    for column in rows[0]:
        is_number = any(isinstance(row[column], numbers.Number) for row in rows)
        table.add_column(Text(printable(column)), justify="right" if is_number else "left", overflow="fold")
    for row in rows:
        texts = (cell_text(column, value) for column, value in row.items())
        # Text, because rich reads a plain string as markup.
        table.add_row(*(Text(_encodable(text, console.encoding)) for text in texts))
    console.print(table)


def _encodable(text: str, encoding: str) -> str:
    return text.encode(encoding, "backslashreplace").decode(encoding)
