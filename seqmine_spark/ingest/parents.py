"""An item and its parents, as one item for each level."""

import pyarrow as pa
import pyarrow.compute as pc

from seqmine_spark.ingest.cleaning import as_text, coded, exploded, plain
from seqmine_spark.kernels.runtime.jit import Array
from seqmine_spark.model.hierarchy import lineages
from seqmine_spark.options.values import LEVELS_APART


def with_levels(items: pa.Array, parents: list[pa.ChunkedArray], zone: str) -> tuple[Array, pa.Array]:
    """The row of each item, and the items. A row without an item gives one null."""
    path = _texts(items, zone)
    for parent in reversed(parents):
        name = _texts(parent, zone)
        longer = pc.binary_join_element_wise(name, path, LEVELS_APART)
        path = pc.if_else(pc.not_equal(pc.utf8_trim_whitespace(name), "").fill_null(False), longer, path)
    paths = pc.dictionary_encode(path)
    lines = lineages(paths.dictionary)
    names = pc.dictionary_encode(lines.flatten())
    rows, codes = exploded(pa.ListArray.from_arrays(lines.offsets, names.indices).take(paths.indices))
    return rows, pa.DictionaryArray.from_arrays(codes, names.dictionary)


def _texts(column: pa.Array | pa.ChunkedArray, zone: str) -> pa.Array:
    values = coded(column)
    values = values if pa.types.is_dictionary(values.type) else pc.dictionary_encode(values)
    return plain(as_text(values.dictionary, zone).take(values.indices))
