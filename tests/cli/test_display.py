import warnings

from seqmine_spark.cli.progress import Progress
from seqmine_spark.cli.tables import print_table
from seqmine_spark.errors import SeqmineWarning
from seqmine_spark.stages import stage


def test_item_text_stays_text(capsys):
    print_table([{"pattern": [["[red]a[/]", ":smile:"], ["\x1b[2J\n"]], "relative_support": 0.125}])
    shown = capsys.readouterr().out
    assert r"([red]a[/], :smile:) -> \x1b[2J\n" in shown
    assert "12.50%" in shown


def run_stages():
    with Progress() as progress, stage("outer"), stage("inner"):
        warnings.warn("3 rows left out", SeqmineWarning, stacklevel=1)
    return progress


def test_a_log_gets_plain_lines(capsys):
    assert list(run_stages().timings) == ["inner", "outer"]
    out, err = capsys.readouterr()
    lines = [line.split(" ", 2)[2].split(" in ")[0] for line in err.splitlines()]
    assert lines == [
        "outer: started",
        "inner: started",
        "Warning: 3 rows left out",
        "inner: done",
        "outer: done",
    ]
    assert out == ""
    assert "\x1b" not in err


def test_a_terminal_shows_the_running_stage(capsys, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    run_stages()
    shown = capsys.readouterr().err
    assert "outer > inner" in shown
    assert "started" not in shown
