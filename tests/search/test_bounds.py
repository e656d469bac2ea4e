"""What keeps memory, time and 32-bit offsets in bounds, where no timing or worker is needed to see it."""

import numpy as np
import pyarrow as pa
import pytest

from seqmine_spark import local
from seqmine_spark.errors import InputError
from seqmine_spark.model import tree
from seqmine_spark.model.arrays import offsets_of
from seqmine_spark.model.tree import ROOT, Tree
from seqmine_spark.search import index
from seqmine_spark.search.constraints import Constraints
from seqmine_spark.search.index import Index
from seqmine_spark.search.problem import Problem
from seqmine_spark.search.runner import Search
from seqmine_spark.search.trie import Trie
from seqmine_spark.search.workspace import Mode
from tests.search.test_room import block_of


def search_of(sequences, constraints, threshold, mode=None):
    block = constraints.numbered(block_of(sequences))
    problem = Problem.counting(block.items, constraints, task_memory=1 << 23).at(threshold)
    return Search(Index(block, constraints, max_outliers=0), problem, mode)


@pytest.mark.parametrize(("last", "patterns"), [(0, 200), (1, 399)])
def test_the_ends_of_heartbeats_do_not_grow_with_depth(last, patterns):
    sequences = np.zeros((100, 200), int)
    sequences[:, -1] = last
    search = search_of(sequences, Constraints(max_step=3), 100)
    assert sum(len(batch.reported) for batch in search.batches()) == patterns
    assert search.space.ends.events.nbytes <= 1 << 20


def test_the_children_of_a_long_run_do_not_grow_with_depth():
    search = search_of(np.tile(np.arange(800), (2, 1)), Constraints(), 2, Mode(scans_back=True))
    assert sum(len(batch.reported) for batch in search.batches()) == 800
    assert search.space.stack.children.nbytes <= 1 << 20


def test_backward_extension_does_not_read_a_whole_shared_run():
    search = search_of(np.tile(np.arange(400), (5, 1)), Constraints(), 5, Mode(scans_back=True))
    first_and_last = Tree.of(np.array([ROOT, 0]), 2 * np.array([0, 399]), np.array([1, 2]), True)
    assert [len(batch) for batch in search.batches(Trie.of(first_and_last))] == [1]
    assert np.count_nonzero(search.space.marks) < 10


def test_batches_are_cut_by_bytes(monkeypatch):
    monkeypatch.setattr(tree, "BYTES_IN_A_BATCH", 100_000)
    found = local.patterns([[letter * 1000 for letter in "abcdefgh"]], min_count=1)
    assert found.num_rows == 255
    assert max(batch.nbytes for batch in found.to_batches()) < 110_000


def test_outliers_are_few_where_items_are_many(monkeypatch):
    monkeypatch.setattr(index, "_OUTLIER_OFFSETS", 0)
    block = block_of(np.arange(8 * 300).reshape(8, 300))
    assert len(Index(block, Constraints()).database.item_offsets) < 3 * len(block.codes)


def test_offsets_that_would_wrap_are_refused(monkeypatch):
    with pytest.raises(InputError, match="the limit is 2,147,483,647"):
        offsets_of(np.full(3, 2**30, np.uint32))
    long = Tree.of(np.array([ROOT]), np.array([0]), np.array([2**30]), True)
    with pytest.raises(InputError, match="items of patterns"):
        long.spell(np.zeros(4, np.int64), pa.array(["a"]))
    monkeypatch.setattr(index, "_MOST_EVENTS_AND_ITEMS", 5)
    with pytest.raises(InputError, match="6 events and items"):
        local.patterns([["a", "b"]] * 2, min_count=2)
