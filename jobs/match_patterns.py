"""spark-submit jobs/match_patterns.py, with the flags of `seqmine match`."""

import sys

from seqmine_spark.cli import main

main(["match", *sys.argv[1:]], engine="spark")
