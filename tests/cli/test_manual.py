"""The commands that the manual shows run as they are printed."""

import re
import runpy
import shlex
import sys
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
import pytest

from tests.test_docs import PAGES, ROOT


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def commands(page):
    blocks = "".join(re.findall(r"^```sh\n(.*?)^```", PAGES[page], re.MULTILINE | re.DOTALL))
    return list(map(shlex.split, re.findall(r"^seqmine (.*)", blocks.replace("\\\n", ""), re.MULTILINE)))


def test_the_readme_and_the_guide(seqmine, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["", "build/examples"])
    runpy.run_path(str(ROOT / "scripts/make_examples.py"), run_name="__main__")
    assert [seqmine(*each).code for each in commands("README.md") + commands("guide.md")] == [0] * 4
    assert "coupon_error" in Path("build/overview.html").read_text("utf-8")
    assert "purchase" in Path("build/paths.html").read_text("utf-8")


def test_the_page_of_the_commands(seqmine):
    log = pd.DataFrame({"user_id": 1, "meter": 1, "ts": range(8), "page": "a", "kW": range(8)})
    for folder in ("events", "logs"):
        Path(folder).mkdir()
    log.to_parquet("events/0.parquet")
    log.to_csv("meters.csv")
    Path("logs/0.csv").write_text("site;machine;time;item\nx;1;2025-03-01 10:00;fan\n")
    Path("job.toml").write_text(re.search(r"```toml\n(.*?)```", PAGES["commands.md"], re.DOTALL)[1])
    assert [
        seqmine(*each).code for each in [*commands("commands.md"), ["patterns", "--config=job.toml"]]
    ] == [0] * 3
    assert [len(pq.read_table(name)) for name in ("patterns", "shapes", "paths")] == [8, 3, 1]
