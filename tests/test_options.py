from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqmine_spark import OptionError
from seqmine_spark.options import Query, values


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({}, "No threshold"),
        ({"min_suport": 0.1}, "Did you mean min_support"),
        ({"min_support": 5}, "at most 1"),
        ({"min_support": 0}, "above 0"),
        ({"min_support": float("nan")}, "a fraction"),
        ({"min_count": 0.5}, "whole number"),
        ({"min_count": True}, "whole number"),
        ({"min_count": 1, "min_support": 0.1}, "only one"),
        ({"top_k": 3, "kind": "maximal"}, "depend on a threshold"),
        ({"top_k": 3, "min_length": 3, "max_length": 2}, "min_length"),
        ({"top_k": 3, "min_gap": "2m", "max_gap": "1m"}, "above max_gap"),
        ({"top_k": 3, "max_gap": "soon"}, "a duration"),
        ({"top_k": 3, "ends_with": []}, "at least one"),
        ({"top_k": 3, "must_contain": "a", "exclude": ["a"]}, "both must_contain and exclude"),
        ({"top_k": 3, "algorithm": "spam", "max_step": 1}, "spam does not take max_step"),
        ({"top_k": 3, "task_memory": "lots"}, "a size"),
    ],
)
def test_bad_options_name_their_cause(options, complaint):
    with pytest.raises(OptionError, match=complaint):
        Query.of(options)


@given(st.integers(1, 100), st.integers(1, 10**9))
def test_a_percentage_is_exact(percent, hundreds):
    assert Query(min_support=percent / 100).threshold(100 * hundreds) == percent * hundreds


@given(st.timedeltas(timedelta(0), timedelta(days=10**6)))
def test_a_duration_survives_as_text(duration):
    assert values.duration(values.duration_text(duration)) == duration
