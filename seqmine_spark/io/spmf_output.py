"""Patterns as SPMF writes them."""

import json
import re

import pyarrow as pa
import pyarrow.compute as pc

from seqmine_spark.ingest.cleaning import as_text
from seqmine_spark.model.results import PATTERN, SUPPORT

_BARE = re.compile(r'[^-#%@"\s]\S*')


def spmf_lines(patterns: pa.RecordBatch) -> pa.RecordBatch:
    """Lines such as `1 2 -1 3 -1 #SUP: 5`. An item that could be taken for a mark is a JSON string."""
    steps = patterns[PATTERN].values
    items = steps.values.dictionary_encode()
    texts = as_text(items.dictionary, "UTC").to_pylist()
    tokens = [text if _BARE.fullmatch(text) else json.dumps(text, ensure_ascii=False) for text in texts]
    itemsets = pa.ListArray.from_arrays(steps.offsets, pa.array(tokens, pa.string()).take(items.indices))
    joined = pc.binary_join(
        pa.ListArray.from_arrays(patterns[PATTERN].offsets, pc.binary_join(itemsets, " ")), " -1 "
    )
    return pa.record_batch(
        [pc.binary_join_element_wise(joined, patterns[SUPPORT].cast(pa.string()), " -1 #SUP: ")], ["value"]
    )
