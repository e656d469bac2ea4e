"""The few patterns that tell two groups apart, each beyond its parts and those before it (Webb 2007, 2008).

Any pattern may be tested, so the level of significance is shared among all that there could be. A share
shrinks with each item, and more with a rare one. Labels have no say in it, so no search can spend too much.
"""

from collections.abc import Iterator
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from seqmine_spark.kernels.runtime.jit import Array
from seqmine_spark.model.arrays import offsets_of, owners, ranges
from seqmine_spark.model.block import Block
from seqmine_spark.model.tree import Tree
from seqmine_spark.search.index import Index
from seqmine_spark.search.matching.counting import aligned, count
from seqmine_spark.search.matching.matches import Matcher
from seqmine_spark.search.problem import Problem
from seqmine_spark.search.runner import Search
from seqmine_spark.search.trie import Trie

TARGET_SUPPORT = "target_support"
LEVEL = 0.05
FEWEST_HOLDERS = 5
_LONGEST, _BEAM, _CANDIDATES = 8, 150, 2000


class Groups(NamedTuple):
    """The sizes of two groups, or of many such pairs."""

    targets: Array | int
    others: Array | int

    def evidence(self, inside: Array, outside: Array) -> Array:
        """The log of the likelihood ratio, near that of 1 / p. Negative if the targets hold it less."""
        cells = np.array([inside, outside, self.targets - inside, self.others - outside], float)
        sums = (cells[0] + cells[1], cells[2] + cells[3], cells[0] + cells[2], cells[1] + cells[3])
        ratio = sum(map(_x_log_x, cells)) - sum(map(_x_log_x, sums)) + _x_log_x(cells.sum(axis=0))
        signed: Array = np.maximum(ratio, 0) * np.sign(cells[0] * cells[3] - cells[1] * cells[2])
        return signed


class Difference(NamedTuple):
    patterns: Block
    log_shares: Array
    """Of the level of significance."""


def differences(block: Block, problem: Problem) -> Difference:
    """The strongest first. The block is over the problem's items, and tallies its targets."""
    is_target = block.tallied[TARGET_SUPPORT].astype(bool)
    groups, costs = Groups(int(is_target.sum()), int((~is_target).sum())), _item_costs(block)
    found = _strongest(Tree.concatenate(list(_searched(block, problem, groups))), groups, _CANDIDATES)
    rows = found.reported[np.argsort(-abs(_evidence(found, groups)[found.reported]), kind="stable")]
    patterns, inside = found.spell(rows, problem.items), found.tally(TARGET_SUPPORT)[rows].astype(np.int64)
    outside, needed = found.nodes["score"][rows] - inside, _costs(patterns, costs) - np.log(LEVEL)
    is_strong = _beyond_chance(groups.evidence(inside, outside)) > needed
    patterns = patterns.take(np.flatnonzero(is_strong))
    inside = inside[is_strong]
    outside = outside[is_strong]
    patterns = patterns.take(
        np.flatnonzero(_beat_their_parts(patterns, inside, outside, block, problem, groups, costs))
    )
    picked = patterns.take(_independent(patterns, _costs(patterns, costs), block, problem, is_target))
    return Difference(picked, -_costs(picked, costs))


def _searched(block: Block, problem: Problem, groups: Groups) -> Iterator[Tree]:
    """The strongest of each length. All pairs are tried, and then what extends the strong or the common."""
    index, beam = Index(block, problem.constraints, max_outliers=0), Tree.of_items(len(problem.items))
    for length in range(1, min(problem.query.max_length or _LONGEST, _LONGEST) + 1):
        leaders = wanted = Tree.concatenate([])
        for batch in Search(index, problem, longest=length).batches(Trie.below(beam)):
            is_last = batch.nodes["length"] == length
            wanted = _strongest(Tree.concatenate([wanted, batch.reporting(is_last)]), groups, _CANDIDATES)
            leaders = Tree.concatenate([leaders, batch.only(np.flatnonzero(is_last))])
            rows = leaders.reported
            scores = abs(_evidence(leaders, groups)[rows]), leaders.nodes["score"][rows]
            leaders = leaders.only(
                np.union1d(*(rows[np.argsort(-each, kind="stable")[:_BEAM]] for each in scores))
            )
        yield wanted
        beam = leaders if length > 1 else beam
        if not len(beam):
            return


