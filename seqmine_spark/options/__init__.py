"""Every option, declared and checked once."""

from seqmine_spark.options.base import Options, option
from seqmine_spark.options.query import Limits, Query, Scope
from seqmine_spark.options.sax import SaxOptions
from seqmine_spark.options.sequences import DatabaseOptions, EventOptions, SequenceOptions, StepOptions
from seqmine_spark.options.time_scale import TimeScale

__all__ = [
    "DatabaseOptions",
    "EventOptions",
    "Limits",
    "Options",
    "Query",
    "SaxOptions",
    "Scope",
    "SequenceOptions",
    "StepOptions",
    "TimeScale",
    "option",
]
