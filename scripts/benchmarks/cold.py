"""What the first run on a machine spends on compiling, and every later one on loading."""

import os
import subprocess
import sys
import tempfile

from benchmarks.bench import row, table, target

FIRST_CALL = """
import time
import seqmine_spark.local
started = time.perf_counter()
seqmine_spark.local.patterns({}, min_count=1)
print(time.perf_counter() - started)
"""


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
