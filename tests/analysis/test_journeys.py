"""Cohorts, outcomes, labels and funnels against their plain definitions."""

import functools
import gc
import random
from fractions import Fraction

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import seqmine_spark as sm
from seqmine_spark import reference
from seqmine_spark.analysis import funnel
from seqmine_spark.model import quantiles
from seqmine_spark.options import Limits, Query, Scope
from seqmine_spark.plan import deriving
from seqmine_spark.reference import journeys
from tests.cases import supports
from tests.engines import Engine, rows_of
from tests.strategies import ITEMS, random_limits, random_log, random_query, random_step_options

pytestmark = pytest.mark.filterwarnings("ignore:.*(never occurs|No pattern|no sequences)")

LOCAL = Engine(None)
SCHEMA = "sequence_id int, time long, item string, tie int, worth double"


def bounds_of(limits):
    return reference.plain_bounds(Limits.among(limits))


def nested(pattern):
    return tuple(map(tuple, pattern))


class World:
    """A database and its twin, which go through the same calls."""

    def __init__(self, engine, seed, rows_in_a_shard):
        self.engine, self.rng = engine, random.Random(seed)
        rng, baskets = self.rng, seed % 2 == 1
        rows = [
            (100 * log + row[0], *row[1:]) for log in range(4) for row in random_log(rng, baskets).rows(rng)
        ]
        building = random_step_options(rng)
        rows_in_a_shard(rng.choice([10, 40, 1000]) if engine is LOCAL else 60)
        self.db = sm.from_events(engine.frame(rows, SCHEMA), tie_col="tie", utility_col="worth", **building)
        self.by_id, self.labels = reference.build_sequences(rows, **building), None
        self.ids = ["sequence_id", *["session"] * ("session_gap" in building)]
        self.memory = rng.choice([{}, {"task_memory": "1k"}])

    def pattern(self, longest=2):
        sizes = self.rng.choices([1, 2], [6, 1], k=self.rng.randint(1, longest))
        return reference.as_pattern(self.rng.sample(ITEMS[:3], size) for size in sizes)

    def limits(self):
        limits = random_limits(self.rng, self.rng.choice([0, 0.4]))
        return (
            limits | self.rng.choice([{}, {}, {"not_between": self.rng.sample(ITEMS, 2)}]) | {"count": None}
        )

    def where(self):
        has, lacks = self.rng.choice(
            [(self.pattern(), None), (None, self.pattern()), ((("a",),), self.pattern(3))]
        )
        limits = self.limits()
        self.db = self.db.where(has=has, lacks=lacks, **limits, **self.memory)
        self.by_id = journeys.where(self.by_id, has, lacks, bounds_of(limits))

    def before(self):
        pattern, limits = self.pattern(), self.limits()
        self.db = self.db.before(pattern, **limits, **self.memory)
        self.by_id, self.labels = journeys.before(self.by_id, pattern, bounds_of(limits))

    def labelled(self):
        self.labels = {name: self.rng.random() < 0.5 for name in self.by_id if self.rng.random() < 0.97}
        rows = [(*np.atleast_1d(name).tolist(), label) for name, label in self.labels.items()]
        rows += [*rows[:2], (*[999] * len(self.ids), True), (*[None] * len(self.ids), False)]
        schema = ", ".join([*(f"{name} long" for name in self.ids), "label boolean"])
        self.db = self.db.labelled(self.engine.frame(rows, schema))

    def check_sequences(self):
        size = len(self.ids)
        assert {
            tuple(row[:size]) if size > 1 else row[0]: tuple(row[size:])
            for row in rows_of(self.db.sequences())
        } == {
            name: (steps[0].first, steps[-1].first, len(steps), [sorted(step.items) for step in steps])
            + (() if self.labels is None else (self.labels.get(name),))
            for name, steps in self.by_id.items()
        }
        assert self.db.summary.sequences == len(self.by_id)

    def check_funnel(self):
        patterns = [self.pattern(4) for _ in range(4)]
        limits = self.limits() | {"count": self.rng.choice(["sequences", "occurrences"])}
        groups = {(): list(self.by_id.values())}
        if by_label := self.labels is not None:
            groups = {}
            for label in (False, True, None):
                if own := [steps for name, steps in self.by_id.items() if self.labels.get(name) is label]:
                    groups[label,] = own
        rows = rows_of(self.db.funnel(patterns, by_label, **limits, **self.memory))
        assert [(nested(row[0]), row[1], tuple(row[2]), *row[3:]) for row in rows] == [
            (pattern, *step, *label)
            for pattern in dict.fromkeys(patterns)
            for label, sequences in groups.items()
            for step in journeys.funnel(sequences, pattern, bounds_of(limits))
        ]

    def check_patterns(self):
        query = random_query(self.rng) | {"max_length": 3}
        result = self.db.patterns(**query, **self.memory)
        sequences = list(self.by_id.values())
        assert supports(result) == reference.mine(sequences, Query.of(query), bounds_of(query))
        self.db.verify(result)

    def check_utilities(self):
        sequences, scope = list(self.by_id.values()), Scope(max_length=2)
        rows = rows_of(self.db.high_utility(min_utility=20, max_length=2))
        wanted = reference.high_utility(sequences, scope, reference.Bounds(), min_utility=20)
        assert {nested(row[0]): tuple(row[1:3]) for row in rows} == wanted

    def check_contrast(self):
        labels = [(self.labels or {}).get(name) for name in self.by_id]
        if set(labels) == {False, True}:
            query = {"min_count": 2, "max_length": 3}
            result = self.db.contrast(target=True, **query)
            wanted = reference.contrast(
                list(self.by_id.values()), labels, Query.of(query), reference.Bounds()
            )
            assert {nested(row[0]): tuple(row[1:]) for row in rows_of(result)} == {
                pattern: pytest.approx(tuple(measures)) for pattern, measures in wanted.items()
            }
            self.db.verify(result)


