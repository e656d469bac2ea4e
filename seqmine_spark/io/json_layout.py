"""How JSON files are laid out, as the first line of the first one tells."""

from seqmine_spark.executors.source import Habits

JSON_HABITS = Habits(empty_is_null=True)


def is_whole(first_line: str, settings: dict[str, str]) -> bool:
    """Whether a file is one document. An array that ends on its first line is read as any other line."""
    line = first_line.strip("\ufeff \t\r\n")
    return settings.get("multiline", str(line.startswith("[") and not line.endswith("]"))).lower() == "true"
