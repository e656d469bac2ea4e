"""Executors and workers that die, and jobs that are cancelled, on a cluster of the test's own."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.own_process


def test_lost_executors_and_workers_change_nothing_and_a_cancelled_job_stops(tmp_path):
    done = subprocess.run(
        [sys.executable, "-m", "tests.engine.faults"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.stdout.splitlines()[-3:] == ["worker: same", "executor: same", "cancelled: idle"], done.stderr
