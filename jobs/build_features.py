"""spark-submit jobs/build_features.py, with the flags of `seqmine features`."""

import sys

from seqmine_spark.cli import main

main(["features", *sys.argv[1:]], engine="spark")
