"""Executors and workers that die, and jobs that are cancelled, on a cluster of the test's own."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.own_process


def assert_prints(program, folder, lines):
    done = subprocess.run(
        [sys.executable, "-m", "tests.executors.faults", program],
        cwd=folder,
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.stdout.splitlines()[-len(lines) :] == lines, done.stderr


def test_lost_executors_and_workers_change_nothing_and_a_cancelled_job_stops(tmp_path):
    assert_prints("write", tmp_path, ["worker: same", "executor: same", "cancelled: idle"])


def test_lost_executors_change_no_kind_no_rule_and_no_split_search(tmp_path):
    assert_prints("questions", tmp_path, ["closed: same", "rules: same", "splitting: same"])