@pytest.mark.parametrize("seed", range(40))
def test_chains_answer_as_their_twins_do(seed, rows_in_a_shard, monkeypatch):
    if seed % 3 == 0:  # as on Spark, a cohort is made anew in each pass
        monkeypatch.setattr(deriving, "_is_worth_storing", lambda parent: parent.size == 1)
    world = World(LOCAL, seed, rows_in_a_shard)
    world.check_funnel()
    for derive in world.rng.choices([world.where, world.before, world.labelled], k=3):
        derive()
        world.check_sequences()
        world.check_funnel()
    world.check_patterns()
    world.check_utilities()
    world.check_contrast()


def test_a_chain_on_spark(spark, rows_in_a_shard, monkeypatch):
    world = World(Engine(spark), 1, rows_in_a_shard)
    world.before()
    world.check_funnel()
    world.labelled()
    world.where()
    world.check_sequences()
    monkeypatch.setattr(funnel, "_MOST_PARTS_ON_THE_DRIVER", 0)
    world.check_funnel()


@pytest.mark.parametrize("seed", range(5))
def test_quantiles_are_exact_or_near_and_ignore_the_parts(seed, monkeypatch):
    monkeypatch.setattr(quantiles, "MOST_EXACT", 500)
    rng = np.random.default_rng(seed)
    for size, error in ((500, 0), (501, 0.004), (5000, 0.004)):
        values = rng.lognormal(0, 10, size) * (rng.random(size) < 0.8)
        parts = np.split(rng.permutation(values), np.sort(rng.integers(size, size=6)))
        joined = functools.reduce(quantiles.Distribution.joined, map(quantiles.Distribution.of, parts))
        for share in (Fraction(1, 10), Fraction(1, 2), Fraction(9, 10)):
            assert joined.quantile(share) == quantiles.Distribution.of(values).quantile(share)
            assert joined.quantile(share) == pytest.approx(journeys.quantile(list(values), share), error, 0)


@pytest.fixture
def shop():
    visits = {"ann": "view cart buy", "bob": "view cart", "cy": "buy view", "di": "view help"}
    rows = [
        (name, pd.Timestamp(2025, 3, 1, 12, minute), page)
        for name, pages in visits.items()
        for minute, page in enumerate(pages.split())
    ]
    return pd.DataFrame(rows, columns=["sequence_id", "time", "item"])


def names(db):
    return sorted(db.sequences()["sequence_id"])


def test_waits_are_seconds_and_the_limits_are_remembered(shop):
    db = sm.from_events(shop)
    steps = db.funnel("view -> buy", max_gap="1m")
    assert list(steps.support) == list(db.funnel(steps).support) == [4, 0]
    assert db.funnel(steps, max_gap=None).median_wait[1] == 120
    assert db.funnel([]).empty


def test_a_pattern_is_typed_listed_or_a_lone_item(shop):
    db = sm.from_events(shop)
    for pattern in ("view -> buy", ["view", "buy"], [["view"], {"buy"}], '["view", "buy"]'):
        assert names(db.where(has=pattern)) == ["ann"]
    assert names(db.where(has="view", lacks="buy")) == ["bob", "di"]
    assert names(db.where()) == names(db)
    assert names(sm.from_sequences(pa.table({"sequence": [[1, 0], [2]]}).to_pandas()).where(has=0)) == [0]


