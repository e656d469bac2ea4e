"""How often `verify` catches a result that has been spoilt at random."""

import random

import numpy as np
import pyarrow as pa

import seqmine_spark as sm
from benchmarks.bench import row, table, target

TRIALS = 27  # for each kind and fault
KINDS = ("all", "closed", "maximal", "generator")
FAULTS = ("supports off by one", "rows dropped", "rows that do not belong", "empty")
# Each has thousands of rows, and is too large for the reference to mine again.
QUERIES = ({"min_count": 45}, {"min_count": 7, "max_step": 3}, {"min_count": 45, "top_k": 2500})


def spoilt(result, fault, strangers, rng):
    """1% of the rows are at fault, and every column agrees with the others."""
    count, chosen = -(-len(result) // 100), np.zeros(len(result), bool)
    chosen[rng.sample(range(len(result)), count)] = True
    if fault == "supports off by one":
        supports = result["support"].to_numpy()
        factors = (supports + chosen) / supports
        columns = {
            "support": supports + chosen,
            "relative_support": result["relative_support"].to_numpy() * factors,
        }
        return pa.table(
            [columns.get(name, result[name]) for name in result.column_names], schema=result.schema
        )
    if fault == "rows that do not belong":
        added = strangers.take(rng.sample(range(len(strangers)), count))
        return pa.concat_tables([result.filter(~chosen), pa.table(added.columns, schema=result.schema)])
    return result[:0] if fault == "empty" else result.filter(~chosen)


def cases(db, kind):
    """Results, each with rows that are true but for the kind, the threshold or the cut."""
    for query in QUERIES:
        result = db.patterns(**query, kind=kind)
        known = set(map(str, result["pattern"].to_pylist()))
        wider = db.patterns(**query | {"top_k": None, "min_count": query["min_count"] - (kind == "all")})
        yield result, wider.filter([str(each) not in known for each in wider["pattern"].to_pylist()])


def is_caught(db, result):
    try:
        db.verify(result)
    except sm.VerificationError:
        return True
    return False


def run(bench):
    rng, outcomes = random.Random(), {fault: [] for fault in FAULTS}
    sequences = bench.sequences(bench.by_name["leviathan"])[:1500]
    db = sm.from_sequences(pa.table({"sequence": sequences}))
    table("Faults caught", "kind", "rows", *FAULTS)
    for kind in KINDS:
        results = list(cases(db, kind))
        bench.expect(kind, [db.verify(result).complete for result, _ in results], [False] * len(results))
        caught = []
        for fault in FAULTS:
            # An empty result is the same every time.
            trials = [results[n % len(results)] for n in range(len(results) if fault == "empty" else TRIALS)]
            found = [is_caught(db, spoilt(result, fault, others, rng)) for result, others in trials]
            caught.append(f"{sum(found)} of {len(found)}")
            outcomes[fault] += found
        row(kind, ", ".join(f"{len(result):,}" for result, _ in results), *caught)
    target("Caught, in 100", [100 * np.mean(found) for found in outcomes.values()], at_least=99)
