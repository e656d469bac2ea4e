"""What commands add to the reading of logs."""

import json
import re
import shlex
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from tests.cli import test_patterns
from tests.test_docs import PAGES


def supports(folder):
    return test_patterns.supports(pq.read_table(folder).to_pylist())


@pytest.fixture
def no_spark(monkeypatch):
    monkeypatch.setattr("seqmine_spark.cli.engine._spark_at_hand", lambda: None)
    monkeypatch.setattr(
        "seqmine_spark.io.spark.session.spark_session", lambda *_, **__: pytest.fail("started")
    )
    monkeypatch.setattr("seqmine_spark.cli.early_checks._CLUSTER_VARIABLES", ())


@pytest.mark.parametrize("way", ["local", "spark"])
@pytest.mark.parametrize(
    ("name", "text", "complaint"),
    [
        ("log.xes", "<log/>", "reads Parquet, CSV, JSON, ORC, Delta, SPMF and lines"),
        ("log.parquet", "a,b\n1,2\n", "Check input_format"),
        ("log.csv", None, "does not exist"),
        ("log.csv", "sequence_id,time,pages\n1,1,a\n", "The nearest is 'pages'"),
        ("log.json", '{"sequence_id": 1, "time": 1, "p": {"page": "a"}}', "The nearest is 'p.page'"),
    ],
)
def test_mistakes_are_told_before_spark_starts(seqmine, no_spark, tmp_path, way, name, text, complaint):
    if text:
        (tmp_path / name).write_text(text)
    flags = ["--output", tmp_path / "out", "--top-k", 1, "--item-col", "page", "--engine", way]
    outcome = seqmine("patterns", "--input", tmp_path / name, *flags)
    assert outcome.code == 2
    assert complaint in outcome.err


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("my log.csv", "User $ID;When;Page\nu;2024-03-01;a\nu;2024-03-02;b\n"),
        ("log.jsonl", '{"user": 1, "c": {"ts": 1}, "page": "a"}\n{"user": 1, "c": {"ts": 2}, "page": "b"}\n'),
    ],
)
def test_the_offered_command_runs_as_it_stands(seqmine, engine, tmp_path, name, text):
    (tmp_path / name).write_text(text)
    outcome = seqmine("patterns", "--input", tmp_path / name, "--output", tmp_path / "out", "--min-count", 1)
    assert outcome.code == 2 and "The first rows are" in outcome.err
    assert seqmine(*shlex.split(outcome.err.partition("Try: seqmine")[2])).code == 0
    assert supports(tmp_path / "out") == {"a": 1, "b": 1, "ab": 1}


def test_the_offered_command_holds_no_secret(seqmine, no_spark, tmp_path):
    (tmp_path / "log.csv").write_text("user,ts,page\n1,1,a\n")
    flags = ["--spark-conf", "a.key=hunter2", "--spark-conf=b.key=hunter2", "--read-option", "sep=,"]
    outcome = seqmine("profile", "--input", tmp_path / "log.csv", *flags)
    assert "sep=, --id-col user" in outcome.err and "hunter2" not in outcome.err


def test_patterns_are_typed_in_flags_and_in_a_config(seqmine, events, tmp_path):
    place = ["--input", events, "--output", tmp_path / "out", "--overwrite"]
    assert seqmine("support", *place, "--patterns", "a -> c", "--patterns", "b").code == 0
    assert supports(tmp_path / "out") == {"ac": 2, "b": 2}
    (tmp_path / "job.toml").write_text('patterns = ["a -> b -> c", [["c"], ["x"]]]')
    assert "never occurs: 'x'" in seqmine("support", *place, "--config", tmp_path / "job.toml").err
    assert supports(tmp_path / "out") == {"abc": 1, "cx": 0}


def test_a_path_of_patterns_stays_text_in_the_record(seqmine, events, tmp_path):
    (path := tmp_path / "a->b.jsonl").write_text('{"pattern": ["a"]}')
    assert seqmine("support", "--input", events, "--output", tmp_path / "out", "--patterns", path).code == 0
    assert json.loads((tmp_path / "out/_run.json").read_text())["options"]["patterns"] == str(path)


@pytest.mark.classic
def test_derived_columns_come_before_where(seqmine, spark, tmp_path):
    (tmp_path / "log.csv").write_text("Who,At,URL\nu,1,/A?x=1\nu,2,/b\nu,3,/c\n")
    derived = ["sequence_id=who", "time = at", "page=lower(split(URL, '[?]')[0])", "item=substr(page, 2)"]
    flags = ["--input", tmp_path / "log.csv", "--output", tmp_path / "out", "--min-count", 1, "--overwrite"]
    flags += [word for each in derived for word in ("--derive", each)]
    assert seqmine("patterns", *flags, "--where", "item != 'c'").code == 0
    assert supports(tmp_path / "out") == {"a": 1, "b": 1, "ab": 1}
    outcome = seqmine("patterns", *flags, "--derive", "x=lower(nope)")
    assert outcome.code == 2 and "derive x is not a SQL expression" in outcome.err


@pytest.mark.classic
def test_derive_sees_nanoseconds_as_timestamps(seqmine, spark, events, tmp_path):
    flags = ["--input", events, "--output", tmp_path / "out", "--min-count", 3]
    assert seqmine("patterns", *flags, "--derive", "item=concat('m', minute(time))").code == 0
    assert supports(tmp_path / "out") == {"m0": 3, "m1": 3, "m0m1": 3}


def test_the_recipes_of_the_manual_run(seqmine, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    times = [("2024-03-09T10:00:00.000Z", "a"), ("2024-03-09T10:00:01.000Z", "b")]
    segment = [
        {"anonymousId": "u", "timestamp": at, "context": {"page": {"path": page}}} for at, page in times
    ]
    ga4 = {"user_pseudo_id": "1.2", "event_timestamp": "1709978400000000", "batch_ordering_id": "1"}
    files = {
        "segment/2024/03/09/0.json": "\n".join(map(json.dumps, segment)),
        "ga4/20240309/0.json": "\n".join(
            json.dumps(ga4 | {"event_name": name, "batch_event_index": place})
            for place, name in (("10", "b"), ("9", "a"))
        ),
        "server.csv": "LineId,Date,Time,Pid,EventId\n9,081109,003615,7,a\n10,081109,003615,7,b\n",
        "journeys.csv": "path,conversions\na > b,3\n",
    }
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    commands = re.findall(r"^seqmine (.*)", PAGES["files.md"].replace("\\\n", ""), re.MULTILINE)
    assert len(commands) == len(files)
    for arguments in map(shlex.split, commands):
        assert seqmine(*arguments).code == 0
        assert supports(tmp_path / arguments[arguments.index("--output") + 1]) == {"a": 1, "b": 1, "ab": 1}


def test_a_tilde_that_no_shell_has_expanded_is_the_home_folder(seqmine, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "log.csv").write_text("sequence_id,time,item\n1,1,a\n")
    log = "--input=~/log.csv"
    assert seqmine("patterns", log, "--min-count=1", "--output=~/paths", "--status-file=~/run.json").code == 0
    assert seqmine("support", log, "--patterns=~/paths", "--output=~/again").code == 0
    assert {each.name for each in tmp_path.iterdir()} == {"log.csv", "paths", "run.json", "again"}
