"""Keeps the stack of a search within its share of `task_memory`, however deep the search goes.

A full stack grows until it has its share. From then on it is packed: only what the unvisited children
need is kept. If that is still too much, the frames nearest the root are dropped, and when the search
comes back to one, it walks down from the root again to rebuild it.
"""

from typing import NamedTuple

import numpy as np

from seqmine_spark.errors import InputError
from seqmine_spark.kernels.runtime.jit import Array, Record
from seqmine_spark.kernels.search.events import Database
from seqmine_spark.kernels.search.loop import search
from seqmine_spark.kernels.search.state import NEVER, NODE, Ends, Output, Workspace
from seqmine_spark.kernels.vertical.tables import Table
from seqmine_spark.search.workspace import MOST_ENDS, with_room_noted

DROPPED = 1 << 62
"""The `ends_top` of a dropped frame. It makes the kernel stop there, as at a full stack."""

# The ends get this part of task_memory, and the children as much again.
_SHARE = 1 / 8
_LEAST_SHARE = 1 << 20
# One frame's ends, its children's, and room for the next frame's.
_LEAST_ENDS_PER_EVENT = 8
_LEAST_LIMIT = 1 << 26


class _Waiting(NamedTuple):
    """The unvisited children of a dropped frame: these tokens, or all the others if that is shorter."""

    tokens: Array
    are_the_others: bool

    def among(self, tokens: Array) -> Array:
        return np.isin(tokens, self.tokens, invert=self.are_the_others)


class Room:
    def __init__(self, database: Database, table: Table, task_memory: int, keeps_path: bool) -> None:
        """With `keeps_path`, each pattern on the path keeps its own ends."""
        self._database, self._table, self._keeps_path = database, table, keeps_path
        self._share = max(task_memory * _SHARE, _LEAST_SHARE)
        self._limit = max(task_memory, _LEAST_LIMIT)
        self._dropped: dict[int, _Waiting] = {}

    def made(self, space: Workspace) -> Workspace:
        """The workspace in which a search that stopped at a full stack can go on."""
        scans_back = len(space.marks) > 0
        if _path(space)["ends_top"][-1] == DROPPED:
            return self._rebuilt(space, scans_back)
        return self._eased(space, scans_back)

    def _eased(self, space: Workspace, scans_back: bool) -> Workspace:
        top, progress, children = _path(space)[-1], space.progress[0], space.stack.children
        if top["ends_top"] <= progress["ends_room"]:
            if 2 * children.nbytes <= self._share:
                stack = space.stack._replace(children=_doubled(children, top["children_to"]))
                return with_room_noted(space._replace(stack=stack))
            self._pack(space, scans_back)
            return space

        size, entries = sum(array.nbytes for array in space.ends), len(space.ends.events)
        least = _LEAST_ENDS_PER_EVENT * (len(self._database.tokens) + len(space.stack.items))
        if entries >= least and (2 * size > self._share or 2 * entries > MOST_ENDS):
            used = int(top["ends_top"])
            self._pack(with_room_noted(space), scans_back)
            if top["ends_top"] < used and 4 * top["ends_top"] <= 3 * progress["ends_room"]:
                return space
            if size >= self._limit or 2 * entries > MOST_ENDS:
                raise InputError(
                    f"The matches of one pattern of {len(_path(space))} items need more than "
                    f"{size >> 20:,} MB. Raise task_memory, shorten the patterns or max_span, or cut long "
                    "sequences with session_gap."
                )
        ends = Ends(*(_doubled(array, top["ends_top"]) for array in space.ends))
        return with_room_noted(space._replace(ends=ends))

    def _pack(self, space: Workspace, scans_back: bool) -> None:
        """Keep the deepest frames that fill half of the room, and move what they need to the bottom."""
        path, children = _path(space), space.stack.children
        is_live = (path["next_child"] < path["stop_child"]) & (path["ends_top"] != DROPPED)
        is_live[0] = False  # the root's children take no ends, and are never dropped
        own_ends = (path["ends_to"] - path["ends_from"]) * scans_back
        ends_left, children_left = (
            int(space.progress[0][room]) // 2 for room in ("ends_room", "children_room")
        )
        for depth in np.flatnonzero(is_live)[::-1].tolist():
            frame = path[depth]
            start, stop = _hull(_with_ends(frame, children))
            ends_left -= stop - start + int(own_ends[depth])
            children_left -= int(frame["children_to"] - frame["children_from"])
            if min(ends_left, children_left) < 0 and depth < len(path) - 1:
                self._drop(depth, frame, children)
                is_live[depth] = False

        # A frame's own ends lie among those of its parent's children, so they move with these.
        child_needs_own = np.append(is_live[1:] & scans_back | self._keeps_path, False)
        ends_top, children_top = 1, int(path[0]["children_to"])
        for depth in np.flatnonzero(is_live | child_needs_own).tolist():
            frame = path[depth]
            waiting = _with_ends(frame, children) if is_live[depth] else children[:0]
            own = path[depth + 1 : depth + 1 + int(child_needs_own[depth])]
            ends_top = _move_ends(space.ends, ends_top, waiting, own)
            if is_live[depth]:
                frame["ends_top"] = ends_top
                children_top = _move_children(children, children_top, frame)

    def _drop(self, depth: int, frame: Record, children: Array) -> None:
        tokens = children["token"][frame["children_from"] : frame["children_to"]]
        waiting = np.s_[
            frame["next_child"] - frame["children_from"] : frame["stop_child"] - frame["children_from"]
        ]
        others = np.delete(tokens, waiting)
        are_the_others = 2 * len(others) < len(tokens)
        self._dropped[depth] = _Waiting(others if are_the_others else tokens[waiting].copy(), are_the_others)
        frame["ends_top"] = DROPPED

    def _rebuilt(self, space: Workspace, scans_back: bool) -> Workspace:
        """Visit the path again, unseen, and leave each frame with the children that it had still to visit."""
        path, progress, dropped = _path(space).copy(), space.progress[0], self._dropped
        before = (progress["found"], space.vertical["when"][0], space.sampling["prefix"][0])
        self._dropped = {}
        progress["depth"], space.vertical["when"], space.stack.items["uses"] = 0, NEVER, 0
        space.stack.frames[0]["next_child"] -= 1
        quiet = space._replace(heap=space.heap[:0], strata=space.strata[:0], marks=space.marks[:0])
        for depth in range(1, len(path)):
            quiet = self._after_one_visit(quiet, scans_back)
            if progress["depth"] != depth:
                break  # top_k has raised the threshold past the rest of the path
            frame, old = space.stack.frames[depth], path[depth]
            frame["row"], frame["weight"] = old["row"], old["weight"]
            children = quiet.stack.children[frame["children_from"] : frame["children_to"]]
            tokens = children["token"].copy()
            leads_on = np.isin(tokens, path["token"][depth + 1 : depth + 2])
            waits = dropped[depth].among(tokens) if old["ends_top"] == DROPPED else np.zeros_like(leads_on)
            visited = np.flatnonzero(~(waits | leads_on))
            order = np.concatenate([visited, np.flatnonzero(leads_on), np.flatnonzero(waits)])
            _raw(children)[:] = _raw(children).take(order)
            frame["next_child"] += len(visited)
            if not leads_on.any():
                break
        progress["found"], space.vertical["when"], space.sampling["prefix"] = before
        return space._replace(ends=quiet.ends, stack=quiet.stack)

    def _after_one_visit(self, space: Workspace, scans_back: bool) -> Workspace:
        progress, tallies = space.progress[0], len(self._database.tallied)
        unread = Output(np.empty(2, NODE), np.zeros((tallies, 2), np.uint64), np.zeros((0, 2)))
        while True:
            work, progress["found"] = int(progress["work"]), 0
            search(self._database, self._table, space, unread, work + 1)
            if progress["work"] > work and progress["ends_room"] >= 0:
                return space
            space = self._eased(space, scans_back)


