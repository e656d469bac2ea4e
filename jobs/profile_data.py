"""spark-submit jobs/profile_data.py --config conf/clickstream.toml"""

import sys

from seqmine_spark.cli import main

main(["profile", *sys.argv[1:]], engine="spark")
