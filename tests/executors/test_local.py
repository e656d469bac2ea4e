"""What the job relies on in either executor, and what only threads do."""

import _thread
import itertools
import threading

import pytest

from seqmine_spark.executors.in_process import LocalExecutor


def test_the_operations(engine):
    kept = engine.executor.spread(range(6)).map(lambda number: number + 1).keep(key=lambda number: number)
    assert kept.only(2).collect() == [2]
    assert kept.gather(sum).collect() == [21]
    by_parity = kept.map(lambda number: (number % 2, number)).group(2, lambda key, same: (key, sorted(same)))
    assert sorted(by_parity.collect()) == [(0, [2, 4, 6]), (1, [1, 3, 5])]
    assert sorted(kept.only(1).union(kept.only(5)).collect()) == [1, 5]
    assert sorted(kept.pairs(kept.only(3)).collect()) == [(number, 3) for number in range(1, 7)]
    forked = kept.only(6).fork(
        lambda stop, threads: [range(start, stop, threads) for start in range(threads)]
    )
    assert sorted(forked.collect()) == [0, 1, 2, 3, 4, 5]


@pytest.mark.parametrize("ending", [ZeroDivisionError, KeyboardInterrupt])
def test_a_failure_or_ctrl_c_stops_every_task(ending):
    started, stopped = threading.Event(), threading.Event()

    def task(is_endless):
        if not is_endless:
            started.wait()
            return 1 / 0 if ending is ZeroDivisionError else _thread.interrupt_main()
        try:
            started.set()
            yield from itertools.count()
        finally:
            stopped.set()

    with pytest.raises(ending):
        LocalExecutor(threads=2).spread([True, False]).flat_map(task).flat_map(lambda _: []).collect()
    assert stopped.wait(30)