def _path(space: Workspace) -> Array:
    return space.stack.frames[: space.progress["depth"][0] + 1]


def _with_ends(frame: Record, children: Array) -> Array:
    """The frame's unvisited children, unless they are in the table."""
    return children[frame["next_child"] : 0 if frame["in_table"] else frame["stop_child"]]


def _hull(*owners: Array) -> tuple[int, int]:
    """The shortest range that has the ends of all these frames and children."""
    return (
        min((int(each["ends_from"].min()) for each in owners if len(each)), default=0),
        max((int(each["ends_to"].max()) for each in owners if len(each)), default=0),
    )


def _move_ends(ends: Ends, to: int, *owners: Array) -> int:
    start, stop = _hull(*owners)
    for array in filter(len, ends):
        _raw(array)[to : to + stop - start] = _raw(array)[start:stop]
    for each in filter(len, owners):
        each["ends_from"] -= start - to
        each["ends_to"] -= start - to
    return to + stop - start


def _move_children(children: Array, to: int, frame: Record) -> int:
    start, stop = int(frame["children_from"]), int(frame["children_to"])
    _raw(children)[to : to + stop - start] = _raw(children)[start:stop]
    for name in ("children_from", "children_to", "next_child", "stop_child"):
        frame[name] -= start - to
    return to + stop - start


def _doubled(array: Array, used: int) -> Array:
    larger = np.empty(2 * len(array), array.dtype)
    _raw(larger)[:used] = _raw(array)[:used]
    return larger


def _raw(array: Array) -> Array:
    """NumPy copies records field by field, and plain bytes many times faster."""
    return array.view(f"V{array.itemsize}")
