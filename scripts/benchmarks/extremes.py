"""Very large results, and one very long sequence."""

from pyspark.sql import functions as F

import seqmine_spark as sm
from benchmarks.bench import row, table, target, timed
from benchmarks.scale import worker_memory
from benchmarks.sessions import seqmine_job, session, write

# Thresholds at which sign has about 2 and 20 million patterns.
RESULT_SIZES = (29, 13)


def run(bench):
    robot(bench)
    results(bench)


def robot(bench):
    table(
        "A million events, and one visitor with a million more, seconds",
        "query",
        "without the robot",
        "with it",
    )
    columns, path = bench.by_name["clicks-10m"]["events"], str(bench.scratch / "robot")
    with session(heap="2g") as spark:
        clicks = spark.read.parquet(bench.clicks(1_000_000))
        # The same pages, one a second.
        every_second = F.timestamp_seconds(F.monotonically_increasing_id())
        write(
            clicks.coalesce(1).select(F.lit("robot").alias("user_id"), every_second.alias("ts"), "page"), path
        )
        both = clicks.unionByName(spark.read.parquet(path))
        for query in ({}, {"kind": "closed"}, {"max_step": 2}, {"max_gap": "5m"}):

            def job(events, query=query):
                write(sm.from_events(events, **columns).patterns(min_support=0.005, **query), bench.output)

            without = timed(lambda: job(clicks.where("page IS NOT NULL")), runs=2)[0]
            row(query or "plain", without, timed(lambda: job(both))[0])


def results(bench):
    table("Large results, on sign", "min_count", "patterns", "seconds", "largest worker, MB")
    peaks = []
    for count in RESULT_SIZES:
        with session(heap="2g") as spark, worker_memory() as peak:
            source = bench.path(bench.by_name["sign"])
            seconds, _ = timed(
                lambda source=source, count=count: seqmine_job(
                    spark, source, bench.output, {"min_count": count}
                )
            )
            row(count, spark.read.parquet(bench.output).count(), seconds, peak[0])
        peaks += peak
    target("Memory for the larger result over the smaller", [peaks[1] / peaks[0]], at_most=1.2)
