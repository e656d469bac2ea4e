"""Results as one HTML page that works offline."""

import html
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from seqmine_spark.analysis.profile import Profile
from seqmine_spark.errors import InputError
from seqmine_spark.io.frames import source_of
from seqmine_spark.options.signatures import Frame
from seqmine_spark.reporting.excerpt import excerpt_of
from seqmine_spark.reporting.page import MOST_SECTIONS, Head, render
from seqmine_spark.reporting.page_file import checked_target, write_page
from seqmine_spark.reporting.result_kinds import kind_of
from seqmine_spark.reporting.section import Section


@dataclass(frozen=True)
class Report:
    """A notebook shows it as the page itself."""

    html: str = field(repr=False)
    path: Path | None

    def _repr_html_(self) -> str:
        """The frame keeps the page's styles and scripts apart from the notebook's."""
        return (
            f'<iframe title="seqmine report" sandbox="allow-scripts" srcdoc="{html.escape(self.html)}" '
            'style="width:100%;height:900px;border:0"></iframe>'
        )


def report(
    result: Frame | Profile | Sequence[Frame | Profile],
    path: str | os.PathLike[str] | None = None,
    *,
    record: Mapping[str, Any] | None = None,
    title: str | None = None,
    overwrite: bool = False,
) -> Report:
    """Draw a result, a profile or a list of them and, given a local `path`, write the page there.

    `record` is the content of the result's `_run.json`. An earlier report at `path` is replaced;
    any other file only with `overwrite`. `title` heads the page.
    """
    results, record = result if isinstance(result, list | tuple) else [result], record or {}
    if not 1 <= len(results) <= MOST_SECTIONS:
        raise InputError(f"report takes 1 to {MOST_SECTIONS} results; got a list of {len(results):,}.")

    def page() -> str:
        sections = [_section(each, record if len(results) == 1 else {}) for each in results]
        if len(sections) > 1:
            return render(Head(title or "Findings", {}, record.get("options", {}), record), sections)
        (only,) = sections
        return render(Head(title or only.kind.title, only.figures, only.options, record), sections)

    return published(page, path, overwrite)


def published(page: Callable[[], str], path: str | os.PathLike[str] | None, overwrite: bool) -> Report:
    """A path that will not do is refused before the work starts."""
    target = None if path is None else checked_target(os.fspath(path), overwrite)
    text = page()
    if target is not None:
        write_page(target, text)
    return Report(text, target)


def _section(result: Frame | Profile, record: Mapping[str, Any]) -> Section:
    if isinstance(result, Profile):
        result, record = result.as_table(), {"statistics": result.statistics, **record}
    if (source := source_of(result)) is None:
        raise InputError(
            f"report takes a DataFrame, a pyarrow Table or a profile; got a {type(result).__name__}."
        )
    return Section(excerpt_of(source, kind_of(source.schema)), record)