def test_a_cohort_is_labelled_in_place(shop):
    db = sm.from_events(shop, session_gap="30s")
    listed = db.sequences()
    by_session = db.labelled(listed.assign(label=listed.session > 1))
    assert list(by_session.funnel("view", by_label=True).support) == [3, 1]
    by_visitor = db.labelled(pd.DataFrame({"sequence_id": ["bob"], "label": ["new"]}))
    assert by_visitor.sequences().label.count() == 2


def test_marks_are_items(shop):
    db = sm.from_events(shop, mark_ends=True)
    assert names(db.where(has="[start] -> view", lacks="cart -> [end]", max_step=1)) == ["ann", "di"]
    assert db.before("[end]").summary.events == db.summary.events - 4
    assert list(db.funnel("[start] -> cart -> [end]").support) == [4, 2, 2]
    unfinished = db.before("buy").where(lacks="[end]")
    assert list(unfinished.surprise(unfinished.support(["[start] -> cart"])).expected) == [1]


def test_the_sessions_of_a_stream_are_sequences(rows_in_a_shard):
    rows_in_a_shard(4)
    log = pd.DataFrame({"time": [0, 1, 2, 10, 11, 20, 21, 22, 30], "item": list("abcacbabc")})
    db = sm.from_events(log, single_stream=True, session_gap=3)
    assert sorted(db.where(has="a -> b").before("c").sequences().steps) == [2, 3]
    by_size = db.labelled(db.sequences().eval("label = steps > 2"))
    assert list(by_size.funnel("a -> c", by_label=True).support) == [1, 1, 2, 1]


def test_every_question_is_answered(shop):
    db = sm.from_events(shop).before("buy")
    rules = db.rules(min_count=1)
    for question in (db.support, db.match, db.features):
        assert len(question(["view -> cart"]))
    assert len(db.predict(rules)) and len(db.surprise(rules))
    assert (
        db.highlights().empty and db.contrast(target=True, top_k=3).empty and db.periodic(min_count=1).empty
    )
    assert db.profile().statistics


def test_an_absent_item_draws_a_warning(shop):
    db = sm.from_events(shop)
    for ask in (lambda: db.where(has="by"), lambda: db.where(lacks="by"), lambda: db.before("view -> by")):
        with pytest.warns(sm.SeqmineWarning, match="never occurs: 'by'"):
            _ = ask().summary
    with pytest.warns(sm.SeqmineWarning, match="never occurs: 'by'"):
        db.funnel("view -> by")


def test_closing_reaches_children_and_spares_parents(shop):
    db = sm.from_events(shop)
    with db.where(has="cart") as child:
        grandchild = child.before("buy")
        assert names(grandchild) == ["ann", "bob"]
    assert len(names(db)) == 4
    other = db.before("buy")
    db.close()
    for closed in (child, grandchild, other):
        with pytest.raises(sm.SeqmineError, match="closed"):
            closed.sequences()


def test_the_input_is_read_once(shop, tmp_path):
    shop.to_parquet(path := tmp_path / "log.parquet")
    db = sm.from_events(path)
    first, second = db.where(has="cart"), db.before("buy")
    assert first.summary.sequences == 2
    path.unlink()
    del db
    gc.collect()
    assert second.summary.events == 6


@pytest.mark.parametrize(
    ("ask", "complaint"),
    [
        (lambda db: db.where(has="buy", count="occurrences"), "cannot count occurrences"),
        (lambda db: db.before("buy", count="occurrences"), "cannot count occurrences"),
        (lambda db: db.before("buy", max_gap=5), "has no unit"),
        (lambda db: db.before(None), "empty step or item"),
        (lambda db: db.where(has=[]), "empty step or item"),
        (lambda db: db.where(has=db.patterns(top_k=2)), "one pattern, not a frame"),
        (lambda db: db.funnel("buy", by_label=True), "needs labels"),
        (lambda db: db.where(has="buy").contrast(target=True, top_k=1), "needs labels"),
        (
            lambda db: sm.from_events(
                db.sequences(), id_col="end", time_col="start", item_col="steps"
            ).sequences(),
            "Rename",
        ),
        (lambda db: db.labelled({"ann": 1}), "Give a frame"),
        (lambda db: db.labelled(pa.table({"user": ["ann"], "label": [1]})), "sequence_id, label"),
        (lambda db: db.labelled(pa.table({"sequence_id": ["ann"], "label": [[1]]})), "single values"),
        (
            lambda db: db.labelled(pa.table({"sequence_id": ["cy"] * 2, "label": [1, 2]})).summary,
            "'cy' has two",
        ),
    ],
)
def test_mistakes_are_explained(shop, ask, complaint):
    with pytest.raises(sm.SeqmineError, match=complaint):
        ask(sm.from_events(shop))
