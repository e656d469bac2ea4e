"""A result that has lost its notes never gives the numbers of another question."""

import pandas as pd
import pytest

import seqmine_spark as sm
from tests.engines import rows_of

ROWS = [(1, 0, "a", "x"), (1, 1, "b", "x"), (2, 0, "a", "y"), (2, 9, "b", "y"), (3, 0, "a", "y")]
SCHEMA = "sequence_id int, time int, item string, label string"
LOST = "no longer says under which limits"


@pytest.fixture
def db(engine):
    return sm.from_events(engine.frame(ROWS, SCHEMA), label_col="label")


def without_notes(result):
    return pd.DataFrame([row.asDict() for row in rows_of(result)])


def pair_support(result):
    return next(row.support for row in rows_of(result) if row.length == 2)


@pytest.mark.parametrize("question", ["support", "match", "funnel", "features", "surprise"])
def test_limits_that_made_a_difference_must_be_given_again(db, question):
    with pytest.raises(sm.OptionError, match=LOST):
        getattr(db, question)(without_notes(db.patterns(min_count=1, max_gap=2)))


def test_each_remedy_works(db):
    lost = without_notes(db.patterns(min_count=1, max_gap=2))
    assert pair_support(db.support(lost, max_gap=2)) == 1
    assert pair_support(db.support(lost, max_gap=None)) == pair_support(db.support(lost[["pattern"]])) == 2


def test_supports_show_that_there_were_none_only_on_their_own_data(db):
    lost = without_notes(db.patterns(min_count=1))
    assert pair_support(db.support(pd.concat([lost, lost]))) == 2
    with pytest.raises(sm.OptionError, match=LOST):
        db.where(has="b").support(lost)


def test_a_contrast_shows_it_by_both_groups(db):
    assert pair_support(db.support(without_notes(db.contrast(target="x", min_count=1)))) == 2
    with pytest.raises(sm.OptionError, match=LOST):
        db.support(without_notes(db.contrast(target="x", min_count=1, max_gap=2)))


def test_rules_show_it_by_their_lift_on_any_data(db):
    predicted = db.where(lacks="b").predict(without_notes(db.rules(min_count=1)))
    assert [(row.sequence_id, row.consequent) for row in rows_of(predicted)] == [(3, ["b"])]
    with pytest.raises(sm.OptionError, match=LOST):
        db.predict(without_notes(db.rules(min_count=1, max_gap=2)))


def test_a_file_of_spark_that_pandas_reads(spark, tmp_path):
    db = sm.from_events(spark.createDataFrame(ROWS, SCHEMA))
    db.patterns(min_count=1, max_gap=2).write.parquet(str(tmp_path / "paths"))
    with pytest.raises(sm.OptionError, match=LOST):
        db.support(pd.read_parquet(tmp_path / "paths"))
