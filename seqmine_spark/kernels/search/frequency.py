"""The steps of a search by support: find where a pattern ends, and list its frequent children.

They start horizontally, and a subtree goes into the table once that is cheaper.
"""

from seqmine_spark.kernels.runtime.jit import inlined, wide
from seqmine_spark.kernels.runtime.vectors import lowest_bit, popcount
from seqmine_spark.kernels.search import absorption, children, prefixspan, steering
from seqmine_spark.kernels.search.events import JOINS, Database
from seqmine_spark.kernels.search.giants import giants_holding
from seqmine_spark.kernels.search.state import FREE, NEVER, Workspace
from seqmine_spark.kernels.vertical.tables import Table, gather, replaceable


@replaceable
def locate(table: Table, db: Database, space: Workspace, depth: int) -> bool:
    """Find where the pattern at `depth` ends. False if it, and all below it, can be passed over."""
    settings, frames = space.settings[0], space.stack.frames
    node = frames[depth]
    settings.work += children.NODE_WORK
    node.giants = giants_holding(db, space.giants, frames, depth, settings) if frames[depth - 1].giants else 0
    if depth == 1:
        node.support = prefixspan.first_ends(db, space.ends, node, settings.all_ends) + popcount(node.giants)
    if node.missing and not node.in_table:
        node.support = prefixspan.keep_before(db.links, space.ends, space.last_required, node) + popcount(
            node.giants
        )
    node.worth = node.support
    if node.support < settings.threshold:
        return False
    if len(space.heap) and steering.rank(node.support, depth, settings) < space.heap[0]:
        return False
    if node.in_table:
        _descend(table, space, depth)
    return len(space.marks) == 0 or not absorption.is_absorbed(
        db, space.ends, space.stack, space.marks, depth, settings
    )


@inlined
def _descend(table: Table, space: Workspace, depth: int) -> None:
    token = space.stack.frames[depth].token
    slot = wide(space.projection.slot_of[token >> 1])
    table.descend(depth - space.settings[0].table_base, slot, token & JOINS != 0)


@replaceable
def expand(table: Table, db: Database, space: Workspace, depth: int) -> None:
    """List the frequent children of the pattern at `depth`, ready to be located."""
    settings, stack, guide = space.settings[0], space.stack, space.guide
    node = stack.frames[depth]
    listed, lacking = 0, steering.lacking_roles(node) if settings.hereditary and node.guide == FREE else 0
    node.last_tests, node.tests_before = settings.tests - node.tests_before, settings.tests
    if node.in_table:
        # The few items that a filter still asks for are tested first, since most nodes have none.
        for roles in (lacking, 0):
            node.children_to = node.children_from
            tests = children.offer_tested(table, space, depth, roles)
            settings.tests += tests
            settings.work += (tests + 2) * (int(settings.vectors) + children.TEST_WORK)
            if not roles or not steering.can_pass_below(node, stack.children, stack.items):
                break
    else:
        joins, least = node.itemset_size < settings.max_itemset_size, children.least_support(node, settings)
        listed = prefixspan.list_extensions(db.tokens, db.links, space.ends, space.extensions, node, joins)
        frequent = prefixspan.count_extensions(space.extensions, listed, space.counters, least)
        children.offer_counted(space.counters, frequent, guide, stack.children, node, least)
        settings.work += listed * children.EVENT_WORK + (node.ends_to - node.ends_from) * children.END_WORK
    if node.giants:
        children.add_giants(db, space.giants, stack, depth, settings)
    if lacking and not steering.can_pass_below(node, stack.children, stack.items):
        node.children_to = node.children_from
    if not node.in_table:
        counters = space.counters.of_token
        if node.children_to > node.children_from:
            if settings.tables != NEVER and children.prefers_table(
                space.projection, counters, guide, stack, depth, listed, settings
            ):
                node.in_table = _load_table(db, table, space, depth)
            if not node.in_table:
                prefixspan.project(
                    space.extensions, listed, space.ends, counters, stack.children, node, settings.all_ends
                )
        prefixspan.clear(counters, space.extensions.tokens, listed)


@inlined
def _load_table(db: Database, table: Table, space: Workspace, depth: int) -> bool:
    """Load what follows the pattern at `depth`. If its last itemset may grow, spell that in the table."""
    settings, node = space.settings[0], space.stack.frames[depth]
    joins = False
    for index in range(node.children_from, node.children_to):
        joins |= space.stack.children[index].token & JOINS != 0
    settings.table_base = depth - joins * node.itemset_size
    lanes = gather(db.tokens, db.links, space.ends.events, node, space.projection, joins)
    if not table.load(space.projection, lanes, settings.slots, settings.max_length - settings.table_base):
        return False
    for member in range(settings.table_base + 1, depth + 1):
        _descend(table, space, member)
    return True


@replaceable
def list_holders(table: Table, db: Database, space: Workspace, depth: int) -> int:
    """List the sequences that hold the pattern at `depth`. Returns how many there are."""
    node = space.stack.frames[depth]
    if space.stack.frames[depth - 1].in_table:
        count = table.holding(depth - space.settings[0].table_base, space.holders)
    else:
        count = prefixspan.holding(db.links, space.ends.events, node, space.holders)
    giants = node.giants
    while giants:
        space.holders[count] = space.giants.sequences[lowest_bit(giants)]
        count, giants = count + 1, giants & (giants - 1)
    return count
