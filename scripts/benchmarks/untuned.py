"""The single-node targets on other inputs than the listed ones."""

import numpy as np
import pyarrow as pa

from benchmarks import algorithms
from benchmarks.bench import row, table, target

# spade and gsp never lead on the listed workloads, and would take most of the time here.
CONTENDERS = ("auto", "prefixspan", "lapin", "spam", "cm-spam")


def generated(sequences, mean_length, alphabet, skew, seed=1):
    """Items drawn from a Zipf distribution."""
    rng = np.random.default_rng(seed)
    offsets = np.append(0, np.cumsum(1 + rng.poisson(mean_length - 1, sequences))).astype(np.int32)
    weights = np.arange(1, alphabet + 1) ** -float(skew)
    items = rng.choice(alphabet, offsets[-1], p=weights / weights.sum()).astype(np.int32)
    return pa.ListArray.from_arrays(
        offsets, pa.ListArray.from_arrays(np.arange(len(items) + 1, dtype=np.int32), items)
    )


def inputs(bench):
    def listed(name):
        return bench.sequences(bench.by_name[name])

    def backwards(name):
        return pa.array([steps[::-1] for steps in listed(name).to_pylist()])

    def every(stride, name):
        sequences = listed(name)
        return sequences.take(np.arange(1, len(sequences), stride))

    yield "bms2, min_count 30", listed("bms2"), 30
    yield "leviathan, min_count 35", listed("leviathan"), 35
    yield "fifa, min_count 3,000", listed("fifa"), 3000
    yield "bible reversed", backwards("bible"), 250
    yield "kosarak reversed", backwards("kosarak"), 110
    yield "quest reversed", backwards("quest"), 300
    yield "a third of msnbc", every(3, "msnbc"), 60
    yield "half of sign", every(2, "sign"), 20
    yield "a quarter of eshop", every(4, "eshop"), 1400
    yield "4 items, 30 steps", generated(5000, 30, 4, 0), 1500
    yield "3 items, 8 steps", generated(20_000, 8, 3, 0), 10
    yield "3,000 items, 400 steps", generated(500, 400, 3000, 0), 12
    yield "2 million items", generated(200_000, 15, 2_000_000, 0.9), 25
    long = generated(3, 70_000, 300, 0).to_pylist()
    yield "leviathan and 3 of 70,000 steps", pa.array(listed("leviathan").to_pylist() + long), 62


def run(bench):
    algorithms.warm_up()
    table("Other inputs, one thread", "input", "fastest rival, s", "auto, s", "ratio", "auto / best named")
    ratios, leads = [], []
    for name, sequences, count in inputs(bench):
        seconds = algorithms.compare(bench, name, sequences, {"min_count": count}, CONTENDERS)
        rival = bench.rivals.fastest(sequences, count, patience=10.0)
        ratios += [rival.seconds / seconds["auto"]] if rival else []
        leads.append(algorithms.lead(seconds))
        row(name, rival or "", seconds["auto"], ratios[-1] if rival else "", leads[-1])
    target("Against the fastest rival", ratios, at_least=3)
    target("Against the fastest rival", ratios, at_least=12, mean=True)
    target("auto against the best named algorithm", leads, at_most=1.25)
