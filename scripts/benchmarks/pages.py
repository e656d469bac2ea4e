"""What an overview and a report cost beside mining, and whether a report's search keeps up with typing."""

import shutil
import subprocess
import sys

from playwright.sync_api import sync_playwright

import seqmine_spark as sm
from benchmarks.bench import row, table, target, timed
from benchmarks.sessions import flags, session, write
from benchmarks.untuned import drawn

COLUMNS = {"id_col": "user_id", "time_col": "ts", "item_col": "page"}
QUERY = {"min_support": 0.005}
ROWS = 1_000_000
KEYS = """async (keys) => {
  const input = document.querySelector("input");
  const times = [];
  for (const key of keys) {
    const started = performance.now();
    input.value = key === "!" ? "" : input.value + key;
    input.dispatchEvent(new Event("input"));
    await new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)));
    times.push(performance.now() - started);
  }
  return Math.max(...times);
}"""


def run(bench):
    shutil.rmtree(bench.output, ignore_errors=True)  # a command does not replace what Spark wrote
    reports(bench)
    overviews(bench)


def command(name, **options):
    program = [sys.executable, "-m", "seqmine_spark", name, *flags(options), "--overwrite"]
    subprocess.run(program, check=True, capture_output=True)


def overviews(bench):
    table("From the file, in seconds", "clicks", "interface", "patterns", "overview", "ratio")
    ratios, page = {}, f"{bench.output}.html"

    def compare(interface, events, mine, look):
        mined, looked = timed(mine, runs=2)[0], timed(look, runs=2)[0]
        row(events, interface, mined, looked, looked / mined)
        ratios.setdefault(interface, []).append(looked / mined)

    paths = {events: bench.clicks(events) for events in (1_000_000, 10_000_000)}
    for events, path in paths.items():
        compare(
            "command",
            events,
            lambda path=path: command("patterns", input=path, output=bench.output, **COLUMNS, **QUERY),
            lambda path=path: command("overview", input=path, output=page, **COLUMNS),
        )
        compare(
            "Python",
            events,
            lambda path=path: sm.from_events(path, **COLUMNS).patterns(**QUERY),
            lambda path=path: sm.from_events(path, **COLUMNS).overview(page),
        )
    with session() as spark:
        for events, path in paths.items():
            log = spark.read.parquet(path)
            compare(
                "Spark",
                events,
                lambda log=log: write(sm.from_events(log, **COLUMNS).patterns(**QUERY), bench.output),
                lambda log=log: sm.from_events(log, **COLUMNS).overview(page),
            )
    for interface, each in ratios.items():
        target(f"overview over patterns, {interface}", each, at_most=5)


def reports(bench):
    """Of each set's million commonest patterns."""
    columns = "data", "rows", "mined", "report", "mined by command", "report", "MB", "slowest key, ms"
    table("A report, in seconds", *columns)
    page, in_python, by_command, delays = bench.scratch / "report.html", [], [], []
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        for name, path, _ in drawn(bench):
            least = min(sm.from_events(path).patterns(top_k=ROWS)["support"].to_pylist())
            mined, found = timed(lambda p=path, n=least: sm.from_events(p).patterns(min_count=n), runs=2)
            written, _ = timed(lambda found=found: sm.report(found, page), runs=2)
            whole = [
                timed(lambda p=path, n=least: command("patterns", input=p, output=bench.output, min_count=n))[
                    0
                ],
                timed(lambda: command("report", input=bench.output, output=page))[0],
            ]
            tab = browser.new_page()
            tab.goto(page.as_uri())
            tab.locator("[type=search]").scroll_into_view_if_needed()
            delays.append(tab.evaluate(KEYS, '1 2!"10"!3 -> 4!'))
            tab.close()
            row(name, len(found), mined, written, *whole, page.stat().st_size / 1e6, delays[-1])
            in_python.append(written / mined)
            by_command.append(whole[1] / whole[0])
    target("Report over mining, in Python", in_python, at_most=1)
    target("Report over mining, as commands", by_command, at_most=1)
    target("Milliseconds from a key to its rows", delays, at_most=100)
