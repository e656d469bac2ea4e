from typing import NamedTuple

import numpy as np

from seqmine_spark.kernels.runtime import jit
from seqmine_spark.kernels.runtime.cache import KernelCache


class Lanes(NamedTuple):
    ranks: jit.Array
    a_field_whose_name_makes_the_fingerprint_long: jit.Array


def test_tuples_that_differ_in_their_first_field_each_get_their_own_code(monkeypatch):
    """Numba 0.59 fails this on its own: with "can't unbox array", or by reading the wrong type."""
    monkeypatch.setattr(jit, "KernelCache", lambda _: KernelCache.__base__())

    @jit.kernel
    def first(lanes: Lanes) -> int:
        return lanes.ranks[0]

    @jit.kernel
    def doubled(lanes: Lanes) -> int:
        return 2 * first(lanes)

    values = {np.uint8: 200, np.int8: -3, np.uint16: 300}
    tuples = [Lanes(np.array([value], kind), np.zeros(1)) for kind, value in values.items()]
    assert [first(each) for each in tuples * 100] == list(values.values()) * 100
    assert doubled(tuples[1]) == -6
