"""spark-submit jobs/mine_contrast.py, with the flags of `seqmine contrast`."""

import sys

from seqmine_spark.cli import main

main(["contrast", *sys.argv[1:]], engine="spark")
