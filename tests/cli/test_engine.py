"""Which engine a command runs on, and that it makes no difference."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from seqmine_spark.io.spark.session_settings import READER_SETTINGS
from tests.cli.test_patterns import supports


def record(folder):
    return json.loads((folder / "_run.json").read_text())


@pytest.mark.parametrize(
    ("flags", "need"),
    [
        (["--where", "1 = 1"], "where"),
        (["--master", "local[1]"], "master"),
        (["--spark-conf", "a=b"], "spark_conf"),
        (["--read-option", "mergeSchema=true"], "read_option mergeschema"),
        (["--input-format", "delta"], "input_format delta"),
    ],
)
def test_local_names_what_needs_spark(seqmine, events, tmp_path, flags, need):
    outcome = seqmine(
        "patterns", "--input", events, "--output", tmp_path / "out", "--top-k", 1, "--engine", "local", *flags
    )
    assert outcome.code == 2
    assert f"{need} needs Spark" in outcome.err


def test_an_input_too_large_for_memory_is_refused_early_under_local(seqmine, events, tmp_path, monkeypatch):
    monkeypatch.setattr("seqmine_spark.io.arrow.memory._usable_memory", lambda: 100)
    outcome = seqmine(
        "patterns", "--input", events, "--output", tmp_path / "out", "--top-k", 1, "--engine", "local"
    )
    assert outcome.code == 2
    assert "too large for memory" in outcome.err and "read" not in outcome.err.replace(str(tmp_path), "")


@pytest.mark.classic
@pytest.mark.parametrize("command", ["patterns", "match", "features"])
def test_each_engine_replaces_the_others_result_with_the_same(spark, seqmine, events, tmp_path, command):
    (tmp_path / "typed.jsonl").write_text('{"pattern": [["a"], ["b"]]}')
    flags = ["--min-count", "1"] if command == "patterns" else ["--patterns", tmp_path / "typed.jsonl"]
    flags += ["--input", events, "--output", tmp_path / "out", "--overwrite", "--max-gap", "1m"]
    seen = []
    for asked, used in [("local", "local"), ("auto", "spark"), ("local", "local")]:
        outcome = seqmine(command, *flags, "--engine", asked)
        assert f"Engine: {used}" in outcome.err and record(tmp_path / "out")["engine"] == used
        result = spark.read.parquet(str(tmp_path / "out"))
        seen.append((result.schema, sorted(map(str, result.collect())), outcome.out))
    assert seen[0] == seen[1] == seen[2]


@pytest.mark.classic
def test_a_filter_that_keeps_nothing_is_a_mistake(spark, seqmine, events, tmp_path):
    outcome = seqmine(
        "patterns", "--input", events, "--output", tmp_path / "out", "--top-k", 1, "--where", "item = 'z'"
    )
    assert (outcome.code, "No sequence is left" in outcome.err) == (2, True)


def test_from_a_table_to_a_table(spark, seqmine):
    spark.createDataFrame([(["a", "b"],), (["a"],)], "steps array<string>").createOrReplaceTempView("visits")
    flags = ["--sequence-col", "steps", "--min-count", "1"]
    assert seqmine("patterns", "--input-table", "visits", "--output-table", "paths", *flags).code == 0
    assert supports(spark.table("paths").collect()) == {"a": 2, "b": 1, "ab": 1}
    spark.sql("DROP TABLE paths")


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_the_callers_session_is_left_as_it_was_even_from_a_thread(spark, seqmine, events, ending):
    def settings():
        return {row.key: row.value for row in spark.sql("SET").collect()}

    events.with_suffix(".csv").write_text("sequence_id,time,item\nu,1,a\n")
    for key in READER_SETTINGS:  # other tests call the readers directly
        spark.conf.unset(key)
    before = settings()
    flags = ["--input", events.with_suffix(f".{ending}"), "--output-table", "never", "--min-count", "1"]
    flags += ["--where", "nope", "--spark-conf", "spark.sql.shuffle.partitions=3"]
    with ThreadPoolExecutor() as threads:
        assert "where is not a SQL filter" in threads.submit(seqmine, "patterns", *flags).result().err
    assert settings() == before
