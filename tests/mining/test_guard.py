import numpy as np
import pyarrow as pa
import pytest

from seqmine_spark.analysis.utility import in_units
from seqmine_spark.errors import TooManyPatternsError
from seqmine_spark.mining.building import Events, build
from seqmine_spark.mining.guard import GuardedSearch
from seqmine_spark.mining.measure import Measure
from seqmine_spark.mining.reach import Reach
from seqmine_spark.mining.solver import solve_top
from seqmine_spark.options import Query


def test_a_top_k_search_whose_bar_stays_low_is_refused(monkeypatch):
    monkeypatch.setattr(GuardedSearch, "_next_check", 0)
    rng = np.random.default_rng(0)
    owners, times = np.divmod(np.arange(6 * 400), 400)
    events = Events(owners, times, pa.array(rng.integers(0, 6, len(times))), utilities=np.ones(len(times)))
    block = in_units(build(events, None, False).block)
    with pytest.raises(TooManyPatternsError, match=r"top 3 has only reached min_utility=.*max_length"):
        solve_top(block, Query(min_count=1, top_k=3), Reach(), 0, 1, Measure(0, 0))
