"""Shares a search among tasks by estimated cost, splitting any prefix that is too much for one."""

import heapq
import math

import numpy as np

from seqmine_spark.kernels.runtime.jit import Array
from seqmine_spark.model.tree import ROOT, Tree
from seqmine_spark.search.estimate import WORK_PER_SECOND, thinned
from seqmine_spark.search.index import Index
from seqmine_spark.search.problem import Problem
from seqmine_spark.search.runner import Search
from seqmine_spark.search.trie import Trie
from seqmine_spark.search.workspace import Mode

ROW_WORK = 1500
"""What it costs to hand one pattern to Spark and write it."""

_PREFIXES_PER_TASK = 4
_SAMPLE_SIZE = 6
_MOST_ROUNDS = 16
_WORK_TO_PLAN_TOP = 4 * WORK_PER_SECOND


def plan(index: Index, problem: Problem, mode: Mode, prefixes: Tree, tasks: int) -> list[Trie]:
    """At most `tasks` tries that between them report, once, every pattern that starts with a prefix."""
    if tasks == 1:
        return [Trie.below(prefixes)]
    # No guard has passed a search for top_k: at its first threshold it may be endless, and so may a sample.
    budget = _WORK_TO_PLAN_TOP if mode.top_k else math.inf
    mode = mode._replace(sample_size=_SAMPLE_SIZE, top_k=0)
    few, scaled, stride = thinned(index, problem)
    rough = Search(few, scaled, mode)
    tree, fresh = prefixes, prefixes.reported
    costs, is_split = np.zeros(len(tree)), np.zeros(len(tree), bool)
    for attempt in range(_MOST_ROUNDS):
        costs[fresh], own_costs, _ = _probe(rough, tree, fresh, stride, budget)
        if rough.work > budget:
            costs[fresh] = 1
            break
        fair = costs.sum() / tasks / _PREFIXES_PER_TASK
        # Each task that gets a child reads the parent again, so splitting must save more than that.
        heavy = fresh[(costs[fresh] > fair) & (costs[fresh] > 3 * own_costs)]
        if not len(heavy) or attempt == _MOST_ROUNDS - 1:
            break
        longest = min(
            int(tree.nodes["length"][heavy].max()) + 1, index.longest_pattern(problem.least_sequences)
        )
        children = _probe(Search(index, problem, mode._replace(sample_size=1), longest), tree, heavy, 1)[2]
        if not len(children):
            break
        is_split[heavy], costs[heavy] = True, own_costs[np.searchsorted(fresh, heavy)]
        fresh = len(tree) + np.arange(len(children))
        nodes = np.concatenate([tree.nodes, children], dtype=tree.nodes.dtype)
        tree = Tree.of(nodes["parent"], nodes["token"], nodes["length"], nodes["reported"])
        costs, is_split = (
            np.append(costs, np.zeros(len(fresh))),
            np.append(is_split, np.zeros(len(fresh), bool)),
        )
    shares = (tree.reported[share] for share in _deal(costs[tree.reported], tasks))
    return [_trie(tree, rows, is_split) for rows in shares if len(rows)]


def _probe(
    search: Search, tree: Tree, prefixes: Array, stride: int, budget: float = math.inf
) -> tuple[Array, Array, Array]:
    """Each prefix's estimated cost, its own node's part of that, and the nodes of their children."""
    deepest = tree.nodes["length"][prefixes].max(initial=0) + 1
    tops, weights = [tree], [np.zeros((2, len(tree)))]
    for batch in search.steps(Trie.below(tree.only(prefixes))):
        if search.work > budget:
            break
        if batch is None:
            continue
        own = stride * search.weights[:, 1] + ROW_WORK * search.weights[:, 0] * batch.nodes["reported"]
        rows = np.flatnonzero(batch.nodes["length"] <= deepest)
        tops.append(batch.only(rows))
        weights.append(np.stack([batch.subtree_sums(own), own])[:, rows])
    sample, places = Tree.concatenate(tops).merged_with_places()
    costs, own = (np.bincount(places, each) for each in np.hstack(weights))
    parents = sample.nodes["parent"]
    prefix_of = np.full(len(sample) + 1, ROOT)
    prefix_of[places[prefixes]] = prefixes
    children = sample.nodes[prefix_of[parents] != ROOT]
    children["parent"], children["reported"] = prefix_of[children["parent"]], True
    return costs[places[prefixes]], own[places[prefixes]], children


def _deal(costs: Array, tasks: int) -> list[Array]:
    """The costliest first, each to the task that has least so far."""
    loads = [(0.0, task) for task in range(tasks)]
    owner = np.empty(len(costs), np.int64)
    for row in np.argsort(-costs, kind="stable").tolist():
        load, owner[row] = loads[0]
        heapq.heapreplace(loads, (load + costs[row], loads[0][1]))
    return [np.flatnonzero(owner == task) for task in range(tasks)]


def _trie(tree: Tree, rows: Array, is_split: Array) -> Trie:
    share = tree.only(rows)
    opens = np.zeros(len(share), bool)
    opens[share.reported] = ~is_split[rows]
    return Trie.of(share, opens)
