"""Whatever the shape of the log, a task's memory stays within task_memory and its fixed start."""

import ctypes
import re
import sys
import threading
from pathlib import Path

import pyarrow as pa
import pytest

import seqmine_spark as sm
from seqmine_spark import stages
from seqmine_spark.executors.in_process import LocalExecutor
from seqmine_spark.executors.source import TableSource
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


def ask(db, question, shape):
    """Counts the rows of the answer as they come."""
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
        rules = [
            {"antecedent": pattern, "consequent": pattern[0], "confidence": 1 / (1 + place), "support": 1}
            for place, pattern in enumerate(shape.given)
        ]
        answer = db.predict(pa.Table.from_pylist(rules), **limits)
    else:
        answer = getattr(db, question)(shape.given, **limits)
    return sum(answer.batches.map(len).collect())


def peak():
    return int(re.search(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())[1]) << 10


def growth(work):
    """How far the work lifts this process's memory."""
    pa.default_memory_pool().release_unused()
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # the peak starts again from here
    start, compiled = peak(), set(cache._folder().iterdir())
    work()
    # Compiling a kernel belongs to the fixed start.
    return peak() - start if compiled == set(cache._folder().iterdir()) else growth(work)


@pytest.fixture(scope="module", params=SHAPES)
def case(request):
    shape = SHAPES[request.param]()
    source = TableSource(shape.events)
    source.executor = LocalExecutor(threads=1)  # one task at a time, as in a worker of Spark's
    with sm.from_events(source, **{f"{name}_col": name for name in shape.events.column_names}) as db:
        assert db.summary.sequences
        yield db, shape


@pytest.mark.parametrize("question", QUESTIONS)
def test_a_task_stays_within_task_memory(case, question):
    db, shape = case
    with stages.task(threading.Event()):  # on this thread, as a worker has only one heap
        assert growth(lambda: ask(db, question, shape)) < TASK_MEMORY + BUFFERS