def _beat_their_parts(
    patterns: Block,
    inside: Array,
    outside: Array,
    block: Block,
    problem: Problem,
    groups: Groups,
    costs: Array,
) -> Array:
    """Among the holders of the pattern without any one item, it must still tell the groups apart."""
    pattern_of, sizes = owners(patterns.event_offsets), np.diff(patterns.event_offsets).astype(np.int64)
    left_out = np.flatnonzero(sizes[pattern_of] > 1)
    whole, beats = pattern_of[left_out], np.ones(len(patterns), bool)
    if not len(whole):
        return beats
    events = ranges(patterns.event_offsets[whole], patterns.event_offsets[whole + 1])
    events = events[events != np.repeat(left_out, sizes[whole])]
    offsets, steps = offsets_of(sizes[whole] - 1), owners(patterns.step_offsets)[events]
    opens_step = np.append(True, steps[1:] != steps[:-1])
    opens_step[offsets[:-1]] = True
    step_offsets = np.append(np.flatnonzero(opens_step), len(events)).astype(np.uint32)
    parts = Tree.spelling(
        Block(problem.items, patterns.codes[events], step_offsets, offsets_of(opens_step)[offsets])
    )
    counting = Problem.counting(problem.items, problem.constraints, problem.query.task_memory)
    counts = aligned(count(block, counting, Trie.of(parts)), parts)
    targets = counts.tally(TARGET_SUPPORT)[parts.reported].astype(np.int64)
    others = counts.nodes["score"][parts.reported] - targets
    # Under a gap limit a part can be rarer than the whole, and then does not explain it.
    is_wider = (targets >= inside[whole]) & (others >= outside[whole])
    within = Groups(np.maximum(targets, inside[whole]), np.maximum(others, outside[whole]))
    evidence = within.evidence(inside[whole], outside[whole])
    is_same_way = evidence * groups.evidence(inside, outside)[whole] > 0
    adds = is_same_way & (_beyond_chance(evidence) > costs[patterns.codes[left_out]] - np.log(LEVEL))
    beats[whole[is_wider & ~adds]] = False
    return beats


def _independent(patterns: Block, costs: Array, block: Block, problem: Problem, is_target: Array) -> Array:
    """Those that are significant among sequences alike in the earlier ones (Cochran, Mantel and Haenszel)."""
    paths = Tree.spelling(patterns)
    trie, places = Trie.placing(paths)
    matcher = Matcher(block, problem.items, problem.constraints, problem.query.task_memory)
    holders = {each.node: each.sequences for each in matcher.each(trie)} if len(patterns) else {}
    picked, item_sets, strata = list[int](), set[frozenset[int]](), np.zeros(len(block), np.int64)
    sizes, targets = np.array([len(block)]), np.array([is_target.sum()])
    for row, node in enumerate(places[paths.reported].tolist()):
        items = frozenset(
            patterns.codes[patterns.event_offsets[row] : patterns.event_offsets[row + 1]].tolist()
        )
        held, rates = np.bincount(strata[holders[node]], minlength=len(sizes)), targets / sizes
        excess = abs(is_target[holders[node]].sum() - held @ rates)
        variance = (held * (sizes - held) / np.maximum(sizes - 1, 1)) @ (rates * (1 - rates))
        least = -NormalDist().inv_cdf(max(LEVEL * np.exp(-costs[row]) / 2, 1e-300))
        # The same items in another order are the other side of one difference.
        if picked and (items in item_sets or excess - 0.5 <= least * np.sqrt(variance)):
            continue
        picked.append(row)
        item_sets.add(items)
        if len(picked) == problem.query.top_k:
            break
        strata *= 2
        strata[holders[node]] += 1
        _, strata, sizes = np.unique(strata, return_inverse=True, return_counts=True)
        targets = np.bincount(strata, is_target)
    return np.array(picked, np.int64)


def _strongest(tree: Tree, groups: Groups, count: int) -> Tree:
    rows = tree.reported
    return tree.only(np.sort(rows[np.argsort(-abs(_evidence(tree, groups)[rows]), kind="stable")[:count]]))


def _evidence(tree: Tree, groups: Groups) -> Array:
    inside = tree.tally(TARGET_SUPPORT).astype(np.int64)
    return groups.evidence(inside, tree.nodes["score"] - inside)


def _beyond_chance(evidence: Array) -> Array:
    """About the log of 1 / p, from the tail of the chi-squared distribution."""
    logs: Array = abs(evidence) + np.log1p(np.pi * abs(evidence)) / 2
    return logs


def _item_costs(block: Block) -> Array:
    """The log of what an item divides a pattern's share by. All shares add up to at most 1."""
    holders = np.maximum(block.counted[0]["sequences"], 1)
    ways_to_add = 1 if block.is_flat else 2
    costs: Array = np.log(2 * ways_to_add * holders.sum() / holders)
    return costs


def _costs(patterns: Block, item_costs: Array) -> Array:
    return np.bincount(owners(patterns.event_offsets), item_costs[patterns.codes], len(patterns))


def _x_log_x(counts: Array) -> Array:
    products: Array = counts * np.log(np.maximum(counts, 1))
    return products
