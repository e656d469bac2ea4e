"""spark-submit jobs/predict_next.py, with the flags of `seqmine predict`."""

import sys

from seqmine_spark.cli import main

main(["predict", *sys.argv[1:]], engine="spark")
