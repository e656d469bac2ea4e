"""`auto` against each named algorithm."""

import pyarrow.compute as pc

from benchmarks.bench import row, table, target
from benchmarks.local import mine
from seqmine_spark.options.query import ALGORITHMS


def compare(bench, name, sequences, query, algorithms=ALGORITHMS):
    """The seconds of each algorithm. Only those that come close to the first are run again."""
    seconds, answer = {}, None
    for algorithm in algorithms:
        seconds[algorithm], result = mine(sequences, query, runs=1, algorithm=algorithm)
        found = len(result), pc.sum(result["support"]).as_py(), pc.sum(result["length"]).as_py()
        answer = answer or found
        bench.expect(f"{name} with {algorithm}", found, answer)
        if seconds[algorithm] < 2 * min(seconds.values()):
            seconds[algorithm] = mine(sequences, query, algorithm=algorithm)[0]
    return seconds


def lead(seconds):
    """`auto` over the best named algorithm."""
    return seconds["auto"] / min(value for name, value in seconds.items() if name != "auto")


def warm_up():
    for algorithm in ALGORITHMS:
        mine([[[1, 2], [1]]], {"min_count": 1}, runs=1, algorithm=algorithm)


def run(bench):
    warm_up()
    table("Algorithms, seconds on one thread", "workload", *ALGORITHMS, "auto / best named")
    ratios = []
    for workload in bench.workloads("core"):
        seconds = compare(bench, workload["name"], bench.sequences(workload), workload["query"])
        ratios.append(lead(seconds))
        row(workload["name"], *seconds.values(), ratios[-1])
    target("auto against the best named algorithm", ratios, at_most=1.25)
