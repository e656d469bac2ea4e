"""Projected databases: of the sequences that hold a prefix, only what its frequent extensions can match.

Whatever the limits, each further item of such a pattern lies after the prefix's earliest end in every
sequence that holds the pattern. So an item that does so in too few sequences can go.

Each prefix counts the items in a row of one bounded array. Where rows overlap, a count is too high and
more is kept than needed, as with the hashed counters of DHP (Park, Chen and Yu).
"""

import dataclasses
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from seqmine_spark.kernels.runtime.jit import Array
from seqmine_spark.kernels.suffixes import count_suffixes, mark_suffixes
from seqmine_spark.model.arrays import changes, owners, run_offsets
from seqmine_spark.model.block import Block
from seqmine_spark.model.tree import ROOT, Tree
from seqmine_spark.search.matching.matches import Matcher, Matches
from seqmine_spark.search.problem import Problem
from seqmine_spark.search.trie import Trie

ROW, GROUP = "row", "group"
"""Tallies of a prefix: where its counters start, and the projection that it belongs to."""


class Suffixes:
    """Of one block."""

    def __init__(self, block: Block, problem: Problem) -> None:
        constraints = problem.constraints._replace(counts_occurrences=False, least_repeats=0)  # the first end
        self._matcher = Matcher(block, problem.items, constraints, problem.query.task_memory)
        self._block, self._alphabet = self._matcher.block, len(problem.items)

    def count(self, prefixes: Trie, counters: Array, own_events: Array) -> None:
        """Add to the counters of sequences and of events, and to each prefix's own events."""
        seen_in, stamp, rows = np.zeros(self._alphabet, np.int64), 1, prefixes.tree.tally(ROW)
        for matches in self._matcher.each(prefixes):
            holders, events = counters[:, int(rows[matches.node]) :]
            own_events[matches.node] += count_suffixes(
                *self._located(matches, prefixes.tree), stamp, seen_in, holders, events
            )
            stamp += len(matches.ends)

    def project(self, prefixes: Trie, is_frequent: Array) -> Iterator[tuple[int, Block]]:
        """Each group's projection, which holds a sequence once, with what any of its prefixes needs."""
        tree = prefixes.tree
        found: dict[int, list[Matches]] = {}
        for matches in self._matcher.each(prefixes):
            found.setdefault(int(tree.tally(GROUP)[matches.node]), []).append(matches)
        for group in sorted(found):
            kept = np.zeros(len(self._block.codes), bool)
            for matches in found.pop(group):
                row = int(tree.tally(ROW)[matches.node])
                mark_suffixes(*self._located(matches, tree), is_frequent[row:], kept)
            yield group, self._only(np.flatnonzero(kept))

    def _located(self, matches: Matches, prefixes: Tree) -> tuple[Array, Array, Array, Array, Array]:
        is_own, node = np.zeros(self._alphabet, bool), matches.node
        while node != ROOT:
            is_own[prefixes.nodes["token"][node] >> 1] = True
            node = int(prefixes.nodes["parent"][node])
        return self._block.codes, self._block.event_offsets, matches.sequences, matches.ends, is_own

    @cached_property
    def _step_of(self) -> Array:
        return owners(self._block.step_offsets).astype(np.uint32)

    def _only(self, events: Array) -> Block:
        block, step_of = self._block, self._step_of[events]
        step_offsets = run_offsets(changes(step_of))
        steps = step_of[step_offsets[:-1]]
        sequence_of = self._matcher.links["sequence"][events[step_offsets[:-1]]]
        sequence_offsets = run_offsets(changes(sequence_of))
        sequences = sequence_of[sequence_offsets[:-1]]

        def taken(column: Array | None, rows: Array) -> Array | None:
            return None if column is None else column[rows]

        return dataclasses.replace(
            block,
            codes=block.codes[events],
            step_offsets=step_offsets,
            sequence_offsets=sequence_offsets,
            first_times=taken(block.first_times, steps),
            last_times=taken(block.last_times, steps),
            positions=taken(block.positions, steps),
            barriers=taken(block.barriers, steps),
            utilities=taken(block.utilities, events),
            tallied={name: numbers[sequences] for name, numbers in block.tallied.items()},
        )
