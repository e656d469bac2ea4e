"""The command as a process of its own."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pyarrow.parquet as pq
import pyspark
import pytest

pytestmark = pytest.mark.own_process

ROOT = Path(__file__).parents[2]
COMMAND = [sys.executable, "-m", "seqmine_spark", "patterns"]
SUBMIT = [
    Path(pyspark.__file__).parent / "bin" / "spark-submit",
    "--master",
    "local[2]",
    ROOT / "jobs" / "mine_patterns.py",
]
SUBMIT_ENVIRONMENT = {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"}
# The job, stopped dead after it has moved the earlier result aside.
KILLED_MID_SWAP = """
import os, runpy, signal
from seqmine_spark.io.folder import Folder

move = Folder.move
Folder.move = lambda *arguments: move(*arguments) and os.kill(os.getpid(), signal.SIGKILL)
runpy.run_module("seqmine_spark")
"""
WITHOUT_PYSPARK = """
import runpy, sys
sys.modules["pyspark"] = None
runpy.run_module("seqmine_spark")
"""
# The command, interrupted while it waits for a Spark job that would take an hour.
INTERRUPTED_IN_A_JOB = """
import os, runpy, signal, threading
from seqmine_spark.cli import run

def wait(self, *_):
    endless = self.spark.sql("SELECT java_method('java.lang.Thread', 'sleep', 3600000L)")
    threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
    endless.collect()

run.Job._opened = wait
runpy.run_module("seqmine_spark")
"""


@pytest.fixture
def run(events, tmp_path):
    # Without the variables that the shared session leaves in this process.
    clean = {name: value for name, value in os.environ.items() if not name.startswith(("SPARK_", "PYSPARK_"))}

    def run(command, *flags, output="--output=out", **environment):
        arguments = [*command, "--input", events, output, *flags]
        return subprocess.run(
            arguments, cwd=tmp_path, env=clean | environment, capture_output=True, text=True
        )

    return run


def test_ctrl_c_ends_the_run_quietly(run, tmp_path):
    outcome = run(
        [sys.executable, "-c", INTERRUPTED_IN_A_JOB, "patterns"], "--min-count", "1", "--engine=spark"
    )
    assert (outcome.returncode, outcome.stderr.splitlines()[-1]) == (130, "Interrupted.")
    assert "Traceback" not in outcome.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["events.parquet"]


def test_no_java(run):
    assert run(COMMAND, "--min-count", "1", PATH="", JAVA_HOME="").returncode == 0
    outcome = run(COMMAND, "--min-count", "1", "--engine=spark", PATH="", JAVA_HOME="")
    assert outcome.returncode == 2
    assert "Install Java" in outcome.stderr
    assert "Traceback" not in outcome.stderr


def test_a_submitted_table_that_would_not_last_is_refused(run):
    outcome = run(SUBMIT, "--min-count", "3", output="--output-table=paths", **SUBMIT_ENVIRONMENT)
    assert outcome.returncode == 2
    assert "catalog is in memory" in outcome.stdout + outcome.stderr


def test_a_submitted_result_survives_a_kill(run, tmp_path):
    assert run(SUBMIT, "--min-count", "3", **SUBMIT_ENVIRONMENT).returncode == 0

    killed = run([sys.executable, "-c", KILLED_MID_SWAP, "patterns"], "--min-count", "1", "--overwrite")
    assert killed.returncode == -signal.SIGKILL
    assert not (tmp_path / "out").exists()
    assert "WARN" not in killed.stderr

    refused = run(COMMAND, "--min-count", "1")
    assert refused.returncode == 2
    assert "already exists" in refused.stderr
    assert pq.read_table(tmp_path / "out")["pattern"].to_pylist() == [[["a"]]]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["events.parquet", "out"]


def test_without_pyspark_only_spark_is_refused(run):
    program = [sys.executable, "-c", WITHOUT_PYSPARK, "patterns"]
    assert run(program, "--min-count", "1", "--verify").returncode == 0
    outcome = run(program, "--min-count", "1", "--where", "1 = 1")
    assert outcome.returncode == 2
    assert outcome.stderr.strip().startswith("Error: where needs PySpark: install")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_search_in_process_stops_at_a_signal_and_leaves_nothing(tmp_path, stop):
    (tmp_path / "log.txt").write_text(" -1 ".join(map(str, range(60))) + " -2")
    flags = [
        "--input=log.txt",
        "--output=out",
        "--min-count=1",
        "--min-length=60",
        f"--max-patterns={10**19}",
    ]
    with subprocess.Popen(
        [*COMMAND, *flags, "--engine=local"], cwd=tmp_path, stderr=subprocess.PIPE, text=True
    ) as child:
        assert any("write result: started" in line for line in child.stderr)
        child.send_signal(stop)
        assert child.wait(60) == 130
    assert [path.name for path in tmp_path.iterdir()] == ["log.txt"]


def test_help_loads_neither_numba_nor_arrow():
    program = "import sys, seqmine_spark.cli as cli; cli.main(['patterns', '-h']); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "--min-support" in modules and not {"numba", "pyarrow", "pyspark"} & {*modules}
