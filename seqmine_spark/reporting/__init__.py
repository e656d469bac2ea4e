"""Any result as one HTML page that works offline."""

import html
import os
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from seqmine_spark.analysis.profile import Profile
from seqmine_spark.errors import InputError, OutputError
from seqmine_spark.io.frames import source_of
from seqmine_spark.options.signatures import Frame
from seqmine_spark.permissions import copy_permissions, is_read_only
from seqmine_spark.reporting.excerpt import excerpt_of
from seqmine_spark.reporting.page import SIGNATURE, render


@dataclass(frozen=True)
class Report:
    """A notebook shows it as the page itself."""

    html: str = field(repr=False)
    path: Path | None

    def _repr_html_(self) -> str:
        """The frame keeps the page's styles and scripts apart from the notebook's."""
        return (
            f'<iframe sandbox="allow-scripts" srcdoc="{html.escape(self.html)}" '
            'style="width:100%;height:900px;border:0"></iframe>'
        )


def report(
    result: Frame | Profile,
    path: str | os.PathLike[str] | None = None,
    *,
    record: Mapping[str, Any] | None = None,
    title: str | None = None,
    overwrite: bool = False,
) -> Report:
    """Draw the leading rows of a result, or a profile, and, given a local `path`, write the page there.

    `record` is the content of the result's `_run.json`. An earlier report at `path` is replaced;
    any other file only with `overwrite`. `title` heads the page.
    """
    target = None if path is None else _checked(os.fspath(path), overwrite)
    if isinstance(result, Profile):
        result, record = result.as_table(), {"statistics": result.statistics, **(record or {})}
    if (source := source_of(result)) is None:
        raise InputError(
            f"report takes a DataFrame, a pyarrow Table or a profile; got a {type(result).__name__}."
        )
    page = render(excerpt_of(source), record or {}, title)
    if target is not None:
        _write(target, page)
    return Report(page, target)


def _checked(path: str, overwrite: bool) -> Path:
    if "://" in path or path.startswith("dbfs:"):
        raise OutputError("A report is written to a local or mounted path, not to a URL. Give such a path.")
    target = Path(path).expanduser()
    if target.is_dir():
        raise OutputError(f"{path} is a folder. Name a file, such as {target / 'report.html'}.")
    if target.exists() and not target.is_file():
        raise OutputError(f"{path} is a device or a pipe. Name a file.")
    if target.exists() and is_read_only(target):
        raise OutputError(f"{path} is read-only, so it is not replaced. Change that, or give another path.")
    if target.exists() and not overwrite:
        with target.open("rb") as file:
            start = file.read(1024)
        if start and SIGNATURE.encode() not in start:
            raise OutputError(f"{path} exists and is not a report. Give another path, or overwrite.")
    return target


def _write(target: Path, page: str) -> None:
    """The page appears whole or not at all, behind any link and with the permissions of the one before."""
    target = Path(os.path.realpath(target))
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".report-") as folder:
            draft = Path(folder, target.name)
            draft.write_text(page, encoding="utf-8")
            if target.exists():
                copy_permissions(target, draft)
            draft.replace(target)
    except OSError as failure:
        raise OutputError(f"Cannot write {target}: {failure.strerror}. Give another path.") from failure
