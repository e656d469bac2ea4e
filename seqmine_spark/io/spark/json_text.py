"""JSON with one object a line, or one array a file."""

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from seqmine_spark.complaints import NO_ARRAY
from seqmine_spark.errors import InputError
from seqmine_spark.io.json_layout import is_whole

_ENDS = 100


def read_json(spark: SparkSession, path: str, settings: dict[str, str]) -> DataFrame:
    value = F.col("value")
    lines = spark.read.options(**settings).text(path).where(value.rlike(r"\S"))
    # The line may be the whole file, and only its ends matter.
    ends = F.concat(F.substring(F.ltrim(value), 1, _ENDS), F.substring(F.rtrim(value), -_ENDS, _ENDS))
    are_whole = is_whole("".join(row[0] for row in lines.select(ends).head(1)), settings)
    if are_whole and "multiline" not in settings:
        # Of a file with an object on each line, Spark would then read the first and drop the rest.
        files = spark.read.options(**settings).text(path, wholetext=True)
        for odd in files.where(~value.rlike(r"^\uFEFF?\s*(\[|$)")).select("_metadata.file_name").head(1):
            raise InputError(f"The file {odd[0]} {NO_ARRAY}")
    # By default Spark turns a bad line into nulls.
    return spark.read.options(**{"mode": "FAILFAST", "multiline": str(are_whole)} | settings).json(path)
