"""The best rules that fire at the end of each sequence of a block."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from seqmine_spark.kernels.runtime.jit import Array
from seqmine_spark.kernels.search.forecast import NEVER_SEEN, Forecast, LastSeen, RuleLists, search_and_fire
from seqmine_spark.kernels.search.giants import MAX_GIANTS
from seqmine_spark.kernels.search.state import Output
from seqmine_spark.model.arrays import offsets_of, owners, sort_order
from seqmine_spark.model.block import Block
from seqmine_spark.model.tree import Tree
from seqmine_spark.search.guide import Guide
from seqmine_spark.search.index import Index
from seqmine_spark.search.matches import Matcher
from seqmine_spark.search.problem import Problem
from seqmine_spark.search.reach import Reach
from seqmine_spark.search.runner import Search
from seqmine_spark.search.workspace import Mode

_COMMON = 1 / 8


@dataclass(frozen=True)
class Rules:
    """The best first. Each side is a node of the merged tree `sides`."""

    sides: Tree
    items: pa.Array
    antecedents: Array
    consequents: Array

    @cached_property
    def laid_out(self) -> tuple[Guide, Guide, RuleLists]:
        """A guide to the antecedents, one to the itemsets that end either side, and the rules over both."""
        sizes = np.bincount(self.antecedents, minlength=len(self.sides))
        itemsets, places = Guide.placing(self.sides.last_itemsets()[0])
        lists = RuleLists(
            offsets_of(sizes),
            sort_order(self.antecedents).astype(np.uint32),
            np.append(places[self.consequents], len(itemsets.tree)).astype(np.uint32),
            places[self.antecedents].astype(np.uint32),
        )
        return Guide.of(self.sides.reporting(sizes > 0)), itemsets, lists


class _Firing(Search):
    forecast: Forecast

    def run_kernel(self, out: Output, pause_at: int) -> int:
        return search_and_fire(self.index.database, self.table, self.space, out, pause_at, self.forecast)


def best_firing(
    block: Block, rules: Rules, reach: Reach, top_n: int, task_memory: int | None = None
) -> tuple[Array, Array, Array]:
    """The sequence, rank from 0, and rule of each prediction."""
    matcher, no_rule = Matcher(block, rules.items, reach, task_memory), len(rules.consequents)
    soonest, is_open = _next_steps(block, matcher.block, reach)
    index = Index(matcher.block, reach, 0 if reach.min_gap else MAX_GIANTS, span_until=soonest)
    guide, itemsets, lists = rules.laid_out
    mode = Mode(pauses_at_reports=True, shows_ends=not index.unlimited)
    search = _Firing(index, Problem.counting(rules.items, reach, task_memory), mode, guide.longest)
    chosen = np.full((len(block), top_n), no_rule, np.uint32)
    is_open = np.repeat(is_open, np.diff(matcher.block.step_offsets))
    search.forecast = Forecast(lists, _last_seen(matcher, itemsets), is_open, chosen)
    for _ in search.steps(guide):
        pass
    sequences, ranks = np.nonzero(chosen != no_rule)
    return sequences, ranks, chosen[sequences, ranks]


def _last_seen(matcher: Matcher, itemsets: Guide) -> LastSeen:
    everyone = np.arange(len(matcher.block), dtype=np.uint32)
    sequences, events = ([np.empty(0, kind)] * len(itemsets.tree) for kind in (np.uint32, np.int32))
    for node, holders, ends, _ in matcher.each(itemsets, last=True):
        sequences[node], events[node] = holders, ends.astype(np.int32)
        if len(holders) > _COMMON * len(everyone):
            sequences[node], events[node] = everyone, np.full(len(everyone), NEVER_SEEN, np.int32)
            events[node][holders] = ends
    offsets = offsets_of(np.array([len(each) for each in events]))
    return LastSeen(offsets, np.concatenate(sequences), np.concatenate(events))


def _next_steps(whole: Block, block: Block, reach: Reach) -> tuple[Array, Array]:
    """For each step of `block`: the soonest time of a step still to come, and whether it can follow."""
    assert whole.departures is not None and block.departures is not None
    past = whole.sequence_offsets[1:].astype(np.int64)[owners(block.sequence_offsets)]
    waits = np.maximum(whole.departures[past - 1] - block.departures, min(reach.min_gap or 0, 2**62))
    is_open = np.ones(len(past), bool)
    for limit in (reach.max_gap, reach.max_span):
        if limit is not None:
            is_open &= waits <= min(limit, 2**63 - 1)
    if block.positions is not None and reach.max_step is not None:
        is_open &= past - block.positions <= reach.max_step
    return block.departures + waits, is_open
