"""The manual: its examples run and print what it shows, and it names every option."""

import re
from pathlib import Path

import pytest

from seqmine_spark import options
from seqmine_spark.local import LocalOptions

ROOT = Path(__file__).parent.parent
PAGES = {
    path.name: path.read_text(encoding="utf-8")
    for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), ROOT / "tests/released/examples.md"]
}
# A text block straight after an example is the end of what it prints.
EXAMPLE = re.compile(r"^```python\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(name, marks=[pytest.mark.again_on_spark] * (name == "examples.md"))
        for name, text in PAGES.items()
        if EXAMPLE.search(text)
    ],
)
def test_examples_print_what_the_page_shows(page, spark, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    names = {"spark": spark}
    for code, shown in EXAMPLE.findall(PAGES[page]):
        exec(compile(code, page, "exec"), names)
        printed = capsys.readouterr().out
        assert printed.rstrip().endswith(shown.rstrip()), f"{code}\nprinted\n{printed}"


def test_every_option_is_explained():
    groups = [group for group in vars(options).values() if isinstance(group, type)] + [LocalOptions]
    declared = {name for group in groups if issubclass(group, options.Options) for name in group.names()}
    assert "min_support" in declared
    assert declared - set(re.findall(r"`(\w+)`", PAGES["options.md"])) == set()
