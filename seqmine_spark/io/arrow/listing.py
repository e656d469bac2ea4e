"""The files that a path stands for, as Spark lists them."""

import contextlib
import glob
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

import pyarrow as pa

from seqmine_spark.complaints import NO_FILES, NO_SUCH_PATH, UNFINISHED, UNFINISHED_FILE, UNKNOWN_FORMAT
from seqmine_spark.errors import InputError
from seqmine_spark.executors.row_groups import reading
from seqmine_spark.io.options import InputOptions
from seqmine_spark.io.paths import LocalPath

_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"
_PARTITION_TYPES = (pa.int32(), pa.int64(), pa.float64(), pa.date32())


class File(NamedTuple):
    path: Path
    partition: dict[str, str]
    """What folders such as day=2025-01-01 say of its rows."""


def files_at(pattern: str) -> list[File]:
    """Of a file, a folder or a glob."""
    literal = LocalPath.of(pattern).path
    roots = [literal] if literal.exists() else sorted({*_matches(str(literal))})
    if not roots:
        raise InputError(f"Cannot read {pattern}: {NO_SUCH_PATH}")
    files = [file for root in roots if root == literal or _is_data(root) for file in _below(root, {})]
    # Beside folders that are partitions, a file belongs to none.
    files = [file for file in files if file.partition] or files
    if not files:
        raise InputError(f"Cannot read {pattern}: {NO_FILES}")
    if any(file.path.name == UNFINISHED_FILE for file in files):
        raise InputError(f"Cannot read {pattern}: {UNFINISHED}")
    if odd := [file for file in files if [*file.partition] != [*files[0].partition]]:
        raise InputError(
            f"The folders of {odd[0].path} and {files[0].path} name other columns. Read them apart."
        )
    return files


def require_format(options: InputOptions, files: list[File]) -> None:
    """Parquet is the default, so say more than that a file is broken."""
    if options.named_format is None:
        with reading(path := files[0].path), path.open("rb") as file:
            if file.read(3) not in (b"PAR", b""):
                raise InputError(f"Cannot read {path}: {UNKNOWN_FORMAT}")


def partition_columns(files: list[File]) -> pa.Table:
    """A row for each file. A column has the narrowest type that fits."""
    columns = {}
    for name in files[0].partition:
        columns[name] = texts = pa.array(
            [None if (text := file.partition[name]) == _NULL_PARTITION else text for file in files],
            pa.string(),
        )
        for kind in reversed(_PARTITION_TYPES):
            with contextlib.suppress(pa.ArrowInvalid):
                columns[name] = texts.cast(kind)
    return pa.table(columns)


def _matches(pattern: str) -> Iterator[Path]:
    if choice := re.search(r"\{([^{}]*)\}", pattern):
        for option in choice[1].split(","):
            yield from _matches(pattern[: choice.start()] + option + pattern[choice.end() :])
    else:
        yield from map(Path, glob.glob(pattern))  # noqa: PTH207 - Path.glob takes no absolute pattern


def _below(path: Path, partition: dict[str, str]) -> Iterator[File]:
    if not path.is_dir():
        yield File(path, partition)
        return
    for child in filter(_is_data, sorted(path.iterdir())):
        name, is_partition, value = child.name.partition("=")
        named = {unquote(name): unquote(value)} if is_partition and child.is_dir() else {}
        yield from _below(child, partition | named)


def _is_data(path: Path) -> bool:
    is_hidden = path.name.startswith(".") or (path.name.startswith("_") and "=" not in path.name)
    return not is_hidden and not path.name.endswith("._COPYING_")
