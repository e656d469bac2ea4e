"""Numbers written as text, as in CSV."""

import pyarrow as pa
import pyarrow.compute as pc

from seqmine_spark.ingest.cleaning import plain
from seqmine_spark.ingest.columns import holds
from seqmine_spark.model.arrays import any_false, any_true

SPACE = " \t\r\n\N{NO-BREAK SPACE}"
# Both Arrow and Python match these.
NUMBER = r"^[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d{1,3})?$"
WHOLE_NUMBER = r"^[+-]?\d+$"
NO_NUMBER = "which is not a number. Correct it, or filter such rows out."


def trimmed(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """Text without surrounding space; null if nothing is left."""
    bare = pc.utf8_trim(plain(column), SPACE)
    is_blank = pc.equal(bare, "")
    return pc.if_else(is_blank, None, bare) if any_true(is_blank) else bare


def as_doubles(column: pa.Array | pa.ChunkedArray, name: str) -> pa.Array:
    """Numbers, also where they are stored as text."""
    numbers = plain(column)
    if numbers.type == pa.string():
        numbers = trimmed(numbers)
        if any_false(is_number := pc.match_substring_regex(numbers, NUMBER)):
            raise holds(name, numbers.filter(pc.invert(is_number))[0], NO_NUMBER)
    elif pa.types.is_decimal(numbers.type):
        numbers = numbers.cast(pa.string())  # the direct cast is not to the nearest double
    return plain(numbers.cast(pa.float64(), safe=False))


def as_decimals(numbers: pa.Array, precision: int, scale: int) -> pa.Array:
    """The digits that a number or its text shows, cut off after `scale` places."""
    texts = numbers.cast(pa.string())
    # Arrow reads no more digits than the type holds, however small they are.
    texts = pc.replace_substring_regex(texts, rf"(\.\d{{{scale}}})\d+$", r"\1")
    texts = pc.if_else(pc.less(pc.abs(texts.cast(pa.float64())), 10.0**-scale), "0", texts)
    return texts.cast(pa.decimal256(precision, scale), safe=False)


def sort_keys(column: pa.Array | pa.ChunkedArray) -> list[pa.Array]:
    """Two keys by which text sorts as its number does, so that 9 comes before 10. Other text follows."""
    texts = plain(column).dictionary_encode()
    numbers = trimmed(texts.dictionary)
    numbers = pc.if_else(pc.match_substring_regex(numbers, NUMBER), numbers, None)
    numbers = pc.if_else(pc.less(pc.abs(numbers.cast(pa.float64())), 1e19), numbers, None)
    keys = (
        as_decimals(numbers, 37, 17).cast(pa.decimal128(37, 17)),
        pc.if_else(numbers.is_null(), texts.dictionary, None),
    )
    return [key.take(texts.indices) for key in keys]
