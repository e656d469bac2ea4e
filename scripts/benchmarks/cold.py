"""Whole processes: the command with nothing compiled yet, against a script that runs MLlib."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time

from benchmarks.bench import row, table, target
from benchmarks.rivals import Timing
from benchmarks.sessions import flags

MLLIB = """
import sys
from benchmarks.sessions import mllib_job, session
with session() as spark:
    mllib_job(spark, sys.argv[1], sys.argv[2], {"min_count": int(sys.argv[3])})
"""
FIRST_CALL = """
import time
import seqmine_spark.local
started = time.perf_counter()
seqmine_spark.local.patterns({}, min_count=1)
print(time.perf_counter() - started)
"""


def process(name, arguments, cache, patience=300.0):
    environment, quiet = os.environ | {"NUMBA_CACHE_DIR": cache}, subprocess.DEVNULL
    started = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, *arguments], env=environment, stdout=quiet, stderr=quiet, start_new_session=True
    ) as child:
        try:
            if child.wait(patience):
                raise RuntimeError(f"{arguments} failed")
            return Timing(time.perf_counter() - started, name)
        except subprocess.TimeoutExpired:
            return Timing(patience, name, finished=False)
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)


def first_call(sequences, cache):
    environment = os.environ | {"NUMBA_CACHE_DIR": cache}
    return float(
        subprocess.check_output([sys.executable, "-c", FIRST_CALL.format(sequences)], env=environment)
    )


def run(bench):
    table("The first call in a process, seconds", "data", "compiling", "from the cache")
    compiling, loading = [], []
    for name, sequences in (("single items", [[1, 2]]), ("itemsets", [[[1, 2]]])):
        with tempfile.TemporaryDirectory() as cache:
            compiling.append(first_call(sequences, cache))
            loading.append(first_call(sequences, cache))
        row(name, compiling[-1], loading[-1])
    target("Seconds to compile", compiling, at_most=12)
    target("Seconds to load", loading, at_most=1)

    table("Whole processes, seconds", "workload", "seqmine, empty cache", "MLlib", "ratio, at least")
    ratios = []
    for workload in bench.workloads("core"):
        source, count = bench.path(workload), str(workload["query"]["min_count"])
        shutil.rmtree(bench.output, ignore_errors=True)
        with tempfile.TemporaryDirectory() as cache:
            options = flags(
                {"input": source, "output": bench.output, "min_count": count, "master": "local[2]"}
            )
            ours = process("seqmine", ["-m", "seqmine_spark", "patterns", *options], cache).seconds
            # MLlib is stopped once it has clearly lost, and not started if its warm job alone has.
            mllib = bench.mllib.get(workload["name"], Timing(0, ""))._replace(
                name="its warm job", finished=False
            )
            if mllib.seconds < 1.2 * ours:
                mllib = process(
                    "MLlib", ["-c", MLLIB, source, bench.output, count], cache, patience=1.2 * ours
                )
        ratios.append(mllib.seconds / ours)
        row(workload["name"], ours, mllib, ratios[-1])
    target("Against a whole MLlib process", ratios, at_least=1)
