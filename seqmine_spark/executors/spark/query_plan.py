"""What a DataFrame's plan tells: which Parquet files it stands for, and whether it is cheap to count."""

import contextlib
from collections.abc import Iterator
from typing import Any, NamedTuple

from pyspark.errors import PySparkException
from pyspark.sql import DataFrame

from seqmine_spark.executors.spark.internals import connect_plan, has_jvm, physical_plan

_HARMLESS_READ_OPTIONS = {"path", "paths", "mergeschema", "recursivefilelookup", "basepath", "versionasof"}
_PARQUET = "org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat"
_DELTA = "org.apache.spark.sql.delta.DeltaParquetFileFormat"
_COLUMNAR = ("ParquetFileFormat", "OrcFileFormat")
_BINARY_FILE_COLUMNS = {"path", "modificationtime", "length", "content"}
_MOST_FILES = 20_000  # each costs a few calls into the JVM


class Scanned(NamedTuple):
    sizes: dict[str, int]
    """Of each file, by its path with the scheme. Nothing in it is percent-encoded."""
    names: list[str]
    """What the files call the wanted columns."""


def scanned(frame: DataFrame, positions: list[int]) -> Scanned | None:
    with contextlib.suppress(PySparkException):  # Spark's reader will say what is wrong
        return (_by_physical_plan if has_jvm(frame.sparkSession) else _by_request)(frame, positions)
    return None


def files_read(frame: DataFrame) -> list[str]:
    """The URIs of the files that are left once partitions are pruned. It needs the JVM."""
    scans = [
        node for node in _elements(physical_plan(frame).collectLeaves()) if _is(node, "FileSourceScanExec")
    ]
    return [file.getPath().toUri().toString() for scan in scans for file in _files(scan)]


def bytes_behind_count(frame: DataFrame) -> int | None:
    """The size of the frame's sources, if counting it runs none of the user's code and parses no text.

    That is so if it only computes columns of columnar data, or filters it with Spark's own functions.
    """
    if not has_jvm(frame.sparkSession):
        return None
    with contextlib.suppress(PySparkException):
        plan = physical_plan(frame.select())
        if _is_cheap(plan):
            leaves = (leaf.logicalLink().get() for leaf in _elements(plan.collectLeaves()))
            return sum(int(str(leaf.collectLeaves().head().stats().sizeInBytes())) for leaf in leaves)
    return None


def _is_cheap(node: Any) -> bool:
    match node.getClass().getSimpleName():
        case "FileSourceScanExec":
            is_cheap = node.relation().fileFormat().getClass().getSimpleName().endswith(_COLUMNAR)
        case "BatchScanExec":
            is_cheap = node.scan().getClass().getName().startswith("org.apache.iceberg.")
        case "ProjectExec" | "FilterExec" | "UnionExec":
            is_cheap = not any("UDF" in each.toJSON() for each in _elements(node.expressions()))
        case _:
            return False
    return is_cheap and node.subqueries().isEmpty() and all(map(_is_cheap, _elements(node.children())))


def _by_physical_plan(frame: DataFrame, positions: list[int]) -> Scanned | None:
    numbered = frame.toDF(*(f"_{position}" for position in range(len(frame.columns))))
    scan = physical_plan(numbered.select(*(f"_{position}" for position in positions)))
    if not (_is(scan, "ProjectExec") and _is(scan.child(), "FileSourceScanExec")):
        return None
    columns = [each.child() if _is(each, "Alias") else each for each in _elements(scan.projectList())]
    scan, relation = scan.child(), scan.child().relation()
    read_options = set(relation.options().keys().mkString(" ").lower().split())
    if (
        not all(_is(column, "AttributeReference") for column in columns)
        or not _holds_its_rows(relation.fileFormat())
        or read_options - _HARMLESS_READ_OPTIONS
        or scan.subqueries().nonEmpty()
    ):
        return None
    # A folder name such as day=3 overrides a column of the files.
    stored = {each.exprId().id(): each.name() for each in _elements(scan.output())}
    names = [stored[column.exprId().id()] for column in columns]
    if set(names) - set(scan.requiredSchema().fieldNames()):
        return None
    sizes = {}
    for file in _files(scan):
        sizes[file.getPath().toString()] = file.getLen()
        if len(sizes) > _MOST_FILES:
            return None
    return Scanned(sizes, names)


def _holds_its_rows(format: Any) -> bool:
    """Deletion vectors and column mapping ask for a later version of Delta's reader."""
    name = format.getClass().getName()
    return bool(name == _PARQUET or (name == _DELTA and format.protocol().minReaderVersion() == 1))


def _by_request(frame: DataFrame, positions: list[int]) -> Scanned | None:
    """Spark Connect shows no plan but the one that it was sent. The same request can list the files."""
    node, conditions, spark = connect_plan(frame), list[str](), frame.sparkSession
    while not node.HasField("read"):
        if node.HasField("filter") and node.filter.condition.HasField("expression_string"):
            node, conditions = (
                node.filter.input,
                [*conditions, node.filter.condition.expression_string.expression],
            )
        elif node.HasField("project") and all(map(_is_a_column, node.project.expressions)):
            node = node.project.input
        else:
            return None
    source = node.read.data_source
    if (
        source.format != "parquet"
        or source.schema
        or set(map(str.lower, source.options)) - _HARMLESS_READ_OPTIONS
    ):
        return None
    files = spark.read.options(**source.options).load(list(source.paths), "binaryFile")
    names, partitions = [frame.columns[position] for position in positions], files.columns[4:]
    if {name.lower() for name in names} & {name.lower() for name in partitions}:
        return None
    for condition in conditions:
        if any(name in condition.lower() for name in _BINARY_FILE_COLUMNS | {"rand", "_metadata"}):
            return None
        files = files.where(condition)  # which fails if it names a column of the files
    listed = files.select("path", "length").limit(_MOST_FILES + 1).collect()
    return Scanned(dict(map(tuple, listed)), names) if len(listed) <= _MOST_FILES else None


def _is_a_column(expression: Any) -> bool:
    """Not a field within one."""
    name = expression.unresolved_attribute.unparsed_identifier
    return bool(name) and "." not in name


def _files(scan: Any) -> Iterator[Any]:
    folders = scan.relation().location().listFiles(scan.partitionFilters(), scan.dataFilters())
    return (file for folder in _elements(folders) for file in _elements(folder.files()))


def _is(java: Any, name: str) -> bool:
    return bool(java.getClass().getSimpleName() == name)


def _elements(scala_sequence: Any) -> Iterator[Any]:
    elements = scala_sequence.iterator()
    return (elements.next() for _ in range(scala_sequence.size()))
