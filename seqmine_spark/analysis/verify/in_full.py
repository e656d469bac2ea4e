"""Mines small data again with the reference, and compares every row."""

import dataclasses
import math
from collections import Counter
from collections.abc import Iterable

from seqmine_spark import reference
from seqmine_spark.analysis.verify import recount
from seqmine_spark.analysis.verify.audit import Audit
from seqmine_spark.analysis.verify.recount import index_of
from seqmine_spark.analysis.verify.verdict import Verification, refuse, shown
from seqmine_spark.ingest.shards import Shard
from seqmine_spark.options import Query, RuleQuery
from seqmine_spark.reference import Pattern
from seqmine_spark.reference.walks import has_at_most


def in_full(audit: Audit) -> Verification | None:
    """None if the result or the data is too large for that."""
    rows = audit.survey.rows
    if not 0 < audit.affordable >= rows or (expected := _mined_again(audit)) is None:
        return None
    reported = Counter(pattern for _, pattern, _ in audit.survey.sample)
    refuse(
        [f"{shown(pattern)} is reported {times} times" for pattern, times in reported.items() if times > 1]
        + [f"{shown(pattern)} is extra" for pattern in reported if pattern not in expected]
        + audit.wrong_rows(rows, audit.count(audit.with_sides(reported)))
        + [f"{shown(pattern)} is missing" for pattern in expected if pattern not in reported]
    )
    return Verification(True, rows, rows, rows)


def _mined_again(audit: Audit) -> set[Pattern] | None:
    assert isinstance(audit.question, Query)
    least = audit.threshold if audit.kind == "maximal" else audit.least
    query = dataclasses.replace(audit.question, min_support=None, min_count=least)
    bounds, affordable, sequences = audit.bounds, audit.affordable, audit.snapshot.sequences

    def mine(shards: Iterable[Shard]) -> set[Pattern] | None:
        blocks = [shard.block for shard in shards]
        largest = max(blocks, key=len)
        share = math.ceil(least * len(largest) / sequences)
        if not has_at_most(index_of(largest, bounds, False), query, share, affordable):
            return None
        steps = [sequence for block in blocks for sequence in recount.plain_sequences(block)]
        if not isinstance(query, RuleQuery):
            return set(reference.mine(steps, query, bounds))
        rules = reference.rules(steps, query, bounds, query.min_confidence)
        return {(*rule.antecedent, rule.consequent) for rule in rules}

    return audit.snapshot.shards.gather(mine).collect()[0] if sequences else set()
