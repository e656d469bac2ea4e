"""Patterns as a tree: the form in which they are found, moved, merged and counted."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.lib.recfunctions import repack_fields

from seqmine_spark.kernels.runtime.jit import Array
from seqmine_spark.kernels.runtime.vectors import INDEX_LANES
from seqmine_spark.kernels.search.events import JOINS
from seqmine_spark.kernels.search.state import NODE
from seqmine_spark.kernels.trees import Path, merge_into, spell
from seqmine_spark.model.arrays import (
    addressable,
    changes,
    groups,
    offsets_of,
    owners,
    pooled,
    run_offsets,
    slices,
    sort_order,
)
from seqmine_spark.model.block import Block

ROOT = -1
BYTES_IN_A_BATCH = 1 << 24
# What an item costs in a batch, with its offsets, unless its name is longer.
_LEAST_ITEM_BYTES, _OFFSET_BYTES = 32, 8


@dataclass(frozen=True)
class Tree:
    """A node is its parent's pattern and one more token. Only the reported nodes belong to the result.

    row      0     1       2
    parent   ROOT  0       1          `a`, `a b`, `a (bc)`
    token    a     b       c+
    """

    nodes: Array
    tallies: dict[str, Array] = field(default_factory=dict)
    """By name, for each node, the sum of what the sequences that hold it have in `Block.tallied`."""

    def __len__(self) -> int:
        return len(self.nodes)

    def __getstate__(self) -> dict[str, Any]:
        """Without the nodes' padding, which holds stray bytes: equal trees must pickle alike."""
        return vars(self) | {"nodes": repack_fields(self.nodes)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, nodes=state["nodes"].astype(NODE))

    @property
    def reported(self) -> Array:
        return np.flatnonzero(self.nodes["reported"])

    def tally(self, name: str) -> Array:
        """Zeros in a tree that no search has counted."""
        return self.tallies[name] if name in self.tallies else np.zeros(len(self), np.uint64)

    @staticmethod
    def of(parents: Array, tokens: Array, lengths: Array, reported: Array | bool) -> "Tree":
        nodes = np.zeros(len(tokens), NODE)
        nodes["parent"] = parents
        nodes["token"] = tokens
        nodes["length"] = lengths
        nodes["reported"] = reported
        return Tree(nodes)

    @staticmethod
    def of_items(alphabet: int) -> "Tree":
        return Tree.of(np.full(alphabet, ROOT), 2 * np.arange(alphabet), np.ones(alphabet), True)

    @staticmethod
    def spelling(patterns: Block) -> "Tree":
        """One path for each of the block's sequences, reported at its last node."""
        rows = np.arange(len(patterns.codes))
        lengths = rows + 1 - patterns.event_offsets[owners(patterns.event_offsets)]
        tokens = 2 * patterns.codes + JOINS
        tokens[patterns.step_offsets[:-1]] -= JOINS
        return Tree.of(np.where(lengths > 1, rows - 1, ROOT), tokens, lengths, np.roll(lengths == 1, -1))

    @staticmethod
    def concatenate(trees: Sequence["Tree"]) -> "Tree":
        if len(trees) == 1:
            return trees[0]
        nodes = pooled(addressable(sum(map(len, trees)), "patterns"), NODE)
        start = 0
        for tree in trees:
            part = nodes[start : start + len(tree)]
            part.view(np.uint8)[:], parents = tree.nodes.view(np.uint8), part["parent"]
            np.add(parents, start, out=parents, where=parents != ROOT)
            start += len(tree)
        names = sorted({name for tree in trees for name in tree.tallies})
        return Tree(nodes, {name: np.concatenate([tree.tally(name) for tree in trees]) for name in names})

    def merged(self) -> "Tree":
        return self.merged_with_places()[0]

    def merged_with_places(self) -> tuple["Tree", Array]:
        """Each pattern once, with its reported scores and tallies summed, and the new place of each node.

        The result is in canonical order: by length, then by parent, then by token.
        """
        parents, tokens = self.nodes["parent"].copy(), self.nodes["token"].copy()
        places = np.full(len(self) + 1, ROOT, np.int32)  # the last entry is the place of ROOT
        count = 0
        for rows in self.levels():
            above, last = places[parents[rows]], tokens[rows]
            order = sort_order(above, last)
            numbers = np.cumsum(changes(above[order], last[order]), dtype=np.int32)
            places[rows[order]] = numbers + (count - 1)
            count += int(numbers[-1])
        merged = Tree(pooled(count, NODE), {name: np.zeros(count, np.uint64) for name in self.tallies})
        merge_into(self.nodes, places, merged.nodes)
        for name, tally in self.tallies.items():
            np.add.at(merged.tallies[name], places[:-1], tally * self.nodes["reported"])
        return merged, places[:-1]

    def levels(self) -> list[Array]:
        """The rows of each length, from the shortest."""
        return [rows for _, rows in groups(self.nodes["length"].copy())]

    def child_offsets(self) -> Array:
        """In a merged tree, the children of node n are the rows from entry n + 1 up to entry n + 2."""
        return offsets_of(np.bincount(self.nodes["parent"] + 1, minlength=len(self) + 1))

    def subtree_sums(self, values: Array) -> Array:
        sums, parents = values.copy(), self.nodes["parent"]
        for rows in reversed(self.levels()[1:]):
            np.add.at(sums, parents[rows], sums[rows])
        return sums

    def item_order(self) -> Array:
        """For each node, a number that sorts as its pattern does as nested lists."""
        tree, places = self.merged_with_places()
        sizes = tree.subtree_sums(np.ones(len(tree), np.int64))
        parents = tree.nodes["parent"]
        tokens = tree.nodes["token"]
        numbers = np.zeros(len(tree) + 1, np.int64)
        for rows in tree.levels():
            rows = rows[sort_order(parents[rows], tokens[rows] & JOINS)]  # an itemset that ends comes first
            before, siblings = np.cumsum(sizes[rows]) - sizes[rows], run_offsets(changes(parents[rows]))
            numbers[rows] = numbers[parents[rows]] + 1 + before - before[siblings[owners(siblings)]]
        return numbers[places]

    def by_family(self, groups: int) -> Iterator[tuple[int, "Tree"]]:
        """In numbered parts. Patterns that start with the same two items stay together, and share nodes."""
        numbers = np.zeros(len(self) + 1, np.int64)
        for length, rows in enumerate(self.levels()):
            numbers[rows] = numbers[self.nodes["parent"][rows]] + (length < 2) * (
                self.nodes["token"][rows] >> 1
            )
        return self.parts(numbers[self.reported] % groups)

    def last_itemsets(self) -> tuple["Tree", Array]:
        """The tree whose nodes spell only the last itemset of each of these, and the nodes before those."""
        parents, tokens = self.nodes["parent"], self.nodes["token"]
        joins, openers, lengths = tokens & JOINS != 0, np.arange(len(self)), np.ones(len(self), np.int32)
        rows = np.flatnonzero(joins)
        while len(rows):
            openers[rows] = parents[openers[rows]]
            lengths[rows] += 1
            rows = rows[joins[openers[rows]]]
        itemsets = Tree.of(np.where(joins, parents, ROOT), tokens, lengths, self.nodes["reported"])
        return itemsets, parents[openers]

    def only(self, rows: Array) -> "Tree":
        """The tree that reports just these rows, in the same order, and has only what leads to them."""
        needed = np.zeros(len(self) + 1, bool)
        wave = rows
        while len(wave):
            needed[wave] = True
            wave = self.nodes["parent"][wave]
            wave = np.unique(wave[(wave != ROOT) & ~needed[wave]])
        kept, places = np.flatnonzero(needed), np.append(np.cumsum(needed[:-1]) - 1, ROOT)
        nodes = self.nodes.take(kept)
        nodes["parent"], nodes["reported"] = places[nodes["parent"]], False
        nodes["reported"][places[rows]] = True
        return Tree(nodes, {name: tally[kept] for name, tally in self.tallies.items()})

    def at_least(self, score: int) -> "Tree":
        return self.only(np.flatnonzero(self.nodes["reported"] & (self.nodes["score"] >= score)))

    def parts(self, keys: Array) -> Iterator[tuple[int, "Tree"]]:
        """The tree of each key, given a key for each reported row."""
        reported = self.reported
        return ((key, self.only(reported[rows])) for key, rows in groups(keys))

    def reporting(self, reported: Array) -> "Tree":
        """The same nodes, of which only those stay reported that are true in `reported`."""
        nodes = self.nodes.view(np.uint8).copy().view(NODE)
        nodes["reported"] &= reported
        return Tree(nodes, self.tallies)

    def spell(self, rows: Array, items: pa.Array) -> Block:
        """The rows' patterns as the sequences of a block."""
        lengths = self.nodes["length"][rows]
        size = addressable(int(lengths.sum(dtype=np.int64)), "items of patterns")
        codes, steps = (pooled(size + INDEX_LANES, np.uint32) for _ in range(2))
        path = Path(*np.empty((len(Path._fields), int(lengths.max(initial=0)) + INDEX_LANES), np.uint32))
        patterns = pooled(len(rows) + 1, np.uint32)
        spell(self.nodes, rows.astype(np.int64, copy=False), path, codes, steps, patterns)
        return Block(items, codes[:size], steps[: patterns[-1] + 1], patterns)

    def spelt_bytes(self, items: pa.Array) -> Array:
        """For each node, about the most that its pattern takes as Arrow lists."""
        names = _name_bytes(items)
        if names.max(initial=0) + _OFFSET_BYTES <= _LEAST_ITEM_BYTES:
            return np.asarray(self.nodes["length"], np.int64) * _LEAST_ITEM_BYTES
        sizes = np.zeros(len(self) + 1, np.int64)
        sizes[:-1] = np.maximum(names[self.nodes["token"] >> 1] + _OFFSET_BYTES, _LEAST_ITEM_BYTES)
        for rows in self.levels():
            sizes[rows] += sizes[self.nodes["parent"][rows]]
        return sizes[:-1]

    def batches(self, items: pa.Array) -> Iterator[Array]:
        """The reported rows, in portions small enough to spell."""
        rows = self.reported
        sizes = self.spelt_bytes(items)[rows]
        if 0 < sizes.sum() <= BYTES_IN_A_BATCH:
            return iter([rows])
        return (rows[part] for part in slices(sizes, BYTES_IN_A_BATCH))


def _name_bytes(items: pa.Array) -> Array:
    """The length of each name. Empty for numbers and other items of one small size."""
    has_names = items.type in (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())
    return np.asarray(pc.binary_length(items) if has_names else (), np.int64)
