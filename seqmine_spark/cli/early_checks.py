"""Mistakes in a local input that can be told in the seconds before Spark would have started."""

import os

from seqmine_spark.cli.settings import Checked, RunOptions
from seqmine_spark.ingest.likely_columns import require_columns
from seqmine_spark.io.arrow.listing import files_at
from seqmine_spark.io.arrow.reading import first_look
from seqmine_spark.io.options import InputOptions, is_remote

# With these, a path without a scheme may lie on a cluster's file system.
_CLUSTER_VARIABLES = ("HADOOP_CONF_DIR", "YARN_CONF_DIR", "SPARK_CONF_DIR", "SPARK_HOME")


def check_inputs(checked: Checked) -> None:
    settings = checked[RunOptions].spark_conf
    if any(map(os.environ.get, _CLUSTER_VARIABLES)) or "fs.default" in str(settings):
        return
    for source in checked.sources:
        if source.input and not is_remote(source.input):
            files = files_at(source.input)
            named = checked.named_columns if source is checked[InputOptions] else {}
            if look := first_look(source, files, [name for names in named.values() for name in names]):
                require_columns(look, named)
