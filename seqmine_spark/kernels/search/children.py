"""Finding a pattern's frequent extensions, in either form, and the choice between the forms."""

from seqmine_spark.kernels.runtime.jit import Array, Record, inlined, kernel, routine, wide
from seqmine_spark.kernels.runtime.vectors import popcount
from seqmine_spark.kernels.search.events import JOINS, Database
from seqmine_spark.kernels.search.giants import giants_holding
from seqmine_spark.kernels.search.state import ALWAYS, FREE, Counters, Giants, Projection, Stack, Workspace
from seqmine_spark.kernels.vertical.tables import NO_SLOT, Table

# Work is counted in tests of one vector, about a third of a nanosecond each.
EVENT_WORK = 10
END_WORK = 30
TEST_WORK = 8
NODE_WORK = 100
# One more horizontal level also makes the tables below it narrower, so it gets a discount.
PATIENCE = 0.6
FORESIGHT = 0.2


@inlined
def offer(children: Array, node: Record, token: int, support: int, guide: int, least: int) -> None:
    child = children[node.children_to]
    child.token, child.support, child.guide = token, support, guide
    node.children_to += support >= least


@inlined
def _pair_bit(pairs: Array, item: int, token: int, alphabet: int) -> tuple[int, int]:
    """The word and bit of a pair in the co-occurrence map. Pairs may share one, which only prunes less."""
    bit = (2 * alphabet * item + token) & (64 * len(pairs) - 1)
    return bit >> 6, 1 << (bit & 63)


@kernel
def mark_pairs(nodes: Array, alphabet: int, pairs: Array) -> None:
    for row in range(len(nodes)):
        if nodes[row].length == 2:
            word, bit = _pair_bit(
                pairs, wide(nodes[nodes[row].parent].token) >> 1, wide(nodes[row].token), alphabet
            )
            pairs[word] |= bit


@inlined
def offer_counted(
    counters: Counters, frequent: int, guide: Array, children: Array, node: Record, least: int
) -> None:
    """List the children from a horizontal count."""
    if node.guide == FREE:
        for index in range(frequent):
            token = wide(counters.frequent[index])
            offer(children, node, token, wide(counters.of_token[token].sequences), FREE, least)
    else:
        for index in range(wide(guide[node.guide].children_from), wide(guide[node.guide].children_to)):
            token = wide(guide[index].token)
            offer(children, node, token, wide(counters.of_token[token].sequences), index, least)


@inlined
def offer_tested(table: Table, space: Workspace, depth: int, roles: int) -> int:
    """List the children by testing candidates in the table. Returns the number of tests.

    Without a guide, only an item that extends the parent can extend the child. Given `roles`, only
    the items that have one of them are tested.
    """
    settings, stack, guide, pairs = space.settings[0], space.stack, space.guide, space.pairs
    node, parent, children = stack.frames[depth], stack.frames[depth - 1], stack.children
    level, least = depth - settings.table_base, least_support(node, settings)
    guided, can_join, tests = node.guide != FREE, node.itemset_size < settings.max_itemset_size, 0
    start = wide(guide[node.guide].children_from) if guided else parent.children_from
    stop = wide(guide[node.guide].children_to) if guided else parent.children_to
    for joins in range(1 + can_join):
        for index in range(start, stop):
            token = wide(guide[index].token) if guided else wide(children[index].token)
            if joins and not guided:
                if token <= node.token or (token ^ node.token) & JOINS:
                    continue
                token |= JOINS
            if token & JOINS != joins or (roles and not stack.items[token >> 1].role & roles):
                continue
            if len(pairs):
                word, bit = _pair_bit(pairs, node.token >> 1, token, settings.alphabet)
                if not pairs[word] & bit:
                    continue
            support = table.support(level, wide(space.projection.slot_of[token >> 1]), joins == 1)
            offer(children, node, token, support, index if guided else FREE, least)
            tests += 1
    return tests


@inlined
def least_support(node: Record, settings: Record) -> int:
    """What a child needs without the giants."""
    return int(settings.threshold - popcount(node.giants))


@routine
def add_giants(db: Database, giants: Giants, stack: Stack, depth: int, settings: Record) -> None:
    node = stack.frames[depth]
    stop, node.children_to = node.children_to, node.children_from
    for index in range(node.children_from, stop):
        child = stack.children[index]
        stack.frames[depth + 1].token = child.token
        support = wide(child.support) + popcount(
            giants_holding(db, giants, stack.frames, depth + 1, settings)
        )
        offer(stack.children, node, wide(child.token), support, wide(child.guide), settings.threshold)


@inlined
def _give_slot(projection: Projection, item: int, settings: Record) -> None:
    if projection.slot_of[item] == NO_SLOT:
        projection.slot_of[item], projection.item_of[settings.slots] = settings.slots, item
        settings.slots += 1


@routine
def prefers_table(
    projection: Projection,
    counters: Array,
    guide: Array,
    stack: Stack,
    depth: int,
    read: int,
    settings: Record,
) -> bool:
    """Whether the next level costs less in a table than horizontally. If so, its items have slots."""
    node = stack.frames[depth]
    if node.guide != FREE and not settings.tables_guided:
        return False
    if depth + 1 >= settings.max_length:
        return False
    for slot in range(settings.slots):
        projection.slot_of[projection.item_of[slot]] = NO_SLOT
    settings.slots = events = supports = 0
    squares = 0.0
    for index in range(node.children_from, node.children_to):
        child = stack.children[index]
        _give_slot(projection, wide(child.token) >> 1, settings)
        events += wide(counters[child.token].ends)
        supports += wide(child.support)
        squares += float(child.support) ** 2
    tests = settings.slots * (node.children_to - node.children_from)
    if node.guide != FREE:
        tests, start, stop = 0, node.guide, node.guide + 1
        while start < stop:
            start, stop = wide(guide[start].children_from), wide(guide[stop - 1].children_to)
            tests += 3 * (stop - start)
            for index in range(start, stop):
                _give_slot(projection, wide(guide[index].token) >> 1, settings)
    for member in range(node.itemset_size):
        _give_slot(projection, stack.frames[depth - member].token >> 1, settings)

    vectors = 1 + node.support * settings.vectors_per_sequence + events * settings.vectors_per_event
    vertical = tests * (vectors + TEST_WORK) + 4 * settings.slots * vectors
    # The children's tables would be narrower, and their subtrees are likely as large as their neighbours'.
    narrowing = 1 - squares / max(supports, 1) / node.support * (2 / 3 if settings.vectors_per_event else 1)
    vertical += FORESIGHT * node.last_tests * vectors * narrowing
    horizontal = supports * (END_WORK + EVENT_WORK * read / node.support / 2)
    settings.vectors = vectors
    return bool(settings.tables == ALWAYS or vertical < PATIENCE * horizontal)
