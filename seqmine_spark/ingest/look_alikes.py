"""Items that differ only in letter case, outer spaces or Unicode form, and so were probably meant as one."""

from collections.abc import Iterable

import pyarrow as pa
import pyarrow.compute as pc

from seqmine_spark.errors import warn
from seqmine_spark.model.arrays import any_false
from seqmine_spark.model.block import Block

_GROUPS_SHOWN, _NAMES_SHOWN, _LETTERS_SHOWN = 3, 3, 60
_BYTES_OF_FEW_ITEMS = 1 << 16


def suspects(block: Block) -> tuple[str, ...]:
    """Some items that look alike within a shard. If it has few items, all, to compare with other shards."""
    if block.items.type != pa.string():
        return ()
    items = block.used_items
    if items.nbytes <= _BYTES_OF_FEW_ITEMS:
        return tuple(items.to_pylist())
    return tuple(name for group in _groups(items) for name in group)


def warn_of_look_alikes(names: Iterable[str]) -> None:
    if groups := _groups(pa.array(sorted({*names}), pa.string())):
        shown = "; ".join(" and ".join(_shown(name, group) for name in group) for group in groups)
        warn(
            f"Some items differ only in letter case, outer spaces or Unicode form, and stay apart: {shown}. "
            "If they are the same, give them one spelling."
        )


def _groups(items: pa.Array) -> list[list[str]]:
    folded = pc.utf8_lower(pc.utf8_trim_whitespace(items))
    if any_false(pc.string_is_ascii(folded)):
        folded = pc.utf8_normalize(folded, "NFD")
    forms, counts = pc.value_counts(folded).flatten()
    shared = forms.filter(pc.greater(counts, 1))[:_GROUPS_SHOWN]
    return [items.filter(pc.equal(folded, form))[:_NAMES_SHOWN].to_pylist() for form in shared]


def _shown(name: str, group: list[str]) -> str:
    """Two forms of one accent differ only when they are spelt out."""
    differ_in_form = len({each.strip().lower() for each in group}) > 1
    return (ascii if differ_in_form else repr)(name[:_LETTERS_SHOWN])
