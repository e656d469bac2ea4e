"""The depth-first search that every algorithm shares.

It starts horizontally and hands each subtree to the table once that is cheaper. It either runs free,
trying all extensions, or follows a guide: a tree of given patterns, which may open into a free search
at a leaf. Counting known patterns, and mining one task's prefixes, are both guided searches.
"""

from typing import NamedTuple

from seqmine_spark.kernels import absorption, children, prefixspan, steering
from seqmine_spark.kernels.database import JOINS, Database
from seqmine_spark.kernels.giants import Giants, giants_holding
from seqmine_spark.kernels.jit import Array, Record, inlined, kernel, wide
from seqmine_spark.kernels.state import FREE, Counters, Ends, Output, Stack
from seqmine_spark.kernels.tables import Projection, Table, gather
from seqmine_spark.kernels.vectors import lowest_bit, popcount

DONE, PAUSED, OUTPUT_FULL, STACK_FULL, REPORTED = range(5)


class Workspace(NamedTuple):
    """Everything but the data, the table and the output. An empty array turns its feature off."""

    settings: Array
    stack: Stack
    ends: Ends
    counters: Counters
    projection: Projection
    giants: Giants
    guide: Array
    pairs: Array
    heap: Array
    strata: Array
    marks: Array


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
        if not _locate(db, table, space, depth):
            continue

        reported = steering.passes(node, depth, settings) and (
            node.guide == FREE or space.guide[node.guide].reports
        )
        _emit(db, table, space, out, depth, reported)
        if node.guide != FREE and space.guide[node.guide].opens:
            node.guide = FREE
            for stratum in range(len(space.strata)):  # each prefix gets a sample of its own
                space.strata[stratum] = 0
        item.uses += 1
        settings.depth = depth
        drawn = (
            len(space.strata) == 0 or node.guide != FREE or steering.draw(space.strata, node, depth, settings)
        )
        if drawn and depth < settings.max_length:
            _expand(db, table, space, depth)
        node.next_child, node.stop_child = node.children_from, node.children_to
        if len(out.weights):
            out.weights[node.row, 0] = parent.weight
            out.weights[node.row, 1] = drawn * node.weight * (settings.work - work_before)
        if reported and settings.pauses_at_reports:
            return REPORTED


@inlined
def _locate(db: Database, table: Table, space: Workspace, depth: int) -> bool:
    """Find where the pattern at `depth` ends. False if it, and all below it, can be passed over."""
    settings, frames = space.settings[0], space.stack.frames
    node = frames[depth]
    settings.work += children.NODE_WORK
    node.giants = giants_holding(db, space.giants, frames, depth, settings) if frames[depth - 1].giants else 0
    if depth == 1:
        node.ends_from = node.ends_top
        node.support = prefixspan.first_ends(db, space.ends, node, settings.all_ends) + popcount(node.giants)
        node.ends_top = node.ends_to
    if node.support < settings.threshold:
        return False
    if len(space.heap) and steering.rank(node.support, depth) < space.heap[0]:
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


@inlined
def _emit(db: Database, table: Table, space: Workspace, out: Output, depth: int, reported: bool) -> None:
    settings, node = space.settings[0], space.stack.frames[depth]
    node.row = settings.found
    settings.found += 1
    row = out.nodes[node.row]
    row.parent, row.token, row.length = space.stack.frames[depth - 1].row, node.token, depth
    row.reported, row.support = reported, node.support
    if reported and len(space.heap) and steering.rank(node.support, depth) > space.heap[0]:
        steering.raise_bar(space.heap, steering.rank(node.support, depth), settings)
    if len(out.tallies):
        tally, giants = out.tallies[node.row], node.giants
        if node.in_table:
            table.tally(depth - settings.table_base, db.keys, tally)
        else:
            prefixspan.tally_ends(db.links, db.keys, space.ends.events, node, tally)
        while giants:
            prefixspan.add_keys(tally, db.keys, wide(space.giants.sequences[lowest_bit(giants)]))
            giants &= giants - 1


@inlined
def _expand(db: Database, table: Table, space: Workspace, depth: int) -> None:
    """List the frequent children of the pattern at `depth`, ready to be located."""
    settings, stack, guide = space.settings[0], space.stack, space.guide
    node = stack.frames[depth]
    if node.guide != FREE and guide[node.guide].children_from == guide[node.guide].children_to:
        return
    joins, touched, read = node.itemset_size < settings.max_itemset_size, 0, 0
    if node.in_table:
        tests = children.offer_tested(
            table, space.projection.slot_of, space.pairs, guide, stack, depth, settings
        )
        settings.work += (tests + 2) * (int(settings.vectors) + children.TEST_WORK)
    else:
        touched, read = prefixspan.count_extensions(
            db.tokens, db.links, space.ends, space.counters, node, joins
        )
        least = children.least_support(node, settings)
        children.offer_counted(space.counters, touched, guide, stack.children, node, least)
        settings.work += read * children.EVENT_WORK + (node.ends_to - node.ends_from) * children.END_WORK
    if node.giants:
        children.add_giants(db, space.giants, stack, depth, settings)
    if _may_be_dead_end(node, settings) and not steering.can_pass_below(node, stack.children, stack.items):
        node.children_to = node.children_from
    if not node.in_table:
        counters = space.counters.of_token
        if node.children_to > node.children_from:
            if children.prefers_table(space.projection, counters, guide, stack, depth, read, settings):
                node.in_table = _load_table(db, table, space, depth)
            if not node.in_table:
                prefixspan.project(
                    db.tokens, db.links, space.ends, counters, stack.children, node, joins, settings.all_ends
                )
        prefixspan.clear(space.counters, touched)


@inlined
def _may_be_dead_end(node: Record, settings: Record) -> bool:
    return bool((node.missing > 0 or not node.ended) and settings.hereditary and node.guide == FREE)


@inlined
def _load_table(db: Database, table: Table, space: Workspace, depth: int) -> bool:
    """Load what follows the pattern at `depth`. If its last itemset may grow, spell that again in the table."""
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
