"""The digests of the workloads with limits, kinds and raw files, through the command."""

import contextlib
import io
import shutil

from benchmarks.bench import row, table, timed
from benchmarks.sessions import flags, session
from seqmine_spark.cli import main


def command(name, **options):
    """Run a command in this process, on the session that is there."""
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        main([name, *flags(options)])


def run(bench):
    table("Answers, through the command in a running session", "workload", "patterns", "digest", "seconds")
    with session():
        for workload in bench.workloads("limits", "concise", "raw"):
            shutil.rmtree(bench.output, ignore_errors=True)
            options = {
                "input": bench.path(workload),
                "output": bench.output,
                **workload.get("events", {}),
                **workload["query"],
            }
            seconds, _ = timed(lambda options=options: command("patterns", **options))
            row(workload["name"], workload["patterns"], bench.digest_matches(workload), seconds)
