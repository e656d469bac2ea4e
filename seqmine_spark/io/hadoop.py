"""Files through Spark's own file systems, so that they need no second set of credentials."""

import os
import re
from dataclasses import dataclass
from typing import Any

from pyspark.sql import SparkSession


def has_jvm(spark: SparkSession) -> bool:
    """False on Spark Connect, whose client cannot reach the file systems."""
    return not type(spark).__module__.startswith("pyspark.sql.connect")


def literal_glob(path: str) -> str:
    """Spark reads every path as a glob; this one matches only itself."""
    return re.sub(r"([\\*?\[\]{}])", r"\\\1", path)


@dataclass(frozen=True)
class HadoopPath:
    spark: Any
    fs: Any
    java: Any

    @classmethod
    def of(cls, spark: Any, path: str) -> "HadoopPath":
        java = spark._jvm.org.apache.hadoop.fs.Path(path)
        fs = java.getFileSystem(spark._jsparkSession.sessionState().newHadoopConf())
        return cls(spark, fs, fs.makeQualified(java))

    def __str__(self) -> str:
        return str(self.java.toString())

    def __truediv__(self, name: str) -> "HadoopPath":
        # Joined as text, since Hadoop takes a child with a colon for a URL.
        return self._at(self.spark._jvm.org.apache.hadoop.fs.Path(f"{str(self).rstrip('/')}/{name}"))

    @property
    def name(self) -> str:
        return str(self.java.getName())

    @property
    def parent(self) -> "HadoopPath":
        return self._at(self.java.getParent() or self.java)

    def resolved(self) -> str:
        """The same text for every way to spell this path, symbolic links included."""
        path = str(self)
        return "file:" + os.path.realpath(path.removeprefix("file:")) if path.startswith("file:") else path

    def exists(self) -> bool:
        return bool(self.fs.exists(self.java))

    def is_folder(self) -> bool:
        return bool(self.fs.isDirectory(self.java))

    def children(self, starting_with: str = "") -> list[str]:
        """Names in this folder. The JVM filters them, so a crowded folder costs little."""
        glob = self.spark._jvm.org.apache.hadoop.fs.GlobFilter(literal_glob(starting_with) + "*")
        return sorted(status.getPath().getName() for status in self.fs.listStatus(self.java, glob))

    def read_text(self) -> str:
        stream = self.fs.open(self.java)
        try:
            return bytes(self.spark._jvm.org.apache.commons.io.IOUtils.toByteArray(stream)).decode()
        finally:
            stream.close()

    def write_text(self, text: str) -> None:
        stream = self.fs.create(self.java, False)
        try:
            stream.write(bytearray(text.encode()))
        finally:
            stream.close()

    def make_folder(self) -> bool:
        return bool(self.fs.mkdirs(self.java))

    def delete(self, *, recursive: bool = True) -> None:
        self.fs.delete(self.java, recursive)

    def move(self, target: "HadoopPath") -> bool:
        """Rename, unless the target exists."""
        if target.exists() or not self.exists() or not self.fs.rename(self.java, target.java):
            return False
        # Hadoop moves a folder into a target that has appeared meanwhile.
        if (nested := target / self.name).exists():
            self.fs.rename(nested.java, self.java)
            return False
        return True

    def _at(self, java: Any) -> "HadoopPath":
        return HadoopPath(self.spark, self.fs, java)
