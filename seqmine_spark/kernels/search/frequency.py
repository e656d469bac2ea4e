"""The steps of a search by support: find where a pattern ends, and list its frequent children.

They start horizontally, and a subtree goes into the table once that is cheaper.
"""

from seqmine_spark.kernels.runtime.jit import inlined, wide
from seqmine_spark.kernels.runtime.vectors import lowest_bit, popcount
from seqmine_spark.kernels.search import (
    backward_extension,
    children,
    occurrences,
    prefixspan,
    pruning,
    windows,
)
from seqmine_spark.kernels.search.events import JOINS, Database
from seqmine_spark.kernels.search.outliers import outliers_holding
from seqmine_spark.kernels.search.state import FREE, NEVER, Workspace
from seqmine_spark.kernels.vertical.tables import Table, gather, gather_listed, replaceable


@replaceable
def locate(table: Table, db: Database, space: Workspace, depth: int) -> bool:
    """Find where the pattern at `depth` ends. False if it, and all below it, can be passed over."""
    criteria, method, frames = space.criteria[0], space.method[0], space.stack.frames
    node = frames[depth]
    space.progress[0].work += children.NODE_WORK
    node.outliers = (
        outliers_holding(db, space.outliers, space.stack, depth) if frames[depth - 1].outliers else 0
    )
    if depth == 1:
        node.support = prefixspan.first_ends(
            db, space.ends, node, method.all_ends, method.keeps_starts
        ) + popcount(node.outliers)
    elif len(db.packed):
        node.support = windows.support(db.packed, db.links, space.ends.events, node)
    elif method.short_windows and not method.keeps_starts:
        node.support = prefixspan.holding(db.links, space.ends.events, node, space.holders)
    if node.missing and not node.in_table:
        node.support = prefixspan.keep_before(db.links, space.ends, space.last_required, node) + popcount(
            node.outliers
        )
    if method.keeps_starts:
        node.support = occurrences.support(db.links, space.ends, node, criteria.least_repeats)
    node.score = node.bound = node.support
    if node.support < criteria.threshold:
        return False
    if len(space.heap) and pruning.rank(node.support, depth, criteria) < space.heap[0]:
        return False
    if node.in_table:
        _descend(table, space, depth)
    return len(space.marks) == 0 or not backward_extension.extends_backward(
        db, space.ends, space.stack, space.marks, depth, method, space.backward_scan[0]
    )


@inlined
def _descend(table: Table, space: Workspace, depth: int) -> None:
    token = space.stack.frames[depth].token
    slot = wide(space.projection.slot_of[token >> 1])
    table.descend(depth - space.vertical[0].base, slot, token & JOINS != 0)


@replaceable
def expand(table: Table, db: Database, space: Workspace, depth: int) -> None:
    """List the frequent children of the pattern at `depth`, ready to be located."""
    criteria = space.criteria[0]
    method = space.method[0]
    progress = space.progress[0]
    vertical = space.vertical[0]
    stack, trie, node, counters = space.stack, space.trie, space.stack.frames[depth], space.counters.of_token
    listed, lacking = 0, pruning.lacking_roles(node) if method.hereditary and node.trie_node == FREE else 0
    node.last_tests, node.tests_before = vertical.tests - node.tests_before, vertical.tests
    if node.in_table:
        # The few items that a filter still asks for are tested first, since most nodes have none.
        for roles in (lacking, 0):
            node.children_to = node.children_from
            tests = children.offer_tested(table, space, depth, roles)
            vertical.tests += tests
            progress.work += (tests + 2) * (int(vertical.vectors) + children.TEST_WORK)
            if not roles or not pruning.can_pass_below(node, stack.children, stack.items):
                break
    else:
        joins, least = node.itemset_size < criteria.max_itemset_size, children.least_support(node, criteria)
        if len(db.packed):
            listed = windows.list_extensions(db.packed, space.ends.events, space.extensions, node)
        elif method.short_windows:
            listed = prefixspan.list_windows(
                db, space.ends, space.extensions, node, joins, method.keeps_starts
            )
        else:
            listed = prefixspan.list_suffixes(db.tokens, db.links, space.ends, space.extensions, node, joins)
        if method.short_windows:
            prefixspan.count_ends(space.extensions, listed, counters)
        else:
            prefixspan.count_sequences(space.extensions, listed, counters)
        frequent = prefixspan.note_frequent(space.extensions, listed, space.counters.frequent, least)
        children.offer_counted(space.counters, frequent, trie, stack.children, node, least)
        progress.work += listed * children.EVENT_WORK + (node.ends_to - node.ends_from) * children.END_WORK
    if node.outliers:
        children.add_outliers(db, space.outliers, stack, depth, criteria)
    if lacking and not pruning.can_pass_below(node, stack.children, stack.items):
        node.children_to = node.children_from
    if not node.in_table:
        if node.children_to > node.children_from:
            if vertical.when != NEVER and children.prefers_table(
                space.projection, counters, trie, stack, depth, listed, criteria.max_length, vertical
            ):
                node.in_table = _load_table(db, table, space, depth, listed)
            if not node.in_table:
                prefixspan.make_room(counters, stack.children, node, method.all_ends)
                if method.all_ends and not method.short_windows:
                    prefixspan.place_every_end(space.extensions, listed, counters)
                prefixspan.project(space.extensions, listed, space.ends, counters)
        prefixspan.clear(counters, space.extensions.tokens, listed)


@inlined
def _load_table(db: Database, table: Table, space: Workspace, depth: int, listed: int) -> bool:
    """Load what follows the pattern at `depth`. If its last itemset may grow, spell that in the table."""
    criteria, vertical, node = space.criteria[0], space.vertical[0], space.stack.frames[depth]
    joins = False
    for index in range(node.children_from, node.children_to):
        joins |= space.stack.children[index].token & JOINS != 0
    vertical.base = depth - joins * node.itemset_size
    if space.method[0].flat:
        lanes = gather_listed(space.extensions, listed, space.projection)
    else:
        lanes = gather(db.tokens, db.links, space.ends.events, node, space.projection, joins)
    if not table.load(space.projection, lanes, vertical.slots, criteria.max_length - vertical.base):
        return False
    for member in range(vertical.base + 1, depth + 1):
        _descend(table, space, member)
    return True


@replaceable
def list_holders(table: Table, db: Database, space: Workspace, depth: int) -> int:
    """List the sequences that hold the pattern at `depth`. Returns how many there are."""
    node = space.stack.frames[depth]
    if space.stack.frames[depth - 1].in_table:
        count = table.holding(depth - space.vertical[0].base, space.holders)
    else:
        count = prefixspan.holding(db.links, space.ends.events, node, space.holders)
    outliers = node.outliers
    while outliers:
        space.holders[count] = space.outliers.sequences[lowest_bit(outliers)]
        count, outliers = count + 1, outliers & (outliers - 1)
    return count
