import pyarrow as pa
import pytest

import seqmine_spark as sm
from seqmine_spark.ingest.cells import lists_in, split
from seqmine_spark.ingest.typed_patterns import typed_patterns


def test_parts_lose_their_spaces_and_empty_ones_vanish():
    cells = pa.array(["x", " a >b c>> d >", None, ""])[1:]
    assert split(cells, ">").to_pylist() == [["a", "b c", "d"], [], []]


@pytest.mark.parametrize(
    ("cell", "steps"),
    [
        ("[1, 2.50, -3]", [["1"], ["2.50"], ["-3"]]),
        ("(1, 2.50, -3)", [["1"], ["2.50"], ["-3"]]),
        ('[[1, "a"], true, null, NaN]', [["1", "a"], ["true"], [None], [None]]),
        ("[('é', \"it's\"),\n True, None, nan]", [["é", "it's"], ["true"], [None], [None]]),
        ("['a\", \"b']", [['a", "b']]),
        ("[]", []),
        (" ", None),
    ],
)
def test_lists(cell, steps):
    assert lists_in(pa.array([cell]), "path").to_pylist() == [steps]


@pytest.mark.parametrize(
    "cell",
    [
        "a > b",
        "['a' 'b']",
        "[1 2]",
        "[a, b]",
        "{'a', 'b'}",
        "[[[1]]]",
        '[{"a": 1}]',
        "7",
        "[" * 9999,
        '["\\ud800"]',
    ],
)
def test_anything_else_is_shown_with_the_remedy(cell):
    with pytest.raises(sm.InputError, match=r"Column 'path' holds .* separator"):
        lists_in(pa.array(["[1]", cell]), "path")


def test_separator_needs_text():
    with pytest.raises(sm.OptionError, match="separator splits text"):
        sm.from_sequences(pa.table({"sequence": [[1]]}), separator=">")


@pytest.mark.parametrize(
    ("text", "steps"),
    [
        ("cart->(a b, c) -> pay (card)", [["cart"], ["a b", "c"], ["pay (card)"]]),
        ("(direct) -> [end]", [["(direct)"], ["[end]"]]),
        ("[start] -> [end]", [["[start]"], ["[end]"]]),
        ('["a -> b", [1, 2]]', [["a -> b"], ["1", "2"]]),
    ],
)
def test_typed_patterns(text, steps):
    assert typed_patterns([text], pa.string()).to_pylist() == [steps]


@pytest.mark.parametrize("text", ["", "1 ->", "(1, )", "[]", "[[1], []]", "[null]", "1 -> x"])
def test_a_mistyped_pattern_is_refused(text):
    with pytest.raises(sm.OptionError, match="pattern"):
        typed_patterns([text], pa.int64())
