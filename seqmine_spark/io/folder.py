"""A folder as the target of a result."""

import contextlib
from collections.abc import Mapping, Sequence
from typing import Any

from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession

from seqmine_spark.engine.failures import gist
from seqmine_spark.errors import OutputError
from seqmine_spark.io.hadoop import HadoopPath, has_jvm, literal_glob
from seqmine_spark.io.publishing import NEW, SPARE, Target
from seqmine_spark.io.record import parse_record, record_text, without_secrets
from seqmine_spark.io.run_id import RunId
from seqmine_spark.io.spmf import spmf_lines

RECORD_FILE = "_run.json"


class Folder(Target):
    def __init__(self, spark: SparkSession, path: str, format: str = "parquet", inputs: Sequence[str] = ()):
        if not has_jvm(spark):
            raise OutputError(
                "Spark Connect cannot rename folders, so it cannot publish one safely. Give output_table."
            )
        self.spark, self.format, self.shown = spark, format, without_secrets(path)
        try:
            self.path = HadoopPath.of(spark, path)
            self.prefix = f".{self.path.name}.seqmine_"  # Spark and pyarrow skip names that start with a dot
            for source in inputs:
                self._keep_apart(source)
            self._check_writable()
        except (Py4JJavaError, PySparkException) as failure:
            raise self._unwritable(without_secrets(gist(failure))) from failure

    def describe(self, draft: str | None = None) -> str:
        return without_secrets(str(self._at(draft))) if draft else self.shown

    def drafts(self) -> list[str]:
        if not self.path.parent.is_folder():
            return []
        return [name.removeprefix(self.prefix) for name in self.path.parent.children(self.prefix)]

    def is_taken(self) -> bool:
        return self.path.exists() and not self._is_empty()

    def foreign_content(self) -> str | None:
        if not self.path.is_folder():
            return "is a file"
        record = read_record(self.spark, str(self.path)) or {}
        own = {RECORD_FILE, *record.get("files", ())} if record else set()
        foreign = [name for name in self.path.children() if name not in own]
        return f"holds {foreign[0]}" if foreign else None

    def write(self, result: DataFrame, run: str) -> DataFrame:
        draft = self._at(run + (NEW if self.format == "parquet" else SPARE))
        result.write.parquet(str(draft))
        # Given the hidden folder itself, or a glob, Spark reads it but logs a warning.
        parts = [literal_glob(str(draft / name)) for name in draft.children() if name.startswith("part-")]
        written = self.spark.read.schema(result.schema).parquet(*parts)
        if self.format == "spmf":
            spmf_lines(written).write.text(str(self._at(run + NEW)))
        return written

    def annotate(self, draft: str, record: Mapping[str, Any]) -> None:
        folder = self._at(draft)
        (folder / RECORD_FILE).write_text(record_text({**record, "files": folder.children()}))

    def move(self, source: str | None, destination: str | None) -> bool:
        if destination is None:
            with contextlib.suppress(Py4JJavaError):  # it has been filled meanwhile
                if self._is_empty():
                    self.path.delete(recursive=False)
        return self._at(source).move(self._at(destination))

    def delete(self, draft: str) -> None:
        self._at(draft).delete()

    def _at(self, draft: str | None) -> HadoopPath:
        return self.path.parent / (self.prefix + draft) if draft else self.path

    def _is_empty(self) -> bool:
        return self.path.is_folder() and not self.path.children()

    def _keep_apart(self, source: str) -> None:
        try:
            read = HadoopPath.of(self.spark, source).resolved() + "/"
        except (Py4JJavaError, PySparkException):
            return  # the reader will say what is wrong with it
        written = self.path.resolved() + "/"
        if read.startswith(written) or written.startswith(read):
            raise OutputError(
                f"The output {self.shown} and the input {without_secrets(source)} lie one inside the other. "
                "Choose an output apart from the input."
            )

    def _check_writable(self) -> None:
        """Fail now rather than after the mining, and create nothing that stays."""
        nearest = self.path.parent
        while not nearest.exists() and str(nearest.parent) != str(nearest):
            nearest = nearest.parent
        probe = nearest / f"{self.prefix}{RunId.new()}{SPARE}"
        if not probe.make_folder():
            raise self._unwritable(f"No folder can be made in {without_secrets(str(nearest))}.")
        probe.delete()

    def _unwritable(self, cause: str) -> OutputError:
        return OutputError(f"Cannot write to {self.shown}: {cause} Check the path and its permissions.")


def read_record(spark: SparkSession, folder: str) -> dict[str, Any] | None:
    try:
        return parse_record((HadoopPath.of(spark, folder) / RECORD_FILE).read_text())
    except (Py4JJavaError, PySparkException, UnicodeDecodeError):
        return None
