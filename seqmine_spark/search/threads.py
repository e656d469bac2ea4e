"""One search on several threads. A thread that runs out of work is given half of another's."""

import threading
from collections import deque
from collections.abc import Iterator

from seqmine_spark.model.tree import Tree
from seqmine_spark.search.runner import Search
from seqmine_spark.search.trie import Trie
from seqmine_spark.stages import stop_if_asked

_SECONDS_BETWEEN_LOOKS = 0.05


class Team:
    """Threads may join at any time, or one after another: work is only given to one that waits for it."""

    def __init__(self) -> None:
        self._offers: deque[Trie | None] = deque([None])  # None is the whole search
        self._busy = self._idle = 0
        self._changed = threading.Condition()

    def batches(self, search: Search) -> Iterator[Tree]:
        """This thread's part of the patterns."""
        while taken := self._take():
            try:
                for batch in search.steps(taken[0]):
                    if batch is None:
                        self._share(search)
                    else:
                        yield batch
            finally:
                with self._changed:
                    self._busy -= 1
                    self._changed.notify_all()

    def _take(self) -> list[Trie | None]:
        """One offer, or none if the search is over."""
        with self._changed:
            self._idle += 1
            while self._busy and not self._offers:
                self._changed.wait(_SECONDS_BETWEEN_LOOKS)
                stop_if_asked()
            taken = [self._offers.popleft()] if self._offers else []
            self._idle, self._busy = self._idle - 1, self._busy + len(taken)
            return taken

    def _share(self, search: Search) -> None:
        with self._changed:
            while len(self._offers) < self._idle and (trie := search.give_away()) is not None:
                self._offers.append(trie)
                self._changed.notify()
