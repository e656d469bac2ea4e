"""The depth-first search that every algorithm shares.

It either runs free, trying all extensions, or follows a guide: a tree of given patterns, which may open
into a free search at a leaf. Counting known patterns, and mining one task's prefixes, are both guided
searches.
"""

from seqmine_spark.kernels.runtime.jit import inlined, kernel, wide
from seqmine_spark.kernels.search import steering
from seqmine_spark.kernels.search.events import Database
from seqmine_spark.kernels.search.frequency import expand, list_holders, locate
from seqmine_spark.kernels.search.state import FREE, Output, Workspace
from seqmine_spark.kernels.vertical.tables import Table

DONE, PAUSED, OUTPUT_FULL, STACK_FULL, REPORTED = range(5)


@kernel
def search(db: Database, table: Table, space: Workspace, out: Output, pause_at: int) -> int:
    """Go on until the work done reaches `pause_at`, or there is another reason to return."""
    settings, frames, items = space.settings[0], space.stack.frames, space.stack.items
    while True:
        parent, depth = frames[settings.depth], settings.depth + 1
        if parent.next_child >= parent.stop_child:
            if depth == 1:
                return DONE
            items[parent.token >> 1].uses -= 1
            settings.depth -= 1
            continue
        if settings.found == len(out.nodes):
            return OUTPUT_FULL
        if parent.ends_top > settings.ends_room or parent.children_to > settings.children_room:
            return STACK_FULL
        if settings.work >= pause_at:
            return PAUSED

        node, child = frames[depth], space.stack.children[parent.next_child]
        parent.next_child += 1
        node.token, node.support, node.guide = child.token, child.support, child.guide
        node.ends_from, node.ends_to = child.ends_from, child.ends_to
        node.ends_top, node.in_table, node.weight = parent.ends_top, parent.in_table, parent.weight
        node.children_from = node.children_to = parent.children_to
        item, work_before = items[node.token >> 1], settings.work
        if not steering.admit(node, parent, item, settings):
            continue
        if not locate(table, db, space, depth):
            continue

        reported = steering.passes(node, depth, settings)
        reported &= node.guide == FREE or space.guide[node.guide].reports
        _emit(db, table, space, out, depth, reported)
        if node.guide != FREE and space.guide[node.guide].opens:
            node.guide = FREE
            settings.prefix += 1
        item.uses += 1
        settings.depth = depth
        drawn = (
            len(space.strata) == 0
            or node.guide != FREE
            or steering.draw(space.strata, node, parent, depth, settings)
        )
        is_leaf = (
            node.guide != FREE
            and space.guide[node.guide].children_from == space.guide[node.guide].children_to
        )
        if drawn and depth < settings.max_length and not is_leaf:
            expand(table, db, space, depth)
        node.next_child, node.stop_child = node.children_from, node.children_to
        if len(out.weights):
            out.weights[node.row, 0] = parent.weight
            out.weights[node.row, 1] = drawn * node.weight * (settings.work - work_before)
        if reported and settings.pauses_at_reports:
            return REPORTED


@inlined
def _emit(db: Database, table: Table, space: Workspace, out: Output, depth: int, reported: bool) -> None:
    settings, node = space.settings[0], space.stack.frames[depth]
    node.row = settings.found
    settings.found += 1
    row = out.nodes[node.row]
    row.parent, row.token, row.length = space.stack.frames[depth - 1].row, node.token, depth
    row.reported, row.support = reported, node.worth
    if reported and len(space.heap) and steering.rank(node.worth, depth, settings) > space.heap[0]:
        steering.raise_bar(space.heap, steering.rank(node.worth, depth, settings), settings)
    if len(db.keys):
        holders = space.holders[: list_holders(table, db, space, depth)]
        for column in range(len(db.keys)):
            total = 0
            for sequence in holders:
                total += wide(db.keys[column, sequence])
            out.tallies[node.row, column] = total
