"""One search on several threads. A thread that runs out of work is given half of another's."""

import queue
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from seqmine_spark.model.tree import Tree
from seqmine_spark.search.guide import Guide
from seqmine_spark.search.runner import Search

Result = TypeVar("Result")


class _Team:
    def __init__(self, size: int) -> None:
        self.size, self.busy, self.stopped = size, 1, False
        self.lock = threading.Lock()
        self.offers: queue.SimpleQueue[Guide | None] = queue.SimpleQueue()

    def work(
        self, new_search: Callable[[], Search], finish: Callable[[Tree], Result], leads: bool
    ) -> list[Result]:
        results, guide = [], None
        try:
            search = new_search()
            while leads or (guide := self.offers.get()) is not None:
                leads = False
                for batch in search.steps(guide):
                    if self.stopped:
                        return []
                    if batch is None:
                        self._share(search)
                    else:
                        results.append(finish(batch))
                with self.lock:
                    self.busy -= 1
                    if not self.busy:
                        break
            return results
        except BaseException:
            self.stopped = True
            raise
        finally:
            self.offers.put(None)

    def _share(self, search: Search) -> None:
        with self.lock:
            while self.busy < self.size and (guide := search.give_away()) is not None:
                self.busy += 1
                self.offers.put(guide)


def search_on_threads(
    new_search: Callable[[], Search], finish: Callable[[Tree], Result], threads: int
) -> list[Result]:
    """Run a whole search, and call `finish` on each batch in the thread that found it."""
    team = _Team(threads)
    with ThreadPoolExecutor(threads) as pool:
        others = [pool.submit(team.work, new_search, finish, False) for _ in range(threads - 1)]
        results = team.work(new_search, finish, leads=True)
        return results + [result for other in others for result in other.result()]
