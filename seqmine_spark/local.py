"""Mining on this machine's threads, without Spark or Java."""

from dataclasses import dataclass
from typing import Any

import numba
import pyarrow as pa

from seqmine_spark.ingest.lists import read_lists
from seqmine_spark.model.census import Census
from seqmine_spark.model.results import LENGTH, SUPPORT, pattern_batches, pattern_schema, warn_of_no_patterns
from seqmine_spark.model.tree import Tree
from seqmine_spark.options import Options, Query, StepOptions, option, values
from seqmine_spark.options.base import refuse_unknown
from seqmine_spark.search.filters import warn_of_absent_items
from seqmine_spark.search.problem import Problem
from seqmine_spark.search.reach import Reach, reads_time
from seqmine_spark.search.solver import solve, solve_top


@dataclass(frozen=True, kw_only=True)
class LocalOptions(Options):
    threads: int | None = option(values.count, "Threads to search on. Default: every core.")


def patterns(sequences: Any, *, times: Any = None, **options: Any) -> pa.Table:
    """The frequent patterns, as a table of `pattern`, `support`, `relative_support` and `length`.

    `sequences` is an Arrow array or nested lists; a step is a list of items or a lone item. Time is the
    position from 0, unless `times` gives one number for each step. The options are those of
    `SequenceDatabase.patterns`, `session_gap`, `time_bucket`, `collapse_repeats` and `threads`.
    """
    refuse_unknown(options, Query.names() + StepOptions.names() + LocalOptions.names())
    query, threads = (
        Query.among(options),
        LocalOptions.among(options).threads or numba.config.NUMBA_DEFAULT_NUM_THREADS,
    )
    block, scale = read_lists(sequences, times, StepOptions.among(options), timed=reads_time(query))
    reach, threshold = Reach.of(query, scale), query.threshold(len(block))
    census = Census.of(block, 1 if query.item_filters else max(threshold, 1))
    warn_of_absent_items(query, census)

    def finish(tree: Tree) -> list[pa.RecordBatch]:
        return list(pattern_batches(tree, problem.items, len(block)))

    if query.top_k is None:
        problem = Problem.of(query, reach, threshold, census)
        batches = [batch for part in solve(block, problem, finish, threads) for batch in part]
    else:
        found, problem = solve_top(block, query, reach, threshold, threads)
        batches = finish(found)
    if not batches:
        warn_of_no_patterns(threshold, len(block))
    table = pa.Table.from_batches(batches, pattern_schema(block.items))
    return table if query.top_k is None else table.sort_by([(SUPPORT, "descending"), (LENGTH, "ascending")])
