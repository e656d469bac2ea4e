"""Shares a search among tasks by estimated cost, splitting any prefix that is too much for one."""

import heapq
import math
from typing import NamedTuple

import numpy as np

from seqmine_spark.kernels.runtime.jit import Array
from seqmine_spark.model.tree import ROOT, Tree
from seqmine_spark.search.index import Index
from seqmine_spark.search.problem import Problem
from seqmine_spark.search.runner import Search
from seqmine_spark.search.sizing.estimate import WORK_PER_SECOND, thinned
from seqmine_spark.search.trie import Trie
from seqmine_spark.search.workspace import Mode

ROW_WORK = 1500
"""What it costs to hand one pattern to Spark and write it."""

_PREFIXES_PER_TASK = 4
_SAMPLE_SIZE = 6
_MOST_ROUNDS = 16
_WORK_TO_PLAN_TOP = 4 * WORK_PER_SECOND


class Shares(NamedTuple):
    """Tasks that between them report, once, every pattern that starts with one of some prefixes."""

    tree: Tree
    is_split: Array
    owners: Array
    """The task of each reported node. That of a split node also takes the children that the tree lacks."""

    @property
    def tasks(self) -> int:
        return int(self.owners.max(initial=0)) + 1

    def trie(self, task: int, alphabet: int) -> Trie:
        nodes, rows = self.tree.nodes, self.tree.reported[self.owners == task]
        split = rows[self.is_split[rows]]
        is_unseen, known = np.ones((len(split), 2 * alphabet), bool), np.isin(nodes["parent"], split)
        is_unseen[np.searchsorted(split, nodes["parent"][known]), nodes["token"][known]] = False
        parents, tokens = np.nonzero(is_unseen)
        tree = _grown(self.tree, split[parents], tokens)
        share = tree.only(np.append(rows, np.arange(len(nodes), len(tree))))
        opens = np.zeros(len(share), bool)
        opens[share.reported] = np.append(~self.is_split[rows], np.ones(len(tokens), bool))
        return Trie.of(share, opens)


def plan(index: Index, problem: Problem, mode: Mode, prefixes: Tree, tasks: int) -> Shares:
    """For at most so many tasks. The index may be a sample, with the threshold scaled to it."""
    tree, fresh = prefixes, prefixes.reported
    costs, is_split = np.zeros(len(tree)), np.zeros(len(tree), bool)
    if tasks == 1:
        return Shares(tree, is_split, np.zeros(len(fresh), np.int64))
    # No guard has passed a search for top_k: at its first threshold it may be endless, and so may a sample.
    budget = _WORK_TO_PLAN_TOP if mode.top_k else math.inf
    few, scaled, stride = thinned(index, problem)
    rough = Search(few, scaled, mode._replace(sample_size=_SAMPLE_SIZE, top_k=0))
    for attempt in range(_MOST_ROUNDS):
        costs[fresh], own_costs, children = _probe(rough, tree, fresh, stride, budget)
        if rough.work > budget:
            costs[fresh] = 1
            break
        fair = costs.sum() / tasks / _PREFIXES_PER_TASK
        # Each task that gets a child reads the parent again, so splitting must save more than that.
        heavy = fresh[(costs[fresh] > fair) & (costs[fresh] > 3 * own_costs)]
        children = children[np.isin(children["parent"], heavy)]
        if not len(children) or attempt == _MOST_ROUNDS - 1:
            break
        is_split[heavy], costs[heavy] = True, own_costs[np.searchsorted(fresh, heavy)]
        fresh = len(tree) + np.arange(len(children))
        tree = _grown(tree, children["parent"], children["token"])
        costs, is_split = np.pad(costs, (0, len(fresh))), np.pad(is_split, (0, len(fresh)))
    return Shares(tree, is_split, _deal(costs[tree.reported], tasks))


def plan_roughly(index: Index, prefixes: Tree, tasks: int) -> Shares:
    """By how common each prefix's last item is, for a search so short that probing it would not pay."""
    holders = index.block.counted[0]["sequences"][prefixes.nodes["token"][prefixes.reported] >> 1]
    return Shares(prefixes, np.zeros(len(prefixes), bool), _deal(holders.astype(float) ** 2, tasks))


def _grown(tree: Tree, parents: Array, tokens: Array) -> Tree:
    """With these children, which are reported."""
    nodes = tree.nodes
    return Tree.of(
        np.append(nodes["parent"], parents),
        np.append(nodes["token"], tokens),
        np.append(nodes["length"], nodes["length"][parents] + 1),
        np.append(nodes["reported"], np.ones(len(tokens), bool)),
    )


def _probe(
    search: Search, tree: Tree, prefixes: Array, stride: int, budget: float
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


def _deal(costs: Array, tasks: int) -> Array:
    """The costliest first, each to the task that has least so far."""
    loads = [(0.0, task) for task in range(tasks)]
    owner = np.empty(len(costs), np.int64)
    for row in np.argsort(-costs, kind="stable").tolist():
        load, owner[row] = loads[0]
        heapq.heapreplace(loads, (load + costs[row] + 1, loads[0][1]))
    return owner
