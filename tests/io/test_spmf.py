import pytest

from seqmine_spark.errors import InputError
from seqmine_spark.io.spmf_output import spmf_lines
from tests.engines import Engine


@pytest.fixture
def read(engine, tmp_path):
    def read(text):
        (tmp_path / "log.txt").write_text(text)
        return [sequence for (sequence,) in engine.read(tmp_path / "log.txt", ["sequence"])]

    return read


def test_comments_blank_lines_and_a_long_line(read):
    text = "# note\n% note\n@CONVERTED\n\n12 1 -1  3 -1 -2 \r\n4 -2\n" + "7 -1 " * 20_000 + "-2\n"
    assert read(text) == [[[12, 1], [3]], [[4]], [[7]] * 20_000]


def test_names(read):
    text = "@ITEM=1=green tea\n@ITEM=2=a=b\n@ITEM=-1=|\n2 1 -1 3 -1 -2\n1 -1 -2\n"
    assert read(text) == [[["a=b", "green tea"], ["3"]], [["green tea"]]]


def test_a_malformed_line_is_named_by_its_number(read):
    with pytest.raises(InputError, match=r"Line 4 of .*log.txt .*'1 -3 -1 -2'"):
        read("# note\n1 -1 -2\n\n1 -3 -1 -2\n1 -1\n")


def test_written_items_cannot_be_taken_for_marks():
    rows = [([["1", "2"], ["3"]], 5), ([["a b", "-1"], ["x\n", ""]], 2)]
    (patterns,) = Engine(None).frame(rows, "pattern array<array<string>>, support long").to_batches()
    assert spmf_lines(patterns)[0].to_pylist() == [
        "1 2 -1 3 -1 #SUP: 5",
        '"a b" "-1" -1 "x\\n" "" -1 #SUP: 2',
    ]


def test_one_word_makes_all_items_text(read):
    assert read("7 007 -1 -2\nthé -1 -x -1 -2\n") == [[["7", "007"]], [["thé"], ["-x"]]]


@pytest.mark.parametrize(
    "second",
    ["1[2] -1 -2", "<1> 1 -1 -2", "<1> 1[2] -1 2[1] -1 -2", "<1> 1[2] <2> 2[1] -1 -2", "<x> 1[2] -1 -2"],
)
def test_a_line_that_lacks_the_marks_of_the_others_is_named(read, second):
    with pytest.raises(InputError, match="Line 2 of"):
        read(f"<0> 1[1] -1 -2 SUtility:1\n{second}\n")
