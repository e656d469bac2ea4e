"""Searches that would not end. Their budgets of work are shrunk, so that small data shows the same."""

import random
import re
import tracemalloc

import numpy as np
import pyarrow as pa
import pytest

from seqmine_spark import local
from seqmine_spark.analysis.utility import in_units
from seqmine_spark.errors import TooManyPatternsError
from seqmine_spark.executors.in_process import LocalExecutor
from seqmine_spark.ingest.building import Events, build
from seqmine_spark.ingest.timing.ticks import TimeAxis
from seqmine_spark.model.item_counts import ItemCounts
from seqmine_spark.model.tree import Tree
from seqmine_spark.options import Query
from seqmine_spark.plan import together
from seqmine_spark.plan.job import Job
from seqmine_spark.plan.snapshot import Snapshot
from seqmine_spark.search.constraints import Constraints
from seqmine_spark.search.measure import UNITS, Measure
from seqmine_spark.search.modes import prepare
from seqmine_spark.search.problem import Problem
from seqmine_spark.search.runner import Search
from seqmine_spark.search.sizing import balance as planning
from seqmine_spark.search.sizing import guard, utility_floors
from seqmine_spark.search.sizing.estimate import estimate


@pytest.fixture
def work(monkeypatch):
    """Fails the test once all searches together have done more work than `work.allowed`."""
    run_kernel = Search.run_kernel

    def counted(search, out, pause_at):
        before, status = search.work, run_kernel(search, out, pause_at)
        counted.allowed -= search.work - before
        assert counted.allowed > 0, "the search runs on"
        return status

    counted.allowed = 3e9
    monkeypatch.setattr(Search, "run_kernel", counted)
    monkeypatch.setattr(guard, "_WORK_BEFORE_A_CHECK", 3e7)
    monkeypatch.setattr(guard, "_WORK_ON_A_TRIAL", 3e7)
    monkeypatch.setattr(utility_floors, "_WORK_ON_A_BEAM", 3e7)
    return counted


def shop(lengths, alphabet):
    rng, owners = np.random.default_rng(0), np.repeat(np.arange(len(lengths)), lengths)
    items, worths = rng.integers(0, alphabet, len(owners)), rng.uniform(1, 50, len(owners))
    return in_units(
        build(Events(owners, np.arange(len(owners)), pa.array(items), utilities=worths), None, False).block
    )


def richest(block, floor, **query):
    snapshot = Snapshot.of_block(block, TimeAxis.of("time", pa.int64()), LocalExecutor(threads=1))
    found = Job(snapshot, Query(min_count=1, **query), utility=Measure(floor, 0)).find()
    return Tree.concatenate(found.trees.collect())


def top(block, k, **query):
    return richest(
        block, utility_floors.from_outliers(block, Query(top_k=k, **query), Constraints()), top_k=k, **query
    )


def by_utility(block, threshold, **query):
    return Problem.of(
        Query(min_count=1, **query), Constraints(), threshold, ItemCounts.of(block), Measure(threshold, 0)
    )


def test_a_top_k_search_whose_bar_stays_low_is_refused_with_a_length_that_works(work):
    block = shop([400] * 6, 6)
    with pytest.raises(TooManyPatternsError, match=r"top 3 has only reached min_utility=") as refusal:
        top(block, 3)
    length = int(re.search(r"max_length \((\d+) would do", str(refusal.value))[1])
    assert len(top(block, 3, max_length=length).reported) == 3


def test_a_slow_top_k_by_utility_needs_a_max_length(work, monkeypatch):
    monkeypatch.setattr(guard, "_MOST_WORK", 1e7)
    block = shop([30] * 60, 12)
    with pytest.raises(TooManyPatternsError, match="minutes without a max_length"):
        top(block, 3)
    assert len(top(block, 3, max_length=1000).reported) == 3


@pytest.mark.parametrize("alphabet", [50, 10**6])
def test_the_best_patterns_of_a_robot_take_little_work_and_memory(work, monkeypatch, alphabet):
    monkeypatch.setattr(guard, "_WORK_BEFORE_A_CHECK", work.allowed)
    block = shop([4000] + [10] * 100, alphabet)
    top(shop([5], 5), 1)  # compiles
    tracemalloc.start()
    found = top(block, 5)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    robot = block.utilities[:4000]
    assert sorted(found.nodes["score"][found.reported]) == sorted(
        robot.sum() - np.append(0, np.sort(robot)[:4])
    )
    assert peak < 20 << 20


def test_a_search_of_few_and_slow_patterns_is_judged_early(work, monkeypatch):
    monkeypatch.setattr(together, "_ROWS_BEFORE_AN_ESTIMATE", 10**9)
    block = shop([100] * 50, 20)
    with pytest.raises(TooManyPatternsError, match=r"min_utility=.* would give"):
        richest(block, 2000 * UNITS)


def test_top_k_among_endless_ties_that_are_too_short_is_refused(work):
    with pytest.raises(TooManyPatternsError, match="top 3 has only reached min_count=2"):
        local.patterns([list(range(200))] * 2, top_k=3, min_length=100, threads=1)


def test_top_k_is_not_refused_for_what_only_its_sample_holds(work):
    sequences = [list(range(10)) if at % 16 == 1 else [1000 + at] for at in range(4000)]
    sequences[0] = sequences[16] = list(range(100, 300))  # the sample takes every 16th
    found = local.patterns(sequences, top_k=1, min_length=10, threads=1)
    assert found["support"].to_pylist() == [250]


def test_a_slow_closed_search_goes_on_to_skip_subtrees(work, monkeypatch):
    monkeypatch.setattr(together, "_ROWS_BEFORE_AN_ESTIMATE", 10**9)
    sequence = random.Random(0).sample(range(60), 60)
    assert local.patterns([sequence] * 2, min_count=2, kind="closed", threads=1).num_rows == 1


def test_a_sample_and_a_plan_keep_to_their_budgets(work, monkeypatch):
    monkeypatch.setattr(planning, "_WORK_TO_PLAN_TOP", 1e7)
    work.allowed = 1e8
    block = shop([400] * 100, 100)
    problem = by_utility(block, UNITS, top_k=3)
    index, mode = prepare(problem.restrict(block), problem)
    assert estimate(index, problem, mode, np.inf, budget=1e7).is_floor
    shares = planning.plan(index, problem, mode, Tree.of_items(100), 4)
    assert np.bincount(shares.owners).tolist() == [25] * 4
