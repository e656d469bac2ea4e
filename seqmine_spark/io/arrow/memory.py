"""Whether an input fits this process."""

import contextlib
import os
from pathlib import Path

from seqmine_spark.io.arrow import columnar
from seqmine_spark.io.arrow.listing import files_at, require_format
from seqmine_spark.io.options import InputOptions

_BYTES_PER_EVENT = 100
"""At the peak, with the events read, scattered, built and searched."""
_BYTES_PER_BYTE = {"csv": 3, "json": 1, "spmf": 25, "lines": 25}
_COMPRESSION, _PACKED = 8, (".gz", ".bz2", ".zst")


def lack_of_memory(options: InputOptions) -> str | None:
    """What is too large for this process, if the input is. Its size alone tells, or else its footers."""
    files = files_at(str(options.input))
    require_format(options, files)
    sizes = [
        file.path.stat().st_size * (_COMPRESSION if file.path.suffix in _PACKED else 1) for file in files
    ]
    if options.format in _BYTES_PER_BYTE:
        needed = sum(sizes) * _BYTES_PER_BYTE[options.format]
    else:
        needed = _BYTES_PER_EVENT * sum(columnar.footer_of(file.path, options.format).rows for file in files)
    if needed <= (room := _usable_memory()):
        return None
    return f"An input too large for memory (about {needed / 2**30:,.1f} GB to mine, of {room / 2**30:,.1f})"


def _usable_memory() -> float:
    limits = [float("inf")]
    with contextlib.suppress(ImportError, AttributeError, ValueError):
        import resource

        limits.append(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))
        limits += [limit for limit in resource.getrlimit(resource.RLIMIT_AS)[:1] if limit > 0]
    for container in ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"):
        with contextlib.suppress(OSError, ValueError):
            limits.append(int(Path(container).read_text()))
    return 0.8 * min(limits)
