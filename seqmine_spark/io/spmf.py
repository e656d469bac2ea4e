"""SPMF text: `1 2 -1 3 -1 -2` is the sequence (1 2) then (3), and `@ITEM=1=apple` names an item."""

import functools
import re
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import Column, DataFrame, SparkSession, Window
from pyspark.sql import functions as F

from seqmine_spark.errors import InputError

SEQUENCE_COL = "sequence"

_COMMENT = r"^\s*(?:[#%@]|$)"
_SEQUENCE = r"^\s*+(?:(?:\d{1,18}+|-1)\s++)*+-2\s*$"  # possessive, or a long line overflows Java's stack
_NAME = r"^\s*@ITEM=(\d{1,18})=(.*?)\s*$"


def read_spmf(spark: SparkSession, path: str, settings: dict[str, str]) -> DataFrame:
    """One row a sequence. Items are numbers or, where the file names any, text."""
    lines = spark.read.options(**settings).text(path)
    line = F.col("value")
    is_malformed = ~line.rlike(_COMMENT) & ~line.rlike(_SEQUENCE)
    faulty, name_lines = lines.agg(
        F.bool_or(is_malformed), F.collect_set(F.when(line.rlike(_NAME), line))
    ).collect()[0]
    if faulty:
        raise _first_fault(lines, is_malformed)
    itemsets = F.transform(F.split(line, "-[12]"), lambda text: F.regexp_extract_all(text, F.lit(r"\d+"), 0))
    sequence = F.filter(itemsets, lambda items: F.size(items) > 0).cast("array<array<bigint>>")
    numbered = lines.where(~line.rlike(_COMMENT)).select(sequence.alias(SEQUENCE_COL))
    if not name_lines:
        return numbered
    return numbered.mapInArrow(
        functools.partial(_named, _names(name_lines)), f"{SEQUENCE_COL} array<array<string>>"
    )


def spmf_lines(patterns: DataFrame) -> DataFrame:
    """Lines such as `1 2 -1 3 -1 #SUP: 5`."""
    itemsets = F.transform("pattern", lambda items: F.array_join(F.transform(items, _token), " "))
    return patterns.select(F.concat(F.array_join(itemsets, " -1 "), F.lit(" -1 #SUP: "), "support"))


def _token(item: Column) -> Column:
    """The item or, where it could be taken for the format's own marks, its JSON string."""
    text = item.cast("string")
    quoted = F.regexp_extract(F.to_json(F.array(text)), r"(?s)\A\[(.*)\]\z", 1)
    return F.when(text.rlike(r'(?U)\A[^-#%@"\s]\S*\z'), text).otherwise(quoted)


def _first_fault(lines: DataFrame, is_malformed: Column) -> InputError:
    placed = lines.select(
        "value",
        "_metadata.file_path",
        "_metadata.file_block_start",
        F.monotonically_increasing_id().alias("row"),
    )
    number = F.row_number().over(Window.partitionBy("file_path").orderBy("file_block_start", "row"))
    faults = placed.withColumn("number", number).where(is_malformed)
    first = faults.orderBy("file_path", "number").head(1)[0]
    return InputError(
        f"Line {first.number} of {first.file_path} is not an SPMF sequence: {first.value[:80]!r}. "
        "Items are whole numbers, -1 ends an itemset and -2 the line. For another format, give input_format."
    )


def _names(name_lines: list[str]) -> dict[int, str]:
    names: dict[int, str] = {}
    for number, name in sorted(found for line in name_lines for found in re.findall(_NAME, line)):
        if names.setdefault(int(number), name) != name:
            raise InputError(f"Item {number} is named both {names[int(number)]} and {name}. Keep one name.")
    return names


def _named(names: dict[int, str], batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    # In Arrow, because Spark searches a literal map entry by entry.
    known, texts = pa.array(names.keys(), pa.int64()), pa.array(names.values(), pa.string())
    for batch in batches:
        sequences = batch.column(0)
        numbers = sequences.values.values
        items = pc.coalesce(texts.take(pc.index_in(numbers, known)), numbers.cast(pa.string()))
        itemsets = pa.ListArray.from_arrays(sequences.values.offsets, items)
        yield pa.record_batch([pa.ListArray.from_arrays(sequences.offsets, itemsets)], [SEQUENCE_COL])
