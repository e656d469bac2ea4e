"""`sm.local.patterns` against the fastest single-node rival."""

import seqmine_spark as sm
from benchmarks.bench import row, table, target, timed


def mine(sequences, query, runs=5, threads=1, **options):
    """The best of a few runs, from an Arrow array to an Arrow table, with the kernels loaded."""
    return timed(lambda: sm.local.patterns(sequences, threads=threads, **query, **options), runs)


def run(bench):
    table(
        "One machine",
        "workload",
        "patterns",
        "digest",
        "fastest rival, s",
        "1 thread, s",
        "ratio",
        "2 threads, s",
        "gain",
    )
    ratios, gains = [], []
    for workload in bench.workloads("core"):
        sequences, query = bench.sequences(workload), workload["query"]
        one, two = mine(sequences, query)[0], mine(sequences, query, threads=2)
        rival = bench.rivals.fastest(sequences, query["min_count"])
        ratios += [rival.seconds / one] if rival else []
        gains.append(one / two[0])
        check = bench.digest_matches(workload, two[1])
        row(
            workload["name"],
            len(two[1]),
            check,
            rival or "",
            one,
            ratios[-1] if rival else "",
            two[0],
            gains[-1],
        )
    target("Against the fastest rival", ratios, at_least=3)
    target("Against the fastest rival", ratios, at_least=12, mean=True)
    target("Two threads against one", gains, at_least=1.6)
    target("Two threads against one", gains, at_least=1.6, mean=True)
