import pytest

import seqmine_spark as sm


@pytest.fixture
def worths(tmp_path):
    def read(*texts, separator=";"):
        """Each in a file of its own, so that only the whole column can settle them."""
        for n, text in enumerate(texts):
            rows = [["sequence_id", "time", "item", "worth"], ["u", "1", f"{n}", f'"{text}"']]
            (tmp_path / f"{n}.csv").write_text("".join(separator.join(row) + "\n" for row in rows))
        db = sm.from_events(tmp_path, input_format="csv", utility_col="worth")
        return (
            db.high_utility(min_utility=0.001, max_length=1)
            .to_pandas()
            .sort_values("pattern", key=lambda p: p.map(str))["utility"]
            .tolist()
        )

    return read


@pytest.mark.parametrize(
    ("texts", "numbers"),
    [
        (["1,5", " ,25 ", "2", "1,5e2"], [1.5, 0.25, 2, 150]),
        (["1,234", "0,500"], [1.234, 0.5]),
        (["1,234", "2.5"], [1234, 2.5]),
        (["1,234", "1,000,000"], [1234, 1e6]),
        (["1.234", "2,5"], [1234, 2.5]),
        (["1,234", "1.000,5"], [1.234, 1000.5]),
        (["1.234", "7"], [1.234, 7]),
    ],
)
def test_the_column_settles_what_a_mark_means(worths, texts, numbers):
    assert worths(*texts) == numbers


@pytest.mark.parametrize("texts", [["1,234"], ["1,234", "7", "1.234"], ["1,234", "1,5", "1.5"], ["1,2,3"]])
def test_doubt_is_an_error_that_shows_the_value(worths, texts):
    with pytest.raises(sm.InputError, match=f"'worth' holds '{texts[0]}'"):
        worths(*texts)


def test_no_decimal_comma_where_commas_separate(worths):
    with pytest.raises(sm.InputError, match="'1,5', which is not a number"):
        worths("1,5", separator=",")
