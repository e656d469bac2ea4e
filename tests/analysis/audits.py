"""Runs `verify` on lists, without Spark, and spoils results for it."""

import random
from collections import Counter
from types import SimpleNamespace

import numpy as np
import pyarrow as pa

from seqmine_spark.analysis.verify.checking import verify_tables
from seqmine_spark.executors.in_process import LocalExecutor
from seqmine_spark.ingest.shards import Facts
from seqmine_spark.model.block import Block
from seqmine_spark.options.time_scale import WHOLE_NUMBERS
from seqmine_spark.search.constraints import Constraints

EXECUTOR = LocalExecutor(threads=1)


def block_of(sequences):
    """From the reference's steps."""
    steps = [step for sequence in sequences for step in sequence]
    events = [(item, (step.utilities or {}).get(item, 0)) for step in steps for item in sorted(step.items)]
    coded = pa.array([item for item, _ in events]).dictionary_encode()
    return Block(
        coded.dictionary,
        coded.indices.to_numpy(),
        np.cumsum([0, *(len(step.items) for step in steps)]),
        np.cumsum([0, *map(len, sequences)]),
        np.array([step.first for step in steps]),
        np.array([step.last for step in steps]),
        utilities=np.array([utility for _, utility in events], float),
    )


def snapshot_of(sequences, shards=1, labels=None):
    parts = [
        SimpleNamespace(
            facts=Facts(number, len(sequences[number::shards]), 0, Counter(), 0),
            block=block_of(sequences[number::shards]),
            labels=labels and pa.array(labels[number::shards]),
        )
        for number in range(shards)
    ]
    return SimpleNamespace(
        shards=EXECUTOR.spread(parts),
        facts=[part.facts for part in parts],
        sequences=len(sequences),
        summary=SimpleNamespace(events=sum(len(part.block.codes) for part in parts)),
        constraints=lambda limits: Constraints.of(limits, WHOLE_NUMBERS),
        item_type=parts[0].block.items.type,
    )


def audit(snapshot, table, question, mine, seed=0):
    half = len(table) // 2
    return verify_tables(
        snapshot,
        EXECUTOR.spread([table[:half], table[half:]]),
        question,
        lambda query: EXECUTOR.spread([mine(query)]),
        seed,
    )


def spoiled(table, fault, strangers, seed):
    """With 1% of the rows at fault. `strangers` are rows with true supports that do not belong."""
    rng, count = random.Random(seed), -(-len(table) // 100)
    chosen = np.zeros(len(table), bool)
    chosen[rng.sample(range(len(table)), count)] = True
    match fault:
        case "empty":
            return table[:0]
        case "dropped":
            return table.filter(~chosen)
        case "doubled":
            return pa.concat_tables([table, table.filter(chosen)])
        case "extra" | "replaced":
            added = strangers.take(rng.sample(range(len(strangers)), count))
            return pa.concat_tables([table if fault == "extra" else table.filter(~chosen), added])
    values = table[fault].to_numpy()
    return table.set_column(table.column_names.index(fault), fault, pa.array(values + chosen))
