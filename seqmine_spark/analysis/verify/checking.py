"""Which check a result gets: in full where that is affordable, and otherwise by sample."""

import pyarrow as pa

from seqmine_spark.analysis.given import given_tables
from seqmine_spark.analysis.patterns import patterns
from seqmine_spark.analysis.verify.audit import Audit, Miner
from seqmine_spark.analysis.verify.by_sample import by_sample
from seqmine_spark.analysis.verify.in_full import in_full
from seqmine_spark.analysis.verify.questions import Question, columns_to_check
from seqmine_spark.analysis.verify.verdict import Verification, refuse
from seqmine_spark.executors.interface import Distributed
from seqmine_spark.executors.source import Source, as_tables
from seqmine_spark.options import Query, RuleQuery
from seqmine_spark.plan.snapshot import Snapshot
from seqmine_spark.stages import stage


def verify(snapshot: Snapshot, result: Source, question: Question) -> Verification:
    tables = given_tables(
        result, columns_to_check(question, result.schema), snapshot.item_type, snapshot.executor
    )
    return verify_tables(
        snapshot, tables, question, lambda query: patterns(snapshot, query).batches.pipe(as_tables)
    )


def verify_tables(
    snapshot: Snapshot, result: Distributed[pa.Table], question: Question, mine: Miner, seed: int = 0
) -> Verification:
    """`mine` gives the fast miner's patterns, for the two cases of top_k that cut away the evidence."""
    with stage("verify"):
        audit = Audit(snapshot, result, question, seed)
        if isinstance(question, RuleQuery) and question.top_k:
            # Not each of the top patterns gives a rule, so only they can tell where the rules must end.
            query = Query.among(vars(question))
            top = Audit(snapshot, mine(query), query, seed)
            _checked(top, mine)
            audit.cut = top.cut
        return _checked(audit, mine)


def _checked(audit: Audit, mine: Miner) -> Verification:
    rows, top_k = audit.survey.rows, audit.question.top_k
    refuse([f"there are {rows:,} rows, and top_k is {top_k:,}"] if top_k and rows > top_k else [])
    if audit.is_a_choice:
        refuse(audit.wrong_rows(rows, audit.count([pattern for _, pattern, _ in audit.survey.sample])))
        return Verification(False, len(audit.survey.sample), rows, 0, is_a_choice=True)
    return in_full(audit) or by_sample(audit, mine)
