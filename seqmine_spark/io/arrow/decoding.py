"""Text files as blocks of whole lines in UTF-8, which threads parse side by side."""

import codecs
import threading
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Generic, TypeVar

import pyarrow as pa

from seqmine_spark.errors import OptionError
from seqmine_spark.executors.interface import Distributed, Executor
from seqmine_spark.executors.row_groups import reading

T = TypeVar("T")
BYTES_IN_A_BLOCK = 16 << 20


def blocks(path: Path, encoding: str | None = None, size: int = BYTES_IN_A_BLOCK) -> Iterator[bytes]:
    """The file's ending tells how it is compressed."""
    with reading(path), pa.input_stream(path) as raw:
        stream = pa.transcoding_input_stream(raw, _known(encoding or "utf-8"), "utf-8")
        rest = stream.read(len(codecs.BOM_UTF8)).removeprefix(codecs.BOM_UTF8)
        while more := stream.read(max(size, len(rest))):
            end = more.rfind(b"\n") + 1 or more.rfind(b"\r") + 1
            if end:
                yield rest + memoryview(more)[:end]
            rest = more[end:] if end else rest + more
        if rest:
            yield rest


def in_turns(executor: Executor, values: Callable[[], Iterable[T]]) -> Distributed[T]:
    """Values that come one after another, for whichever thread is free."""
    return executor.spread([values]).fork(lambda each, threads: [_Shared(iter(each()))] * threads)


class _Shared(Generic[T]):
    def __init__(self, values: Iterator[T]) -> None:
        self._values, self._lock = values, threading.Lock()

    def __iter__(self) -> Iterator[T]:
        return self

    def __next__(self) -> T:
        with self._lock:
            return next(self._values)


def _known(encoding: str) -> str:
    try:
        return codecs.lookup(encoding).name
    except LookupError:
        raise OptionError(f"There is no encoding {encoding!r}. Give one such as windows-1252.") from None
