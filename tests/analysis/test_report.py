import html
import json
import os
import re
import shutil
import subprocess
from math import inf

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from seqmine_spark.analysis.profile import Profile, Rung
from seqmine_spark.errors import InputError, OutputError
from seqmine_spark.reporting import report
from tests.engines import settings

MARKUP = ["</script><script>document.title='run'</script>", "a</td>", "<b>x</b> &amp; %{y}"]
PATTERNS = pa.table(
    {
        "pattern": [[["home"], ["cart"]], [["home"]], [[item] for item in MARKUP]],
        "support": [9, 10, 2],
        "relative_support": [0.9, 1.0, 0.2],
        "length": [2, 1, 3],
    }
)
RULE = {"antecedent": [["a"]], "consequent": ["b"], "confidence": 0.25}

# What a reader does with the page. The findings replace its body.
VISIT = """<script>drawn.then(() => {
  const texts = (selector) => [...document.querySelectorAll(selector)].map((node) => node.textContent);
  const supports = () => texts("#rows tbody tr:not([hidden]) td:nth-child(2)");
  const seen = {title: document.title, nodes: texts("#flow .node-label"), items: texts("#rows .item")};
  seen.ranked = supports();
  document.querySelectorAll("#rows button")[3].click();
  seen.by_length = supports();
  byId("search").value = "CART home";
  byId("search").dispatchEvent(new Event("input"));
  seen.found = supports();
  seen.fetched = performance.getEntriesByType("resource").map((entry) => entry.name);
  document.body.textContent = `SEEN${JSON.stringify(seen)}SEEN`;
});</script>"""


def words(page):
    """The page as a reader sees it."""
    body = re.search(r"<main>(.*)</main>", page.html, re.DOTALL)[1]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", body)).split())


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")
def test_in_a_browser(tmp_path):
    page = tmp_path / "page.html"
    page.write_text(report(PATTERNS).html + VISIT, encoding="utf-8")
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
    flags += ["--disable-background-networking", "--disable-component-update"]
    flags += [f"--user-data-dir={tmp_path / 'profile'}", "--virtual-time-budget=60000", "--dump-dom"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("--no-sandbox")
    dom = subprocess.run(["chromium", *flags, page.as_uri()], capture_output=True, check=True, timeout=120)
    assert json.loads(html.unescape(dom.stdout.decode().split("SEEN")[1])) == {
        "title": "Sequential patterns",
        "nodes": ["home", "cart", MARKUP[0][:31] + "…", *MARKUP[1:]],
        "items": ["home", "home", "cart", *MARKUP],
        "ranked": ["10", "9", "2"],
        "by_length": ["2", "9", "10"],
        "found": ["9"],
        "fetched": [],
    }


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([RULE | {"support": 5, "lift": None}], "confidence lift support a b 25.0% \N{EN DASH} 5"),
        ([RULE | {"user": user, "rank": 1} for user in "uv"], "sequences a b 2 Where"),
        ([{"pattern": [[1]], "utility": 1234.5678, "support": 3}], "utility support 1 1,235 3"),
        ([{"user": "u", "pattern": [["a"], ["b"]], "times": [3, 4]}], "user pattern times u a b 3, 4"),
        ([{"user": "u", "features": "(2,[0],[1.0])"}], "user features u (2,[0],[1.0])"),
        (
            [
                {"pattern": [["a"]], "target_support": 4, "other_support": 0, "growth": inf}
                | {"p_value": 1e-9, "q_value": 2e-9}
            ],
            "growth q value a 4 0 ∞ 2e-09",
        ),
    ],
)
def test_each_kind_shows_its_own_measures(rows, expected):
    assert expected in words(report(pa.Table.from_pylist(rows)))


