from typing import NamedTuple

import pandas as pd
import pytest

from seqmine_spark.cli import main

VISITS = {"ann": "abc", "bob": "ac", "cy": "ab"}


class Outcome(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def seqmine(capsys, request):
    """The command, in this process. It runs on the test's engine, if the test has one."""

    engine = request.getfixturevalue("engine").name if "engine" in request.fixturenames else "auto"

    def run(*arguments):
        try:
            main([str(argument) for argument in arguments], engine=engine)
        except SystemExit as exit:
            return Outcome(exit.code, *capsys.readouterr())
        return Outcome(0, *capsys.readouterr())

    return run


@pytest.fixture
def events(tmp_path):
    """A log as pandas writes it, in nanoseconds. Each visitor sees one page a minute."""
    rows = [
        (visitor, pd.Timestamp(2025, 3, 1, 12, minute), page)
        for visitor, pages in VISITS.items()
        for minute, page in enumerate(pages)
    ]
    frame = pd.DataFrame(rows, columns=["sequence_id", "time", "item"]).astype({"time": "datetime64[ns]"})
    frame.to_parquet(tmp_path / "events.parquet", version="2.6")
    return tmp_path / "events.parquet"
