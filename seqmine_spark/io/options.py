"""Options that say where rows come from and where a result goes."""

import re
from dataclasses import dataclass
from typing import Any

from seqmine_spark.errors import OptionError
from seqmine_spark.options import Options, option, values

INPUT_FORMATS = ("parquet", "csv", "json", "orc", "delta", "spmf", "lines")
OUTPUT_FORMATS = ("parquet", "spmf")

_FORMAT_OF_ENDING = {"tsv": "csv", "jsonl": "json", "ndjson": "json", "txt": "spmf"} | {
    name: name for name in INPUT_FORMATS
}
_SYNONYMS = {"delimiter": "sep", "charset": "encoding"}
# The reader's options that are understood without Spark, if only to be refused.
_ARROW_SETTINGS = {
    "csv": ("sep", "header", "encoding", "multiline", "quote", "escape", "mode", "inferschema"),
    "json": ("encoding", "multiline"),
    "lines": ("encoding",),
}


def setting(value: Any) -> str:
    if not isinstance(value, str) or not re.match(r"[^=\s]+=", value):
        raise ValueError("key=value")
    return value


def _derivation(value: Any) -> str:
    if not isinstance(value, str) or not re.match(r"\s*[^=\s][^=]*=\s*\S", value):
        raise ValueError("name=SQL, such as page=lower(url)")
    return value


def settings(pairs: tuple[str, ...] | None) -> dict[str, str]:
    return dict(pair.split("=", 1) for pair in pairs or ())


def _table_name(value: Any) -> str:
    if not isinstance(value, str) or not re.fullmatch(r"([\w-]+\.){0,2}\w+", value):
        raise ValueError("table, schema.table or catalog.schema.table, in letters, digits and _")
    return value


@dataclass(frozen=True, kw_only=True)
class ReaderOptions(Options):
    input_format: str | None = option(
        values.one_of(*INPUT_FORMATS),
        f"One of {', '.join(INPUT_FORMATS)}. Default: by the file ending, else parquet.",
    )
    read_option: tuple[str, ...] | None = option(
        setting, "key=value for the reader, such as sep=;.", many=True
    )
    derive: tuple[str, ...] | None = option(
        _derivation, "name=SQL: adds a column before where. It needs Spark.", many=True
    )
    where: str | None = option(values.text, "SQL filter on the input rows. It needs Spark.")


@dataclass(frozen=True, kw_only=True)
class ZoneOptions(Options):
    time_zone: str | None = option(
        values.text,
        "Zone of calendar days, such as Europe/Paris. Default: that of the Spark session or frame, else UTC.",
    )


@dataclass(frozen=True, kw_only=True)
class PathOptions(ReaderOptions, ZoneOptions):
    """What Python takes with a path."""


@dataclass(frozen=True, kw_only=True)
class SessionOptions(ZoneOptions):
    engine: str = option(
        values.one_of("auto", "local", "spark"),
        "local (this process), spark, or auto: Spark where it is at hand or needed.",
        default="auto",
    )
    master: str | None = option(values.text, "Spark master, outside spark-submit. Default: local[*].")
    spark_conf: tuple[str, ...] | None = option(setting, "key=value for the Spark session.", many=True)
    status_file: str | None = option(
        values.path, "JSON file that tells a scheduler how the run ended, and whether a retry may help."
    )
    verbose: bool = option(values.switch, "Show Spark's own log.", default=False)


@dataclass(frozen=True, kw_only=True)
class InputOptions(ReaderOptions):
    input: str | None = option(values.path, "File, folder or glob to read.")
    input_table: str | None = option(values.text, "Catalog table to read.")

    def check(self) -> None:
        if (self.input is None) == (self.input_table is None):
            raise OptionError("Give one of input (a file, folder or glob) and input_table.")
        if self.input_table and self.input_format:
            raise OptionError("A table knows its format. Leave input_format out, or give input instead.")

    @property
    def format(self) -> str:
        return self.named_format or "parquet"

    @property
    def named_format(self) -> str | None:
        ending = re.search(r"\.(\w+?)(?:\.(?:gz|bz2|zst))?/*$", (self.input or "").lower())
        return self.input_format or _FORMAT_OF_ENDING.get(ending[1] if ending else "")

    @property
    def reader_settings(self) -> dict[str, str]:
        """Keys are in lower case, since Spark ignores theirs."""
        given = settings(self.read_option).items()
        return {_SYNONYMS.get(key.lower(), key.lower()): value for key, value in given}

    @property
    def need_of_spark(self) -> str | None:
        """The first of these options that only Spark can honour."""
        needs = [name for name in ("input_table", "derive", "where") if getattr(self, name)]
        needs += ["input_format delta"] * (self.format == "delta") + _remote(self.input)
        return next(iter(needs + [f"read_option {key}" for key in self.settings_for_spark]), None)

    @property
    def settings_for_spark(self) -> list[str]:
        return [
            key
            for key, value in self.reader_settings.items()
            if key not in _ARROW_SETTINGS.get(self.format, ())
            or (key == "sep" and len(value.replace("\\t", "\t").encode()) != 1)
        ]


@dataclass(frozen=True, kw_only=True)
class OutputOptions(Options):
    output: str | None = option(values.path, "Folder for the result.")
    output_table: str | None = option(_table_name, "Catalog table for the result.")
    output_format: str = option(values.one_of(*OUTPUT_FORMATS), "parquet or spmf.", default="parquet")
    overwrite: bool = option(
        values.switch, "Replace an earlier result, once the new one is whole.", default=False
    )

    def check(self) -> None:
        if self.output and self.output_table:
            raise OptionError("output and output_table both name the result. Give only one of them.")
        if self.output_table and self.output_format != "parquet":
            raise OptionError(f"A table cannot hold {self.output_format} text. Give output instead.")

    @property
    def wanted(self) -> bool:
        return bool(self.output or self.output_table)

    @property
    def need_of_spark(self) -> str | None:
        return "output_table" if self.output_table else next(iter(_remote(self.output)), None)


def is_remote(path: str) -> bool:
    return bool(_remote(path))


def _remote(path: str | None) -> list[str]:
    scheme = re.match(r"(?!file:)([a-z][a-z0-9+]+):/", path or "", re.IGNORECASE)
    return [f"A path on {scheme[1]}"] if scheme else []
