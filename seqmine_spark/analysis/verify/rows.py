"""The result under test: a sample of its rows, and look-ups in all of them."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from seqmine_spark.analysis.given import whole_patterns
from seqmine_spark.analysis.verify.verdict import refuse
from seqmine_spark.model.block import Block
from seqmine_spark.reference import Bounds, Pattern, as_pattern, length
from seqmine_spark.reference.containment import is_within
from seqmine_spark.reference.hierarchy import in_full
from seqmine_spark.reference.positions import Array, Flat, Index, owners
from seqmine_spark.search.measure import UNITS

Rank = tuple[int, int, Pattern]
Lookup = dict[Pattern, list[Pattern]]
_MOST_RELATIVES = 8
_PATTERNS = ("pattern", "antecedent", "consequent")
_SUPPORTS = ("support", "target_support", "other_support")


def rank(pattern: Pattern, score: int) -> Rank:
    """The order of top_k, best first."""
    return -score, length(pattern), pattern


class Survey(NamedTuple):
    rows: int
    sample: list[tuple[float, Pattern, dict[str, Any]]]
    """Each row draws a lot, and the lowest lots are kept."""
    last: Rank | None
    p_values: list[tuple[Array, Array]]
    """Distinct values, and how often each occurs."""

    @staticmethod
    def total(parts: Iterable["Survey"], size: int) -> "Survey":
        total = Survey(0, [], None, [])
        for part in parts:
            total = Survey(
                total.rows + part.rows,
                sorted(total.sample + part.sample, key=lambda row: row[0])[:size],
                max(filter(None, (total.last, part.last)), default=None),
                total.p_values + part.p_values,
            )
        return total


class Rows(NamedTuple):
    """Patterns as the sequences of a block, with their supports or utilities."""

    block: Block
    scores: Array

    @staticmethod
    def of(table: pa.Table) -> "Rows":
        columns = {name: table[name].combine_chunks() for name in table.column_names}
        refuse(
            [
                f"{name} has nulls"
                for name, column in columns.items()
                if column.null_count and name not in ("lift", "relative_support")
            ]
        )
        patterns = whole_patterns(table)
        steps, sizes = patterns.flatten(), pc.list_value_length(patterns).to_numpy()
        items = steps.flatten()
        refuse(["a pattern has nulls"] if steps.null_count or items.null_count else [])
        coded = items.dictionary_encode()
        step_sizes = pc.list_value_length(steps).to_numpy()
        refuse([] if sizes.all() and step_sizes.all() else ["a pattern or one of its itemsets is empty"])
        offsets = (np.append(0, each.cumsum()) for each in (step_sizes, sizes))
        if "utility" in columns:
            scores = np.rint(columns["utility"].to_numpy() * UNITS)
        else:
            scores = sum(column.to_numpy() for name, column in columns.items() if name in _SUPPORTS)
        steps, patterns = offsets
        return Rows(
            Block(coded.dictionary, coded.indices.to_numpy(), steps, patterns), scores.astype(np.int64)
        )

    def spelled(self, rows: Iterable[int], items: list[Any]) -> Iterator[Pattern]:
        codes, steps, offsets = self.block.codes, self.block.step_offsets, self.block.sequence_offsets
        for row in rows:
            edges = itertools.pairwise(steps[offsets[row] : offsets[row + 1] + 1].tolist())
            yield as_pattern(map(items.__getitem__, codes[low:high].tolist()) for low, high in edges)

    def survey(self, table: pa.Table, size: int, seed: int, has_top_k: bool) -> Survey:
        items = self.block.items.to_pylist()
        lots = np.random.default_rng([seed, len(self.block.codes), abs(int(self.scores.sum()))]).random(
            len(table)
        )
        drawn = np.argpartition(lots, min(size, len(lots) - 1))[:size]
        numbers = table.select([name for name in table.column_names if name not in _PATTERNS])
        sample = zip(lots[drawn], self.spelled(drawn, items), numbers.take(drawn).to_pylist(), strict=True)
        least = int(self.scores.min())
        lowest = self.spelled(np.flatnonzero(self.scores == least) if has_top_k else [], items)
        tested = [table["p_value"].to_numpy()] if "p_value" in table.column_names else []
        return Survey(
            len(table),
            list(sample),
            max((rank(pattern, least) for pattern in lowest), default=None),
            [np.unique(p_values, return_counts=True) for p_values in tested],
        )

    def equal_to(self, patterns: Iterable[Pattern]) -> Lookup:
        """A hash of the items and their places picks the rows that are worth spelling out."""
        block, items = self.block, self.block.items.to_pylist()
        weights = np.random.default_rng(0).integers(1 << 32, size=len(items))
        weight_of, wanted = dict(zip(items, weights.tolist(), strict=True)), set(patterns)
        hashes = [
            sum(place * weight_of.get(item, 0) for place, itemset in enumerate(each, 1) for item in itemset)
            for each in wanted
        ]
        offsets, own = block.sequence_offsets.astype(np.int64), weights[block.codes]
        if len(own) > offsets[-1]:
            own = np.add.reduceat(own, block.step_offsets[:-1])
        own *= np.arange(1, len(own) + 1) - np.repeat(offsets[:-1], np.diff(offsets))
        alike = pc.is_in(np.add.reduceat(own, offsets[:-1]), pa.array(hashes, pa.int64())).to_numpy(False)
        found = defaultdict(list)
        for pattern in self.spelled(np.flatnonzero(alike), items):
            if pattern in wanted:
                found[pattern].append(pattern)
        return found

    def standing_for(self, supports: dict[Pattern, int], kind: str, bounds: Bounds) -> Lookup:
        """For each pattern, some rows that would make it redundant in a result of this kind."""
        block, items = self.block, self.block.items.to_pylist()
        index = Index(_in_full(Flat(items, block.codes, block.step_offsets, block.sequence_offsets), bounds))
        bit_of = {item: 1 << code % 63 for code, item in enumerate(items)}
        signatures = np.zeros(len(block), np.int64)
        np.bitwise_or.at(signatures, owners(block.event_offsets), 1 << block.codes.astype(np.int64) % 63)
        found = {}
        for pattern, support in supports.items():
            if kind == "generator":
                rows = np.flatnonzero(self.scores == support)
                signature = sum(
                    {bit_of.get(item, 0) for itemset in in_full(pattern, bounds) for item in itemset}
                )
                alike = self.spelled(rows[signatures[rows] & ~signature == 0], items)
                related: Iterable[Pattern] = (
                    row for row in alike if is_within(row, in_full(pattern, bounds))
                )
            else:
                rows, _ = index.holders(pattern)
                related = self.spelled(
                    rows if kind == "maximal" else rows[self.scores[rows] == support], items
                )
            found[pattern] = list(itertools.islice(filter(pattern.__ne__, related), _MOST_RELATIVES))
        return found


def _in_full(patterns: Flat, bounds: Bounds) -> Flat:
    if not bounds.has_hierarchy:
        return patterns
    steps = [
        in_full((tuple(patterns.items[code] for code in patterns.codes[low:high]),), bounds)[0]
        for low, high in itertools.pairwise(patterns.step_offsets)
    ]
    items, codes = np.unique([item for step in steps for item in step], return_inverse=True)
    return Flat(items.tolist(), codes, np.cumsum([0, *map(len, steps)]), patterns.sequence_offsets)


def merged(lookups: Iterable[Lookup]) -> Lookup:
    total: Lookup = defaultdict(list)
    for lookup in lookups:
        for pattern, rows in lookup.items():
            total[pattern] = (total[pattern] + rows)[:_MOST_RELATIVES]
    return total
