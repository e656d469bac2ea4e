"""Cross-checks a result against the reference, which shares no logic with the fast miners."""

from seqmine_spark.analysis.verify.checking import verify
from seqmine_spark.analysis.verify.questions import question_of
from seqmine_spark.analysis.verify.verdict import Verification

__all__ = ["Verification", "question_of", "verify"]
