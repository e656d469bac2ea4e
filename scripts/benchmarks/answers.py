"""The digest of every workload, through the command on both engines."""

import contextlib
import io
import shutil

from benchmarks.bench import row, table, timed
from benchmarks.sessions import flags, session
from seqmine_spark.cli import main


def command(name, **options):
    """Run a command in this process."""
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        main([name, *flags(options)])


def run(bench):
    table("Answers, through the command", "workload", "patterns", "local", "seconds", "spark", "seconds")
    with session():
        for workload in bench.workloads("core", "limits", "concise", "raw", "scale"):
            source = bench.path(workload) if "data" in workload else bench.clicks(10_000_000)
            options = {
                "input": source,
                "output": bench.output,
                **workload.get("events", {}),
                **workload["query"],
            }
            cells = []
            for engine in ("local", "spark"):
                shutil.rmtree(bench.output, ignore_errors=True)
                seconds, _ = timed(lambda asked=options | {"engine": engine}: command("patterns", **asked))
                cells += [bench.digest_matches(workload), seconds]
            row(workload["name"], workload["patterns"], *cells)
