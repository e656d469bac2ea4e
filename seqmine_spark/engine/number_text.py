"""Numbers written as text, as in CSV."""

from decimal import Decimal

from pyspark.sql import Column
from pyspark.sql import functions as F
from pyspark.sql import types as T

from seqmine_spark.engine.columns import Columns, or_refuse, without_nan, wrong_type

SPACE = " \t\r\n\N{NO-BREAK SPACE}"
# Both Spark and Python match these.
NUMBER_TEXT = rf"^[{SPACE}]*[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d{{1,3}})?[{SPACE}]*$"
WHOLE_NUMBER_TEXT = rf"^[{SPACE}]*[+-]?\d+[{SPACE}]*$"
NO_NUMBER = "which is not a number. Correct it, or filter such rows out."


def trimmed(text: Column) -> Column:
    """Text without surrounding space; null if nothing is left."""
    # Trimming a set of characters is slow, and seldom needed.
    is_bare = (F.ascii(text) > ord(" ")) & (F.length(text) == F.octet_length(text))
    is_bare &= F.ascii(F.substring(text, -1, 1)) > ord(" ")
    bare = F.btrim(text, F.lit(SPACE))
    return F.when(is_bare, text).when(bare != "", bare)


def number_text(text: Column, spelling: str, name: str) -> Column:
    """The trimmed text, which must be a number of this spelling."""
    bare = trimmed(text)
    return or_refuse(F.when(text.rlike(spelling), bare), bare, name, NO_NUMBER)


def as_double(columns: Columns, option: str, name: str) -> Column:
    """Numbers, also where they are stored as text."""
    column, kind = columns.find(option, name)
    if isinstance(kind, T.StringType):
        return number_text(column, NUMBER_TEXT, name).cast("double")
    if not isinstance(kind, T.NumericType):
        raise wrong_type(option, name, kind, "numbers")
    return without_nan(column.cast("double"), T.DoubleType())


def sortable(text: Column) -> Column:
    """Text that sorts as its number does, so that 9 comes before 10. Other text follows."""
    number = trimmed(text)
    is_small = F.when(text.rlike(NUMBER_TEXT), F.abs(number.cast("double")) < 1e19)
    equally_wide = (number.cast("decimal(36,17)") + F.lit(Decimal(2 * 10**19))).cast("string")
    return F.when(is_small, equally_wide).otherwise(F.concat(F.lit("text "), text))