def test_a_huge_result_gives_a_small_page_that_says_what_it_left_out():
    support = np.arange(1_000_000)
    singles = np.arange(len(support) + 1, dtype=np.int32)
    pattern = pa.ListArray.from_arrays(singles, pa.ListArray.from_arrays(singles, support))
    page = report(pa.table({"pattern": pattern, "support": support, "relative_support": support / 1e6}))
    assert "1,000 patterns of highest support. The other 999,000 are left out" in words(page)
    assert "999,999" in words(page) and "998,999" not in words(page)
    assert len(page.html) < 1_000_000


def test_a_long_pattern_is_abridged():
    row = {"pattern": [[n] for n in range(500)], "support": 1, "relative_support": 1.0}
    assert "7 8 … 489 more steps … 498 499" in words(report(pa.Table.from_pylist([row])))


def test_a_profile_shows_its_statistics_and_ladder():
    shown = words(
        report(Profile({"sequences": 4000, "mean steps": 2.5}, [Rung(0.5, 2000, 3), Rung(0.002, 8, 12345)]))
    )
    assert shown.startswith("Profile 4,000 sequences 2.5 mean steps")
    assert shown.endswith("min support min count patterns 0.5 2,000 3 0.002 8 12,345")


def test_an_empty_result_says_so():
    assert "No patterns" in words(report(PATTERNS.slice(0, 0)))


def test_the_record_of_the_run_is_shown_as_text():
    record = {"options": {"where": "a<b"}, "summary": {"sequences": 1200}, "versions": {"spark": "4.0"}}
    shown = words(report(PATTERNS, record=record, title="<i>Mine</i>"))
    assert shown.startswith("<i>Mine</i> 3 patterns 1,200 sequences where a<b")
    assert shown.endswith("versions spark: 4.0")


def test_a_spark_result_and_its_parquet_files_remember_the_query(spark, tmp_path):
    origin = {"threshold": 7, "sequences": 2000, "options": {"max_gap": "10m"}}
    result = spark.sql(
        "SELECT array(array(id)) pattern, id support, id / 2000 relative_support FROM range(1500)"
    ).withMetadata("pattern", {"seqmine": origin})
    result.write.parquet(str(tmp_path / "result"))
    shown = words(report(result))
    assert "1,500 patterns 2,000 sequences 7 least support max_gap 10m" in shown
    assert shown == words(report(pq.read_table(tmp_path / "result")))


def test_spark_matches_are_tallied_and_timed_in_the_session_zone(spark):
    result = spark.sql(
        "SELECT id `user.id`, array(array('a')) pattern, array(timestamp_seconds(0)) times FROM range(1200)"
    )
    with settings(spark, {"spark.sql.session.timeZone": "Asia/Tokyo"}):
        shown = words(report(result))
    assert "sequences a 1,200" in shown
    assert "user.id pattern times 0 a 1970-01-01 09:00:00" in shown


def test_only_an_earlier_report_is_replaced(tmp_path):
    path = tmp_path / "new" / "report.html"
    report(PATTERNS, path)
    page = report(PATTERNS, path, title="Second")
    assert [file.read_text(encoding="utf-8") for file in path.parent.iterdir()] == [page.html]
    path.write_text("notes")
    for wrong, message in [(path, "not a report"), (tmp_path, "is a folder"), (path / "x", "Cannot write")]:
        with pytest.raises(OutputError, match=message):
            report(PATTERNS, wrong)
    assert path.read_text() == "notes"
    report(PATTERNS, path, overwrite=True)
    assert path.read_text(encoding="utf-8").startswith("<!DOCTYPE html>")


def test_a_notebook_gets_the_whole_page_in_a_frame():
    page = report(PATTERNS)
    assert html.unescape(re.search(r'srcdoc="([^"]*)"', page._repr_html_())[1]) == page.html


def test_what_is_no_result_is_refused():
    with pytest.raises(InputError, match="time, item are not those of a result"):
        report(pa.table({"time": [1], "item": ["a"]}))
    with pytest.raises(InputError, match="got a list"):
        report([])
