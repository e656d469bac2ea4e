"""spark-submit jobs/mine_high_utility.py, with the flags of `seqmine high-utility`."""

import sys

from seqmine_spark.cli import main

main(["high-utility", *sys.argv[1:]], engine="spark")
