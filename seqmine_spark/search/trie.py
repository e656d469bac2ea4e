"""Given patterns, laid out for a search to follow."""

from dataclasses import dataclass

import numpy as np

from seqmine_spark.kernels.runtime.jit import Array
from seqmine_spark.kernels.search.state import TRIE_NODE
from seqmine_spark.model.tree import Tree


@dataclass(frozen=True)
class Trie:
    """A merged tree for a search to follow."""

    tree: Tree
    nodes: Array
    first_level: int

    @property
    def longest(self) -> int:
        return int(self.tree.nodes["length"].max(initial=0))

    @staticmethod
    def of(tree: Tree, opens: Array | bool = False) -> "Trie":
        """The search goes on freely below the nodes that `opens` marks."""
        return Trie.placing(tree, opens)[0]

    @staticmethod
    def placing(tree: Tree, opens: Array | bool = False) -> tuple["Trie", Array]:
        """The trie, and the place in it of each of the tree's nodes."""
        merged, places = tree.merged_with_places()
        offsets, nodes = merged.child_offsets(), np.zeros(len(merged), TRIE_NODE)
        nodes["token"], nodes["reports"] = merged.nodes["token"], merged.nodes["reported"]
        nodes["children_from"], nodes["children_to"] = offsets[1:-1], offsets[2:]
        nodes["opens"][places[np.broadcast_to(opens, len(tree))]] = True
        return Trie(merged, nodes, int(offsets[1])), places

    @staticmethod
    def below(prefixes: Tree) -> "Trie":
        """The reported patterns, and everything that starts with one of them."""
        return Trie.of(prefixes, opens=prefixes.nodes["reported"])
