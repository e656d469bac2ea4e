"""The manual's shell lines, as they are printed, in a copy of the checkout and a new environment.

Each test goes on where the one before it has stopped.
"""

import os
import re
import shutil
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pandas as pd
import pyarrow.parquet as pq
import pytest

from tests.test_docs import EXAMPLE, PAGES, ROOT

pytestmark = pytest.mark.installs
ALARMS = "seqmine patterns --config conf/alarms.toml"
UNINSTALL = "pip uninstall --yes seqmine-spark"


def block(page, having, language="sh"):
    blocks = re.findall(rf"^```{language}\n(.*?)^```", PAGES[page], re.MULTILINE | re.DOTALL)
    (found,) = (each for each in blocks if having in each)
    return found


INSTALL, INSTALL_SPARK, DEMO, *TEST_LINES = block("README.md", "pip install").splitlines()


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clone")
    for name in subprocess.check_output(["git", "ls-files"], cwd=ROOT, text=True).splitlines():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    subprocess.run([sys.executable, "-m", "venv", folder / ".venv"], check=True)
    subprocess.run([sys.executable, "scripts/make_examples.py", "build/examples"], cwd=folder, check=True)
    yield folder
    shutil.rmtree(folder)


@pytest.fixture
def shell(clone):
    """What some lines print, with the new environment activated."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "PYSPARK"))}
    path = os.pathsep.join([str(clone / ".venv/bin"), str(clone / "bin"), os.environ["PATH"]])

    def run(lines, **variables):
        variables = kept | {"PATH": path, "SPARK_LOCAL_IP": "127.0.0.1"} | variables
        ended = subprocess.run(["sh", "-ec", lines], cwd=clone, env=variables, capture_output=True, text=True)
        assert ended.returncode == 0, ended.stderr[-4000:]
        return ended.stdout

    return run


@pytest.mark.parametrize(
    "lines",
    [INSTALL, f"pip install git+{ROOT.as_uri()}", block("clusters.md", "pip wheel")],
    ids=["clone", "git", "wheel"],
)
def test_a_plain_install_mines_and_brings_no_pyspark(shell, lines):
    shell(f"{UNINSTALL}\n{lines}")
    assert "vibration -> shutdown" in shell(ALARMS)
    assert "pyspark" not in shell("pip list")


def test_the_extra_runs_the_readme_without_being_activated(shell, clone, tmp_path):
    shell(INSTALL_SPARK)
    (tmp_path / "readme.py").write_text("".join(code for code, _ in EXAMPLE.findall(PAGES["README.md"])))
    printed = shell(f"{clone}/.venv/bin/python {tmp_path}/readme.py", PATH=os.environ["PATH"])
    assert printed.count("[[search], [cart], [buy]]") == 2


def test_executors_that_have_only_python_get_the_archive(shell, clone, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    cluster = (
        "--master local-cluster[2,1,1024] --conf spark.executor.memory=1g --conf spark.executor.cores=1 "
        f"--conf spark.pyspark.driver.python={clone}/.venv/bin/python "
        f"--conf spark.pyspark.python={tmp_path}/bare/bin/python"
    )
    lines = block("clusters.md", "scripts/package").replace("spark-submit", f"spark-submit {cluster}")
    assert "coupon_error" in shell(lines, SPARK_WORKER_DIR=str(tmp_path / "workers"))


def test_the_daily_run_under_cron_reads_only_its_days(shell, clone):
    today = datetime.now(UTC).date()
    days = [str(today - timedelta(back)) for back in (30, 20, 2, -2)]
    pages = ["home", "cart", "purchase"]
    rows = [(day, f"{day} 10:0{at}", page, day) for day in days for at, page in enumerate(pages)]
    for folder in ("logs", "bin"):
        (clone / folder).mkdir()
    log = pd.DataFrame(rows, columns=["user_id", "ts", "page", "day"])
    log.to_parquet(clone / "logs/clicks", partition_cols=["day"])
    script = clone / "bin/daily-paths.sh"
    script.write_text(block("clusters.md", "# daily-paths.sh").replace("hdfs://", str(clone)))
    script.chmod(0o755)
    *_, command = block("clusters.md", "daily-paths.sh", "crontab").split(maxsplit=5)
    shell(command.replace(r"\%", "%"))
    (result,) = (clone / "results/paths").glob("day=????-??-??")
    assert pq.read_table(result)["support"].to_pylist() == [2]


def test_the_demo_mines_on_spark_and_ends_with_the_page(shell, clone):
    printed = shell(f"({DEMO}\n) 2>&1")
    assert "Engine: spark" in printed
    assert printed.rstrip().endswith("build/overview.html")
    assert "coupon_error" in (clone / "build/overview.html").read_text("utf-8")


def test_ci_runs_the_readmes_other_lines():
    steps = (ROOT / ".ci/run").read_text().splitlines()
    assert [line.split()[0] in steps for line in TEST_LINES] == [True, True]


def test_the_benchmark_has_the_flags_and_suites_that_its_page_names():
    program, *flags = re.findall(r"scripts/\w+|--[\w-]+", block("performance.md", "scripts/benchmark"))
    suites = re.findall(r"[Ss]uite `(\w+)`|`(\w+)` \|$", PAGES["performance.md"], re.MULTILINE)
    words = re.findall(r"[\w-]+", subprocess.check_output([ROOT / program, "--help"], text=True))
    assert len(suites) > 10
    assert {*flags, *map("".join, suites)} <= {*words}
