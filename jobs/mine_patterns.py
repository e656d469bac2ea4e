"""spark-submit jobs/mine_patterns.py --config conf/clickstream.toml"""

import sys

from seqmine_spark.cli import main

main(["patterns", *sys.argv[1:]], engine="spark")
