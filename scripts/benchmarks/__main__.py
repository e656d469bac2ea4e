import importlib
import random
import tempfile
import warnings
from pathlib import Path

import click

from benchmarks.bench import Bench
from benchmarks.rivals import Rivals
from seqmine_spark import SeqmineWarning

SUITES = (
    "local",
    "algorithms",
    "spark",
    "command",
    "cold",
    "untuned",
    "answers",
    "queries",
    "clicks",
    "memory",
    "questions",
    "wide",
    "scale",
    "stream",
    "platforms",
    "extremes",
    "planning",
    "analysis",
    "interfaces",
    "findings",
    "recurring",
    "journeys",
    "pages",
    "verify",
    "faults",
    "shapes",
)
PROGRAM = click.Path(exists=True, dir_okay=False, resolve_path=True)


@click.command(epilog=f"The suites: {', '.join(SUITES)}.")
@click.argument("folder", type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path))
@click.argument("suites", nargs=-1, type=click.Choice(SUITES), metavar="[SUITE]...")
@click.option("--lcm-seq", type=PROGRAM, help="An LCM-seq binary.")
@click.option("--htminer", type=PROGRAM, help="An HTMiner binary.")
@click.option("--spmf", type=PROGRAM, help="The SPMF jar.")
@click.option("--only", multiple=True, help="Only the workloads of this name.")
@click.option("--scratch", type=click.Path(path_type=Path), help="Keep generated data here between runs.")
@click.option("--seed", type=click.IntRange(0), help="Draw the untuned inputs of an earlier run again.")
def main(folder, suites, lcm_seq, htminer, spmf, only, scratch, seed):
    """Run each SUITE, or all, on FOLDER, which holds workloads.json, digest.py, make_clicks.py and data/.

    Exits with 1 if an answer is wrong. A missed target is marked in the output.
    """
    warnings.simplefilter("ignore", SeqmineWarning)
    seed = random.randrange(1_000_000) if seed is None else seed
    print(f"Seed: {seed}", flush=True)
    with tempfile.TemporaryDirectory() as temporary:
        scratch = (scratch or Path(temporary)).resolve()
        scratch.mkdir(exist_ok=True)
        bench = Bench(folder, scratch, only, Rivals(scratch, lcm_seq, htminer, spmf), seed)
        for suite in suites or SUITES:
            importlib.import_module(f"benchmarks.{suite}").run(bench)
    raise SystemExit(1 if bench.wrong else 0)


main()
