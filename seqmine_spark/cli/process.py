"""The command as a process of its own, which can spare itself work that a host program could not."""

import gc
import sys

_OBJECTS_BETWEEN_COLLECTIONS = 200_000
_is_own = False


def program() -> None:
    """On a small file, most of the time goes to making the objects of imports, and to freeing them."""
    global _is_own
    _is_own = True
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    from seqmine_spark.cli.app import main

    try:
        main()
    finally:
        gc.freeze()


def spare_pandas() -> None:
    """pyarrow would import pandas at its first array, only to ask whether that is a Series."""
    if _is_own:
        sys.meta_path.insert(0, _NoPandas())


class _NoPandas:
    def find_spec(self, fullname: str, path: object = None, target: object = None) -> None:
        if fullname == "pandas":
            raise ModuleNotFoundError("this command runs without pandas", name=fullname)
