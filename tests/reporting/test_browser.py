"""The page as its readers meet it, in Chromium."""

import shutil
from pathlib import Path

import pyarrow as pa
import pytest

import seqmine_spark as sm
from tests.reporting.pages import patterns

playwright = pytest.importorskip("playwright.sync_api")
pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")

MARKUP = "</script><script>document.title='run'</script><b>x</b> &amp; {{y}}"
URL = "https://shop.example/" + "catalogue/" * 12
NAMES = [
    f"{URL}first",
    f"{URL}second",
    "سلة التسوق الخاصة بي",
    "דף הבית",
    MARKUP,
    "x" * 300 + "needle" + "y" * 300,
]
PATTERNS = patterns(
    {(a, b, NAMES[0]): 90_000 + 7 * i + j for i, a in enumerate(NAMES) for j, b in enumerate(NAMES)}
    | {("cart",): 99_996, ("cart", "buy"): 30, ("empty cart", "buy"): 20, ("cart", "buy", "cart"): 10}
    | {(("jam", "tea"), "buy"): 5}
)

FAULTS = Path(__file__).with_name("faults.js").read_text("utf-8")


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def visit(browser, tmp_path):
    complaints = []

    def visit(report, width=1200, scheme="light"):
        page = browser.new_page(viewport={"width": width, "height": 800}, color_scheme=scheme)
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", complaints.append)
        page.on("request", lambda request: request.url.startswith("file:") or complaints.append(request.url))
        (tmp_path / "page.html").write_text(getattr(report, "html", report), encoding="utf-8")
        page.goto((tmp_path / "page.html").as_uri())
        return page

    yield visit
    for context in browser.contexts:
        context.close()
    assert complaints == []


@pytest.fixture(scope="module")
def reports():
    rows = [
        {"sequence_id": f"{MARKUP}{n}", "time": 4000 * step, "item": name, "label": NAMES[4 + n % 2]}
        for n in range(200)
        for step, name in enumerate([NAMES[n % 2], NAMES[2 + n % 3], NAMES[5], NAMES[0]] * 3)
    ]
    db = sm.from_events(pa.Table.from_pylist(rows), label_col="label", time_unit="s")
    found = db.patterns(top_k=12, min_length=2)
    results = [
        db.contrast(target=MARKUP, min_count=100, max_length=2),
        db.funnel([NAMES[:3:2]], by_label=True),
        db.periodic(min_count=10, min_repeats=3, max_length=1),
        db.surprise(found),
        db.match(found[:1]).slice(0, 5),
        db.highlights(),
    ]
    return [sm.report(PATTERNS, title=MARKUP), sm.report(results, title=MARKUP), db.overview(title=MARKUP)]


def supports(page):
    return page.locator(".rows tbody tr:not([hidden]) td:nth-child(2)").all_text_contents()


@pytest.mark.parametrize(("width", "scheme"), [(1280, "light"), (920, "dark"), (360, "light"), (390, "dark")])
def test_nothing_is_cut_or_overlaps(visit, reports, width, scheme):
    for report in reports:
        page = visit(report, width, scheme)
        assert page.evaluate(FAULTS) == []
        assert page.title() == MARKUP and page.locator("main b, main script").count() == 0
        red = page.evaluate("parseInt(getComputedStyle(document.body).backgroundColor.slice(4))")
        assert (red < 60) == (scheme == "dark")


def test_the_check_notices_a_cut_number_and_labels_that_overlap(visit):
    spoilt = "<style>.node { margin-top: -40px } td.number { max-width: 20px }</style>"
    faults = visit(sm.report(PATTERNS).html + spoilt).evaluate(FAULTS)
    assert "cut: 99.996%" in faults and any(fault.startswith("overlap") for fault in faults)


def test_the_flow_has_whole_labels_and_ribbons(visit):
    page = visit(sm.report(PATTERNS))
    assert {NAMES[0], NAMES[1], MARKUP} <= set(page.locator(".node").all_text_contents())
    playwright.expect(page.locator(".flow path").first).to_be_attached()


def test_search(visit):
    page = visit(sm.report(PATTERNS))
    for typed, expected in {
        "CART buy": ["30", "20", "10"],
        '"cart"': ["99,996", "30", "10"],
        '"empty cart" buy': ["20"],
        "“Empty cart”": ["20"],
        "cart -> buy": ["30"],
        "(jam, tea) → buy": ["5"],
        "needle דף": ["90,038", "90,026"],
        "99": [],
    }.items():
        page.fill("[type=search]", typed)
        assert supports(page) == expected, typed


def test_sorting_by_keyboard_goes_back_to_the_top(visit):
    page = visit(sm.report(PATTERNS))
    page.focus("[type=search]")
    for key in ("Tab", "End"):
        page.keyboard.press(key)
    table = page.locator(".tall")
    page.wait_for_timeout(500)  # the scroll is smooth
    assert table.evaluate("table => table.scrollTop") > 0
    for key in ("Tab", "Tab", "Enter", "Enter"):
        page.keyboard.press(key)
    assert supports(page)[:5] == ["5", "10", "20", "30", "90,000"]
    assert table.evaluate("table => table.scrollTop") == 0


def test_scrolling_reaches_the_last_row(visit):
    page = visit(sm.report(patterns({(f"p{n}",): n for n in range(200)})))
    last = page.locator(".rows tbody tr").last
    assert not last.is_visible()
    page.wait_for_function(
        "() => (document.querySelector('.tall').scrollTop = 1e6) && !document.querySelector('.later')"
    )
    assert last.is_visible()


def test_going_back_restores_the_filter_and_the_order(visit, tmp_path):
    page = visit(sm.report(PATTERNS))
    page.get_by_role("button", name="support").dblclick()
    page.fill("[type=search]", "cart -> buy")
    (tmp_path / "other.html").write_text("<p>Elsewhere")
    page.goto((tmp_path / "other.html").as_uri())
    page.go_back()
    playwright.expect(page.locator(".found")).to_have_text("1 of 41 match")
    assert supports(page) == ["30"]
    page.fill("[type=search]", "")
    assert supports(page)[:3] == ["5", "10", "20"]


def test_it_works_in_a_notebook_frame(visit):
    frame = visit(sm.report(PATTERNS)._repr_html_()).frame_locator("iframe")
    frame.locator("[type=search]").fill('"empty cart"')
    assert supports(frame) == ["20"]
