"""The default command as a whole process, against MLlib as a whole process and as a warm job."""

import contextlib
import functools
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import threading

import psutil
import pyarrow.compute as pc
import pyarrow.parquet as pq

from benchmarks.bench import row, table, target, timed
from benchmarks.rivals import Timing
from benchmarks.sessions import flags, mllib_job, session, with_patience
from benchmarks.spark import warm_up

MLLIB = """
import json, sys
from benchmarks.sessions import mllib_job, session
with session() as spark:
    mllib_job(spark, *json.loads(sys.argv[1]))
"""
# MLlib is stopped a little beyond the higher target, so the ratios are lower bounds.
WHOLE_PROCESS, WARM_JOB = 25, 15
PATIENCE_FACTOR = 1.2


def process(arguments, patience=300.0, **environment):
    quiet = subprocess.DEVNULL
    with subprocess.Popen(
        [sys.executable, *arguments],
        env=os.environ | environment,
        stdout=quiet,
        stderr=quiet,
        start_new_session=True,
    ) as child:
        # Waiting with a timeout would poll, which rounds the time up.
        timer = threading.Timer(patience, os.killpg, [child.pid, signal.SIGKILL])
        timer.start()
        seconds, code = timed(child.wait)
        timer.cancel()
        with contextlib.suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL)
    if code not in (0, -signal.SIGKILL):
        raise RuntimeError(f"{arguments} failed")
    return Timing(seconds, "MLlib", finished=not code)


def command(bench, source, query, runs=3, **environment):
    arguments = [
        "-m",
        "seqmine_spark",
        "patterns",
        "--overwrite",
        *flags({"input": source, "output": bench.output, **query}),
    ]
    shutil.rmtree(bench.output, ignore_errors=True)
    return min(process(arguments, **environment).seconds for _ in range(runs))


def inputs(bench, seed):
    """The listed workloads and, with a seed, the same with time reversed and the threshold moved."""
    rng = random.Random(seed)
    for workload in bench.workloads("core"):
        source, count = bench.path(workload), workload["query"]["min_count"]
        if seed is not None:
            log, source = pq.read_table(source), str(bench.scratch / f"{workload['name']}-reversed.parquet")
            pq.write_table(
                log.set_column(log.column_names.index("time"), "time", pc.negate(log["time"])), source
            )
            count = round(count * rng.uniform(1.05, 1.3))
        yield workload["name"], source, {"min_count": count}


def run(bench):
    start(bench)
    for seed in (None, random.randrange(10**6)):
        against_mllib(
            bench, list(inputs(bench, seed)), "Listed" if seed is None else f"Reversed, seed {seed}"
        )


def start(bench):
    small = bench.scratch / "small.csv"
    small.write_text(
        "sequence_id,time,item\n"
        + "".join(f"u{n // 5},2025-03-01 12:0{n % 5},p{n % 7}\n" for n in range(500))
    )
    with tempfile.TemporaryDirectory() as cache:
        first = command(bench, small, {"min_count": 5}, runs=1, NUMBA_CACHE_DIR=cache)
        later = command(bench, small, {"min_count": 5}, runs=7, NUMBA_CACHE_DIR=cache)
    imports = min(process(["-c", "import numba, pyarrow"]).seconds for _ in range(7))
    table(
        "A small CSV file, seconds",
        "the first run ever",
        "later runs",
        "importing Numba and pyarrow",
        "ratio",
    )
    row(first, later, imports, later / imports)
    target("Over the imports", [later / imports], at_most=3)


def warm_jobs(bench, jobs):
    """A cancelled task of MLlib's may run on and slow the next job, and then that gets a new session."""
    waiting = list(jobs)
    while waiting:
        with session() as spark:
            warm_up(bench, spark, [mllib_job])
            while waiting and is_idle():
                source, query, patience = waiting.pop(0)
                job = functools.partial(mllib_job, spark, source, bench.output, query)
                yield with_patience(spark, job, "MLlib", patience)


def is_idle():
    return any(psutil.cpu_percent(0.5) < 20 for _ in range(12))


def against_mllib(bench, jobs, title):
    ours = [command(bench, source, query) for _, source, query in jobs]
    theirs = [
        (source, query, PATIENCE_FACTOR * WHOLE_PROCESS * seconds)
        for (_, source, query), seconds in zip(jobs, ours, strict=True)
    ]
    warm = list(warm_jobs(bench, theirs))
    # A process takes longer than its warm job, so it is not started where that was stopped.
    whole = [
        process(["-c", MLLIB, json.dumps([source, bench.output, query])], patience) if hot.finished else hot
        for (source, query, patience), hot in zip(theirs, warm, strict=True)
    ]
    table(
        f"{title}, seconds",
        "workload",
        "min_count",
        "command",
        "MLlib's process",
        "ratio",
        "its warm job",
        "ratio",
    )
    for (name, _, query), seconds, cold, hot in zip(jobs, ours, whole, warm, strict=True):
        row(name, query["min_count"], seconds, cold, cold.seconds / seconds, hot, hot.seconds / seconds)
    for what, theirs, goal in (("process", whole, WHOLE_PROCESS), ("warm job", warm, WARM_JOB)):
        ratios = [each.seconds / seconds for each, seconds in zip(theirs, ours, strict=True)]
        target(f"Against MLlib's {what}", ratios, at_least=goal, mean=True)
