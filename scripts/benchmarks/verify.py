"""What `verify` costs beside the job that it checks."""

import seqmine_spark as sm
from benchmarks.bench import row, table, target, timed
from benchmarks.sessions import session, write


def run(bench):
    table(
        "Verify, warm local[2]",
        "workload",
        "rows",
        "recounted",
        "found again",
        "job, s",
        "verify, s",
        "ratio",
    )
    ratios = []
    with session() as spark:

        def job(source, workload):
            db = sm.from_events(spark.read.parquet(source), **workload.get("events", {}))
            write(db.patterns(**workload["query"]), bench.output)
            return db

        def verify(db):
            return db.verify(spark.read.parquet(bench.output))

        verify(job(bench.path(bench.by_name["quest"]), bench.by_name["quest"]))
        for workload in bench.workloads("core", "scale"):
            source = bench.path(workload) if "data" in workload else bench.clicks(10_000_000)
            mining, db = timed(lambda asked=(source, workload): job(*asked), runs=2)
            checking, verdict = timed(lambda db=db: verify(db), runs=2)
            ratios.append(checking / mining)
            row(
                workload["name"],
                verdict.rows,
                verdict.patterns,
                verdict.rediscovered,
                mining,
                checking,
                ratios[-1],
            )
    target("Verify over the job", ratios, at_most=3)
