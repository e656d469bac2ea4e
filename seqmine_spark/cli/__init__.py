"""The `seqmine` command."""

from seqmine_spark.cli.app import main

__all__ = ["main"]
