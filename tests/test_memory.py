"""Whatever the shape of the log, a worker's memory stays within task_memory and its fixed start."""

import contextlib
import re
import sys
from pathlib import Path

import psutil
import pyarrow.parquet as pq
import pytest
from pyspark.sql import functions as F

import seqmine_spark as sm
from seqmine_spark.kernels.runtime import cache
from tests.awkward import SHAPES

pytestmark = [
    pytest.mark.own_process,
    pytest.mark.skipif(sys.platform != "linux", reason="reads the peak of memory from /proc"),
    pytest.mark.filterwarnings("ignore::seqmine_spark.errors.SeqmineWarning"),
]

TASK_MEMORY = 64 << 20
# A few batches of results on their way out, and freed pages that the allocators hold on to.
BUFFERS = 96 << 20
QUESTIONS = [
    "patterns",
    "rules",
    "contrast",
    "high_utility",
    "profile",
    "support",
    "match",
    "features",
    "predict",
]


def ask(db, question, shape, spark):
    """Ask through the public API, and count the rows of the answer."""
    query = shape.query | {"task_memory": TASK_MEMORY}
    limits = {name: query[name] for name in ("max_step", "task_memory") if name in query}
    # Without a kind, only a limit keeps a shared run's patterns few.
    plain = {"min_count": query["min_count"], "max_step": 1, **limits} if "kind" in query else query
    if question == "profile":
        return len(db.profile(**limits).ladder)
    if question == "patterns":
        answer = db.patterns(**query)
    elif question == "rules":
        answer = db.rules(**plain, min_confidence=0)
    elif question == "contrast":
        answer = db.contrast(**query, target=1)
    elif question == "high_utility":
        answer = db.high_utility(top_k=5, max_length=2, **limits)
    elif question == "predict":
        rules = [(pattern, pattern[0], 1 / (1 + place), 1) for place, pattern in enumerate(shape.given)]
        schema = "antecedent array<array<string>>, consequent array<string>, confidence double, support long"
        answer = db.predict(spark.createDataFrame(rules, schema), **limits)
    else:
        answer = getattr(db, question)(shape.given, **limits)
    return answer.select(F.count("*")).first()[0]


def workers():
    found = []
    for child in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            if "pyspark.daemon" in child.cmdline():
                found.append(Path(f"/proc/{child.pid}"))
    return found


def highest_peak():
    peaks = []
    for worker in workers():
        with contextlib.suppress(OSError, TypeError):  # it has just ended
            peaks.append(int(re.search(r"VmHWM:\s+(\d+)", (worker / "status").read_text())[1]) << 10)
    return max(peaks)


def growth(work):
    """How far the work lifts a worker's memory above where the largest of them starts."""
    for worker in workers():
        with contextlib.suppress(OSError):
            (worker / "clear_refs").write_text("5")  # the peak starts again from here
    start, compiled = highest_peak(), set(cache._folder().iterdir())
    work()
    # Compiling a kernel belongs to the fixed start.
    return highest_peak() - start if compiled == set(cache._folder().iterdir()) else growth(work)


@pytest.fixture(scope="module", params=SHAPES)
def case(request, spark, tmp_path_factory):
    shape, path = SHAPES[request.param](), tmp_path_factory.mktemp("awkward") / "events.parquet"
    pq.write_table(shape.events, path)
    columns = {f"{name}_col": name for name in shape.events.column_names}
    db = sm.from_events(spark.read.parquet(str(path)), **columns)
    db.patterns(min_count=1, max_length=1).count()  # reads the log, and starts the workers
    return db, shape


@pytest.mark.parametrize("question", QUESTIONS)
def test_a_worker_stays_within_task_memory(case, question, spark):
    db, shape = case
    assert growth(lambda: ask(db, question, shape, spark)) < TASK_MEMORY + BUFFERS
