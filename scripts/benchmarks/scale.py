"""Time, memory and shuffled bytes on 10 and 100 million events."""

import contextlib
import threading

import psutil

import seqmine_spark as sm
from benchmarks.bench import row, table, target, timed
from benchmarks.sessions import mllib_job, seqmine_job, session, write

MEGABYTE = 2**20
SESSIONS = {"session_gap": "90s"}, {"min_support": 0.001, "max_gap": "5m", "kind": "closed"}


@contextlib.contextmanager
def worker_memory():
    """Yields a list that ends with the most megabytes that any Python worker held."""
    peak, done = [0.0], threading.Event()

    def watch():
        while not done.wait(0.05):
            for child in psutil.Process().children(recursive=True):
                with contextlib.suppress(psutil.Error):
                    if "python" in child.name():
                        peak[0] = max(peak[0], child.memory_info().rss / MEGABYTE)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield peak
    finally:
        done.set()
        watcher.join()


def shuffled_and_cached(spark):
    executor = spark.sparkContext._jsc.sc().statusStore().executorList(True).head()
    return executor.totalShuffleWrite(), executor.diskUsed()


def run(bench):
    workload = bench.by_name["clicks-10m"]
    events, query = workload["events"], workload["query"]
    small, large = bench.clicks(10_000_000), bench.clicks(100_000_000)
    table("10 million events, warm local[2]", "digest", "seqmine, s", "MLlib, s", "ratio")
    with session() as spark:
        for job in (seqmine_job, mllib_job):
            job(spark, bench.clicks(1_000_000), bench.output, {"min_support": 0.02}, events)
        ours = timed(lambda: seqmine_job(spark, small, bench.output, query, events), runs=2)[0]
        check = bench.digest_matches(workload)
        mllib = timed(lambda: mllib_job(spark, small, bench.output, query, events))[0]
    row(check, ours, mllib, mllib / ours)
    target("Against MLlib", [mllib / ours], at_least=10)
    growth(bench, small, large, events, query)


def growth(bench, small, large, events, query):
    table(
        "A 2 GB heap",
        "job",
        "patterns",
        "seconds",
        "largest worker, MB",
        "shuffled, bytes an event",
        "cached, bytes an event",
    )
    seconds, peaks = [], []
    with session(heap="2g") as spark:
        seqmine_job(spark, small, bench.output, query, events)
        for name, source, (building, asked) in [
            ("10 million", small, ({}, query)),
            ("100 million, sessions, max_gap, closed", large, SESSIONS),
            ("100 million", large, ({}, query)),
        ]:
            before = shuffled_and_cached(spark)[0]

            def job(source=source, building=building, asked=asked):
                db = sm.from_events(spark.read.parquet(source), **events, **building)
                write(result := db.patterns(**asked), bench.output)
                return db, result

            db = held = None
            with worker_memory() as peak:
                taken, (db, held) = timed(job)
            shuffled, cached = shuffled_and_cached(spark)
            seconds.append(taken)
            peaks += peak
            size = db.summary.events
            row(
                name,
                spark.read.parquet(bench.output).count(),
                taken,
                peak[0],
                (shuffled - before) / size,
                cached / size,
            )
            del held
        with worker_memory() as peak:
            taken, verification = timed(lambda: db.verify(spark.read.parquet(bench.output)))
    print(f"\n{verification} It took {taken:.0f} s and {peak[0]:.0f} MB.")
    target("100 million events over 10 million", [seconds[2] / seconds[0]], at_most=12)
    target("Megabytes of a worker", peaks + peak, at_most=1000)
