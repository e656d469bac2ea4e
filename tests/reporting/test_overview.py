import random
from collections import Counter

import pyarrow as pa
import pytest

import seqmine_spark as sm
from seqmine_spark.analysis.overview import overview
from seqmine_spark.cli import main
from tests.reporting.pages import words

VISITS = [("desk", "home cart buy")] * 60 + [("phone", "home cart error")] * 30 + [("phone", "cart")] * 10
SCHEMA = "sequence_id int, time int, item string, label string"


def shop(engine, visits=VISITS, **options):
    rows = [
        (user, 30 * step, page, label)
        for user, (label, pages) in enumerate(visits)
        for step, page in enumerate(pages.split())
    ]
    return sm.from_events(engine.frame(rows, SCHEMA), time_unit="s", **options)


def test_it_needs_only_the_columns(engine, tmp_path, rows_in_a_shard):
    rows_in_a_shard(150)
    db = shop(engine, [*VISITS, (None, "home")], label_col="label")
    assert ("101 sequences" in db._repr_html_()) == (not engine.spark)
    page = db.overview(tmp_path / "page.html")
    assert page.path.read_text("utf-8") == page.html
    for expected in (
        "sequences 101 events 281 items 4",
        "Left out of the comparison: 1 sequence without a label.",
        "first step. share support home 90.1% 91 cart 9.9% 10 How they end",
        "last step. share support buy 59.4% 60 error 29.7% 30 cart 9.9% 10 home",
        "4 distinct paths. share support home cart buy 59.4% 60 home cart error 29.7% 30 cart 9.9% 10 What",
        "home cart 90 98.9% 30 s 30 s cart buy 60 60.0% 30 s 30 s",
        "bits saved home cart",
        "What sets the label phone apart",
        "The target group has 40 sequences, against 60 others.",
    ):
        assert expected in words(page)
    assert "101 sequences, 281 events" in " ".join(db._repr_html_().split("\n"))


@pytest.mark.parametrize("seed", range(12))
def test_its_counts_are_those_of_plain_python(seed, rows_in_a_shard):
    dice = random.Random(seed)
    rows_in_a_shard(dice.choice([20, 200, 10_000]))
    step = lambda: tuple(sorted(dice.sample("abc", dice.choice([1, 1, 2]))))  # noqa: E731
    paths = [tuple(step() for _ in range(dice.randint(1, 3))) for _ in range(150)]
    rows = [
        {"sequence_id": number, "time": time, "item": item}
        for number, path in enumerate(paths)
        for time, items in enumerate(path)
        for item in items
    ]
    found = overview(sm.from_events(pa.Table.from_pylist(rows))._snapshot, has_labels=False)
    assert found.distinct_paths == len(set(paths))
    for table, expected in (
        (found.paths, Counter(paths)),
        (found.starts, Counter(((item,),) for path in paths for item in path[0])),
        (found.ends, Counter(((item,),) for path in paths for item in path[-1])),
    ):
        supports = table["support"].to_pylist()
        assert supports == [count for _, count in expected.most_common(10)]
        assert supports == [expected[tuple(map(tuple, each))] for each in table["pattern"].to_pylist()]


LOCAL = pytest.mark.parametrize("engine", ["local"], indirect=True)


@LOCAL
@pytest.mark.parametrize(
    ("visits", "options", "expected"),
    [
        (VISITS, {"mark_ends": True}, "first step. share support home 90.0% 90"),
        ([("a", "x"), ("a", "y")], {"label_col": "label"}, "only one label"),
        ([("a", "x"), ("a", "y")], {}, "No two sequences take the same path."),
        ([(None, "x"), (None, "y")], {"label_col": "label"}, "2 sequences without a label"),
        ([(label, "x y") for label in "abcdef"], {"label_col": "label"}, "Of 6 labels, the 4 commonest"),
        ([("a", "fan heat " * 50)], {}, "fan heat 50 100% 30 s 30 s"),
    ],
)
def test_odd_logs(engine, visits, options, expected):
    assert expected in words(shop(engine, visits, **options).overview())


@LOCAL
def test_a_cohort_says_what_it_is(engine):
    db = shop(engine, label_col="label").where(has="home", lacks="help -> cart").before("error")
    with pytest.warns(sm.SeqmineWarning, match="help"):
        shown = words(db.overview())
    assert "Only sequences with home Only sequences without help -> cart Only what came before error" in shown
    assert "Labels from" not in shown
    with pytest.raises(sm.InputError, match="no sequences"):
        db.where(has="cart -> home").overview()


def test_the_command(engine, tmp_path):
    log, page = tmp_path / "visits.csv", tmp_path / "page.html"
    log.write_text("who,time,item\n" + "".join(f"{n},1,<b>\n{n},2,cart\n" for n in range(9)) + ",1,x\n")
    main(["overview", "--input", str(log), "--id-col", "who", "--output", str(page)], engine=engine.name)
    shown = words(page.read_text("utf-8"))
    assert shown.startswith("Overview of visits.csv sequences 9")
    assert "Left out of the input: 1 event with a null id." in shown and "<b> cart 9 100% 1 1" in shown


@LOCAL
def test_a_cut_sequence_has_lost_its_end_mark(engine):
    db = shop(engine, [("", "a b x c"), ("", "a b"), ("", "x a")], mark_ends=True).before("x")
    assert (
        "a 66.7% 2 How they end The commonest items in their last step. share support b 66.7% 2 The"
        in words(db.overview())
    )


def test_it_names_its_file_and_what_a_cohorts_log_lost(engine, tmp_path):
    (tmp_path / "visits.csv").write_text("sequence_id,time,item\n1,1,a\n1,2,b\n2,1,b\n2,,a\n")
    with pytest.warns(sm.SeqmineWarning, match="left out"):
        page = sm.from_events(tmp_path / "visits.csv", spark=engine.spark).where(has="a").overview()
    for expected in (
        "Overview of visits.csv",
        f"Read from {tmp_path / 'visits.csv'}",
        "Left out of the input: 1 event with a null time.",
    ):
        assert expected in words(page)


def test_the_command_tells_of_its_filter(spark, tmp_path):
    (log := tmp_path / "visits.csv").write_text("sequence_id,time,item\n1,1,a\n1,2,b\n2,1,b\n")
    main(["overview", f"--input={log}", f"--output={tmp_path / 'page.html'}", "--where=sequence_id < 2"])
    assert "Only rows where sequence_id &lt; 2" in (tmp_path / "page.html").read_text("utf-8")
