import subprocess
import sys

import pyarrow.parquet as pq
import pytest

from seqmine_spark.errors import OutputError
from seqmine_spark.io.folder import Folder
from seqmine_spark.io.hadoop import HadoopPath
from seqmine_spark.io.options import InputOptions
from seqmine_spark.io.publishing import NEW, OLD, Publication, publishing
from seqmine_spark.io.record import run_record
from seqmine_spark.io.results import read_result
from seqmine_spark.io.run_id import LONGEST_RUN, RunId
from seqmine_spark.io.table import Table

RECORD = run_record("patterns", {"where": "url != '${x}\\' AND token = 'Secret'"}, {})


@pytest.fixture(params=[pytest.param("folder", marks=pytest.mark.classic), "table"])
def target(request, spark, tmp_path):
    if request.param == "folder":
        yield Folder(spark, str(tmp_path / "out [1]"))
    else:
        yield Table(spark, "default.result")
        spark.sql("DROP TABLE IF EXISTS result")


def result(target, value):
    return target.spark.range(value, value + 1, numPartitions=1)


def publish(target, value, overwrite=False):
    with publishing(target, overwrite=overwrite) as publication:
        publication.write(result(target, value))
        publication.commit(RECORD)


def held(target):
    if isinstance(target, Folder):
        return pq.read_table(target.shown)["id"].to_pylist()
    return [row.id for row in target.spark.table(target.describe()).collect()]


def dead_run():
    process = subprocess.Popen([sys.executable, "-c", ""])
    process.wait()
    return RunId.new()._replace(process=process.pid)


def test_an_earlier_result_goes_only_for_a_whole_new_one(target):
    publish(target, 1)
    with pytest.raises(OutputError, match=r"already exists.*overwrite"):
        publish(target, 2)
    with pytest.raises(ZeroDivisionError), publishing(target, overwrite=True) as publication:
        publication.write(result(target, 2))
        raise ZeroDivisionError
    assert (held(target), target.drafts()) == ([1], [])
    publish(target, 3, overwrite=True)
    assert (held(target), target.drafts()) == ([3], [])


@pytest.mark.parametrize(("renames", "survivor"), [(0, 1), (1, 1), (2, 2)])
def test_the_next_run_settles_a_kill_at_any_step(target, renames, survivor):
    publish(target, 1)
    run = dead_run()
    Publication(target, True, run).write(result(target, 2))
    target.annotate(f"{run}{NEW}", RECORD)
    for source, destination in [(None, f"{run}{OLD}"), (f"{run}{NEW}", None)][:renames]:
        assert target.move(source, destination)
    with pytest.raises(OutputError, match="give overwrite"):
        publish(target, 3)
    assert (held(target), target.drafts()) == ([survivor], [])


def test_two_runs_at_once_do_not_mix(target):
    with publishing(target, overwrite=False) as slow:
        written = slow.write(result(target, 1))
        publish(target, 2)
        assert written.count() == 1
        with pytest.raises(OutputError, match="already exists"):
            slow.commit(RECORD)
    assert (held(target), target.drafts()) == ([2], [])


def test_a_run_elsewhere_is_over_only_when_old():
    elsewhere = dead_run()._replace(machine="00000000")
    assert not elsewhere.is_over()
    assert elsewhere._replace(started=elsewhere.started - LONGEST_RUN - 1).is_over()


@pytest.mark.classic
def test_a_target_that_appears_during_the_rename_is_left_alone(spark, tmp_path, monkeypatch):
    for name in ("mine", "theirs"):
        (tmp_path / name).mkdir()
        (tmp_path / name / f"{name}.txt").touch()
    exists = HadoopPath.exists
    monkeypatch.setattr(HadoopPath, "exists", lambda path: path.name != "theirs" and exists(path))
    assert not HadoopPath.of(spark, str(tmp_path / "mine")).move(
        HadoopPath.of(spark, str(tmp_path / "theirs"))
    )
    assert [path.name for path in (tmp_path / "theirs").iterdir()] == ["theirs.txt"]
    assert (tmp_path / "mine" / "mine.txt").exists()


@pytest.mark.classic
def test_overwrite_spares_what_is_not_a_result(spark, tmp_path):
    folder = Folder(spark, str(tmp_path))
    publish(folder, 1)  # an empty folder is free
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(OutputError, match=r"holds notes\.txt"):
        publish(folder, 2, overwrite=True)
    with pytest.raises(OutputError, match="is a file"):
        publish(Folder(spark, str(tmp_path / "notes.txt")), 2, overwrite=True)
    with pytest.raises(OutputError, match="Cannot write"):
        Folder(spark, str(tmp_path / "notes.txt" / "below"))
    assert (tmp_path / "notes.txt").read_text() == "mine"


@pytest.mark.classic
def test_the_output_may_not_hold_the_input(spark, tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "link").symlink_to(tmp_path / "data")
    with pytest.raises(OutputError, match="inside"):
        Folder(spark, str(tmp_path / "data"), inputs=[str(tmp_path / "link" / "*.csv")])


def test_a_table_keeps_its_record_and_spares_others(spark):
    publish(Table(spark, "recorded"), 1)
    assert read_result(spark, InputOptions(input_table="recorded"))[1] == RECORD
    spark.sql("ALTER TABLE recorded UNSET TBLPROPERTIES ('seqmine.run')")
    with pytest.raises(OutputError, match="another table"):
        publish(Table(spark, "recorded"), 2, overwrite=True)
    with pytest.raises(OutputError, match="both the input and the output"):
        Table(spark, "recorded", inputs=["default.Recorded"])
    spark.sql("DROP TABLE recorded")
