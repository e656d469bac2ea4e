"""The program of test_faults.py. It kills only processes of the cluster that it starts."""

import contextlib
import os
import random
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import psutil
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyspark.sql import SparkSession

import seqmine_spark as sm
from seqmine_spark.plan import large


def workers():
    """The Python workers: forks of each executor's Python daemon."""
    found = []
    for child in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            if all("pyspark.daemon" in each.cmdline() for each in (child, child.parent())):
                found.append(child)
    return found


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def writing_worker(folder):
    """Wait until a task has written part of its file, and return its worker."""

    def holds_a_file(worker):
        with contextlib.suppress(psutil.Error):
            return any(f"/{folder}/" in file.path for file in worker.parent().parent().open_files())

    wait_until(lambda: any(map(holds_a_file, workers())))
    return next(filter(holds_a_file, workers()))


def fingerprint(table):
    return (
        table.num_rows,
        pc.sum(table["support"]),
        pc.sum(pc.list_flatten(pc.list_flatten(table["pattern"]))),
    )


def is_idle():
    def spent():
        return sum(worker.cpu_times().user for worker in workers())

    with contextlib.suppress(psutil.Error):
        before = spent()
        time.sleep(0.5)
        return abs(spent() - before) < 0.05


def kill_executors():
    """All of them, so that whatever was kept or shuffled is surely lost."""

    def executors():
        found = []
        for child in psutil.Process().children(recursive=True):
            with contextlib.suppress(psutil.Error):
                if any(word.endswith("ExecutorBackend") for word in child.cmdline()):
                    found.append(child)
        return found

    wait_until(executors)
    for executor in executors():
        with contextlib.suppress(psutil.NoSuchProcess):
            executor.kill()


def cluster():
    os.environ["SPARK_WORKER_DIR"] = str(Path.cwd() / "work")
    settings = {"spark.ui.enabled": "false", "spark.executorEnv.PYTHONPATH": os.environ["PYTHONPATH"]}
    settings["spark.executor.extraJavaOptions"] = "-XX:TieredStopAtLevel=1"
    settings["spark.deploy.maxExecutorRetries"] = "-1"
    return SparkSession.builder.master("local-cluster[2,1,1024]").config(map=settings).getOrCreate()


def lose_executors_under_questions(spark):
    rng = random.Random(0)
    sequences = [(rng.choices(range(12), k=8),) for _ in range(300)]
    db = sm.from_sequences(spark.createDataFrame(sequences, "sequence array<long>"))
    questions = {
        # Under a limit, kinds are picked by random signatures, which a rebuilt task must draw alike.
        "closed": lambda: db.patterns(min_count=3, max_step=3, kind="closed"),
        "rules": lambda: db.rules(min_count=5, min_confidence=0.1),
        "splitting": lambda: db.patterns(min_count=8, kind="maximal", task_memory="64k"),
    }
    tracker = spark.sparkContext.statusTracker()

    def has_a_running_task():
        stages = map(tracker.getStageInfo, tracker.getActiveStageIds())
        return any(stage and stage.numActiveTasks for stage in stages)

    with (
        ThreadPoolExecutor() as pool,
        mock.patch.object(large, "by_splitting", wraps=large.by_splitting) as split,
    ):
        for name, ask in questions.items():
            expected = sorted(ask().collect())
            assert len(expected) > 100 and split.called == (name == "splitting")
            asking = pool.submit(ask)
            wait_until(lambda asking=asking: has_a_running_task() or asking.done())
            kill_executors()
            found = asking.result()
            kill_executors()
            print(f"{name}:", "same" if sorted(found.collect()) == expected else "different")


def lose_a_write_and_cancel(spark):
    rng = random.Random(0)
    sequences = [rng.choices(range(6), k=40) for _ in range(200)]
    expected = fingerprint(sm.local.patterns(sequences, min_count=62))
    db = sm.from_sequences(spark.createDataFrame([(each,) for each in sequences], "sequence array<long>"))
    found = db.patterns(min_count=62)
    with ThreadPoolExecutor() as pool:
        for victim in ("worker", "executor"):
            job = pool.submit(found.write.parquet, victim)
            worker = writing_worker(victim)
            if victim == "worker":
                worker.kill()
            else:
                kill_executors()
            job.result()
            print(f"{victim}:", "same" if fingerprint(pq.read_table(victim)) == expected else "different")

        # Nothing is reported for hours, so the workers are in the kernel and not waiting to write.
        endless = db.patterns(min_count=1, min_length=40, max_patterns=10**18)
        job = pool.submit(endless.write.parquet, "endless")
        wait_until(lambda: not is_idle())
        spark.sparkContext.cancelAllJobs()
        wait_until(is_idle)
        print("cancelled:", "idle" if job.exception() else "finished")


if __name__ == "__main__":
    with cluster() as session:
        {"write": lose_a_write_and_cancel, "questions": lose_executors_under_questions}[sys.argv[1]](session)
