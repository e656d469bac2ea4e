"""spark-submit jobs/count_support.py, with the flags of `seqmine support`."""

import sys

from seqmine_spark.cli import main

main(["support", *sys.argv[1:]], engine="spark")
