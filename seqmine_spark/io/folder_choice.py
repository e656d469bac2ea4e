"""From the path of an output to a target that suits its file system."""

import contextlib
from collections.abc import Callable, Sequence

from seqmine_spark.errors import OutputError
from seqmine_spark.io.folder import Folder
from seqmine_spark.io.paths import LocalPath, Location, Unreachable
from seqmine_spark.io.redaction import cause_of, without_secrets
from seqmine_spark.io.store_folder import StoreFolder


def folder_target(
    path: str,
    inputs: Sequence[str] = (),
    locate: Callable[[str], Location] = LocalPath.of,
    try_out: Callable[[Location], None] = lambda _: None,
) -> Folder:
    """Refuses a path that cannot be written. `try_out` gets an empty folder near it."""
    try:
        place = locate(path).followed()
        folder = (Folder if place.renames_at_once() else StoreFolder)(place, path)
        for source in inputs:
            with contextlib.suppress(OSError):  # the reader will say what is wrong with it
                folder.keep_apart(locate(source), source)
        folder.check_writable(try_out)
    except OSError as failure:
        cause = cause_of(failure)
        remedy = (
            "Give a folder that it shares with the cluster, such as a volume, or give output_table."
            if isinstance(failure, Unreachable)
            else "Check the path and its permissions."
        )
        raise OutputError(f"Cannot write to {without_secrets(path)}: {cause}. {remedy}") from failure
    return folder
