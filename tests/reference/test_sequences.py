from math import nan

from seqmine_spark.reference import Step, build_sequences


def step(items, first, last=None, utilities=None):
    return Step(frozenset(items), first, first if last is None else last, utilities)


def test_nulls_are_left_out_before_sessions_are_cut():
    rows = [(1, 0, ["a", None]), (1, 2, None), (1, 4, "b"), (None, 0, "a"), (nan, 0, "a"), (2, nan, "a")]
    assert build_sequences(rows, session_gap=3) == {(1, 1): [step("a", 0)], (1, 2): [step("b", 4)]}
    assert build_sequences([((1, None), 0, "a")]) == {}


def test_sessions_are_cut_on_raw_time_and_buckets_round_down():
    rows = [(1, -1, "a"), (1, 1, "b"), (1, 3, "c"), (1, 6, "d")]
    assert build_sequences(rows, session_gap=2, time_bucket=10) == {
        (1, 1): [step("a", -10), step("bc", 0)],
        (1, 2): [step("d", 0)],
    }


def test_a_null_tie_sorts_last():
    rows = [(1, 5, "a", None), (1, 5, "b", 2), (1, 5, "c", 1), (1, 5, "d", 1)]
    assert build_sequences(rows) == {1: [step("cd", 5), step("b", 5), step("a", 5)]}


def test_a_collapsed_run_keeps_both_ends_and_adds_up_utilities():
    rows = [(1, 0, "a", None, 1), (1, 0, "a", None, 2), (1, 4, "a", None, 4), (1, 5, "b", None, 8)]
    assert build_sequences(rows, collapse_repeats=True) == {
        1: [step("a", 0, 4, {"a": 7}), step("b", 5, 5, {"b": 8})]
    }
