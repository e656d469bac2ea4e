"""A catalog table as the target of a result. Its record is a table property."""

from collections.abc import Mapping, Sequence
from typing import Any

from pyspark.errors import AnalysisException
from pyspark.sql import SparkSession

from seqmine_spark.errors import OutputError
from seqmine_spark.executors.spark.failures import gist
from seqmine_spark.io.publishing import Target
from seqmine_spark.io.record import parse_record, record_text

RECORD_PROPERTY = "seqmine.run"
_SESSION_CATALOG = "spark_catalog"


class Table(Target):
    def __init__(self, spark: SparkSession, name: str, inputs: Sequence[str] = ()):
        *self.namespace, self.name = name.split(".")
        self.spark, self.prefix = spark, f"{self.name.lower()}_seqmine_"
        if any(self._full_name(source) == self._full_name(name) for source in inputs):
            raise OutputError(f"{name} is both the input and the output. Choose another output_table.")

    def describe(self, draft: str | None = None) -> str:
        return ".".join([*self.namespace, self.prefix + draft if draft else self.name])

    def drafts(self) -> list[str]:
        within = f"IN {_quoted('.'.join(self.namespace))}" if self.namespace else ""
        try:
            tables = self.spark.sql(f"SHOW TABLES {within} LIKE '{self.prefix}*'").collect()
        except AnalysisException as failure:
            raise OutputError(f"Cannot write to {self.describe()}: {gist(failure)}") from failure
        return [table.tableName.removeprefix(self.prefix) for table in tables]

    def is_taken(self) -> bool:
        return self.spark.catalog.tableExists(self._at(None))

    def foreign_content(self) -> str | None:
        return None if read_record(self.spark, self.describe()) else "is another table or view"

    def prepare(self, draft: str) -> str:
        return self._at(draft)

    def annotate(self, draft: str, record: Mapping[str, Any]) -> None:
        # In hex it cannot be taken for SQL, nor be redacted whole over a word such as "url".
        text = record_text(record).encode().hex()
        self.spark.sql(f"ALTER TABLE {self._at(draft)} SET TBLPROPERTIES ('{RECORD_PROPERTY}' = '{text}')")

    def move(self, source: str | None, destination: str | None) -> bool:
        try:
            self.spark.sql(f"ALTER TABLE {self._at(source)} RENAME TO {self._at(destination)}")
        except AnalysisException as failure:
            if "ALREADY_EXISTS" in str(failure) or "NOT_FOUND" in str(failure):
                return False
            raise OutputError(f"Cannot rename {self.describe(source)}: {gist(failure)}") from failure
        return True

    def delete(self, draft: str) -> None:
        self.spark.sql(f"DROP TABLE IF EXISTS {self._at(draft)}")

    def require_lasting_catalog(self) -> None:
        """For a session that ends with the command."""
        setting = self.spark.conf.get
        # Delta's catalog keeps its tables in Spark's own. Other plug-ins have their own store.
        plug_in = setting(f"spark.sql.catalog.{_SESSION_CATALOG}", None) or "builtin"
        if (
            self._full_name(self.describe())[0] == _SESSION_CATALOG
            and plug_in.endswith(("builtin", ".DeltaCatalog"))
            and setting("spark.sql.catalogImplementation") == "in-memory"
        ):
            raise OutputError(
                f"The table {self.describe()} would be lost, since its catalog is in memory and ends with "
                "this process. Set spark.sql.catalogImplementation=hive, name a table in another catalog, "
                "or give output."
            )

    def _at(self, draft: str | None) -> str:
        return _quoted(self.describe(draft))

    def _full_name(self, name: str) -> list[str]:
        current = [self.spark.catalog.currentCatalog(), self.spark.catalog.currentDatabase()]
        parts = name.replace("`", "").split(".")
        return [part.lower() for part in [*current[: max(0, 3 - len(parts))], *parts]]


def read_record(spark: SparkSession, name: str) -> dict[str, Any] | None:
    properties = spark.sql(f"SHOW TBLPROPERTIES {_quoted(name.replace('`', ''))}").collect()
    text = next((row.value for row in properties if row.key == RECORD_PROPERTY), "")
    return parse_record(bytes.fromhex(text).decode())


def _quoted(name: str) -> str:
    return ".".join(f"`{part}`" for part in name.split("."))
