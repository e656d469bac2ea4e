import json
import runpy
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import seqmine_spark as sm

pytestmark = pytest.mark.usefixtures("engine")

ROOT = Path(__file__).parents[2]


def supports(rows):
    return {"".join(item for itemset in row["pattern"] for item in itemset): row["support"] for row in rows}


def written(folder):
    return supports(pq.read_table(folder).to_pylist())


@pytest.fixture
def mine(seqmine, events, tmp_path):
    return lambda *flags: seqmine("patterns", "--input", events, "--output", tmp_path / "out", *flags)


@pytest.mark.classic
def test_from_a_log_to_a_result_and_its_report(seqmine, mine, tmp_path):
    outcome = mine("--min-support", "0.5", "--max-gap", "1m", "--verify", "--show", "3")
    assert outcome.code == 0
    assert written(tmp_path / "out") == {"a": 3, "b": 2, "c": 2, "ab": 2}
    assert "The top 3 of 4" in outcome.out
    assert "a -> b" in outcome.out
    record = json.loads((tmp_path / "out" / "_run.json").read_text())
    assert (record["threshold"], record["rows"], record["summary"]["sequences"]) == (2, 4, 3)
    assert (record["options"]["max_gap"], record["time_zone"]) == ("1m", "UTC")
    assert record["verification"] in outcome.err
    assert "write result" in record["timings"]

    assert seqmine("report", "--input", tmp_path / "out", "--output", tmp_path / "page.html").code == 0
    assert "write result" in (tmp_path / "page.html").read_text()


@pytest.mark.classic
def test_a_failed_verification_keeps_the_old_result(mine, tmp_path, monkeypatch):
    def disagree(*_, **__):
        raise sm.VerificationError("The supports differ.")

    assert mine("--min-count", "3").code == 0
    monkeypatch.setattr(sm.SequenceDatabase, "verify", disagree)
    assert mine("--min-count", "1", "--overwrite", "--verify").code == 3
    assert written(tmp_path / "out") == {"a": 3}
    assert sorted(path.name for path in tmp_path.iterdir()) == ["events.parquet", "out"]


@pytest.mark.classic
def test_no_pattern_is_an_empty_result_and_a_hint(mine, tmp_path):
    assert "Lower the threshold" in mine("--min-count", "4").err
    result = pq.read_table(tmp_path / "out")
    assert (result.num_rows, result.column_names) == (0, ["pattern", "support", "relative_support", "length"])


@pytest.mark.classic
@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--item-col", "page"], "no column 'page'"),
        (["--max-gap", "5"], "no unit"),
        (["--time-zone", "Mars/Olympus"], "Mars/Olympus"),
    ],
)
def test_a_mistake_writes_nothing(mine, tmp_path, flags, message):
    outcome = mine("--min-count", "1", *flags)
    assert outcome.code == 2
    assert message in outcome.err.splitlines()[-1]
    assert [path.name for path in tmp_path.iterdir()] == ["events.parquet"]


@pytest.mark.classic
def test_spmf_in_and_out(seqmine, tmp_path):
    (tmp_path / "log.txt").write_text("10 2 -1 3 -1 -2\n2 10 -1 3 -1 -2\n")
    flags = ["--output-format", "spmf", "--min-count", "2", "--min-length", "3"]
    assert (
        seqmine("patterns", "--input", tmp_path / "log.txt", "--output", tmp_path / "out", *flags).code == 0
    )
    assert "".join(part.read_text() for part in (tmp_path / "out").glob("part-*")) == "2 10 -1 3 -1 #SUP: 2\n"


@pytest.mark.classic
def test_numeric_series(seqmine, tmp_path):
    (tmp_path / "series.csv").write_text("sequence_id,time,kW\ns,01/02/2025,1\ns,02/02/2025,9\n")
    places = ["--input", tmp_path / "series.csv", "--output", tmp_path / "out", "--time-format", "dd/MM/yyyy"]
    flags = ["--value-col", "kW", "--sax-alphabet", "2", "--min-count", "1", "--max-gap", "1d"]
    assert seqmine("patterns", *places, *flags).code == 0
    assert written(tmp_path / "out") == {"a": 1, "b": 1, "ab": 1}


@pytest.mark.classic
def test_profile(seqmine, events, tmp_path):
    outcome = seqmine("profile", "--input", events, "--output", tmp_path / "out")
    assert "Estimated number of patterns" in outcome.out
    assert pq.read_table(tmp_path / "out").column_names == ["min_support", "min_count", "patterns"]


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    runpy.run_path(str(ROOT / "scripts" / "make_examples.py"))["main"](folder)
    return folder


@pytest.mark.classic
@pytest.mark.parametrize(
    ("name", "story"),
    [
        ("clickstream", "enter_coupon -> coupon_error -> empty_cart"),
        ("baskets", "(paper, printer) -> ink"),
        ("alarms", "coolant low -> temperature high -> vibration -> shutdown"),
    ],
)
def test_the_example_configs_find_their_story(seqmine, examples, tmp_path, name, story):
    places = ["--input", next(examples.glob(f"{name}.*")), "--output", tmp_path]
    assert story in seqmine("patterns", "--config", ROOT / "conf" / f"{name}.toml", *places).out
