"""The Spark job against MLlib's PrefixSpan, from Parquet to Parquet in one warm session."""

from benchmarks.bench import row, table, target, timed
from benchmarks.sessions import mllib_job, seqmine_job, session, with_patience

PATIENCE = 75.0


def warm_up(bench, spark, jobs=(seqmine_job, mllib_job)):
    for name in ("quest", "sign", "leviathan"):
        for job in jobs:
            job(
                spark,
                bench.path(bench.by_name[name]),
                bench.output,
                {"min_support": 0.1 + 0.2 * (name == "sign")},
            )


def run(bench):
    table("Spark, warm local[2]", "workload", "digest", "MLlib, s", "seqmine, s", "ratio")
    ratios, ours = [], {}
    with session() as spark:
        warm_up(bench, spark)
        jobs = {
            each["name"]: (spark, bench.path(each), bench.output, each["query"])
            for each in bench.workloads("core")
        }
        for name, job in jobs.items():
            ours[name] = (
                timed(lambda job=job: seqmine_job(*job), runs=2)[0],
                bench.digest_matches(bench.by_name[name]),
            )
        # Slowest last: a cancelled task of MLlib's runs on, and would slow whatever came after it.
        for name in sorted(jobs, key=lambda name: name == "retail"):
            mllib = with_patience(spark, lambda name=name: mllib_job(*jobs[name]), "MLlib", PATIENCE)
            bench.mllib[name] = mllib
            ratios.append(mllib.seconds / ours[name][0])
            row(name, ours[name][1], mllib, ours[name][0], ratios[-1])
    target("Against MLlib", ratios, at_least=6)
    target("Against MLlib", ratios, at_least=20, mean=True)
