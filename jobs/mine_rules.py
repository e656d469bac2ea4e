"""spark-submit jobs/mine_rules.py, with the flags of `seqmine rules`."""

import sys

from seqmine_spark.cli import main

main(["rules", *sys.argv[1:]], engine="spark")
