"""Rules, contrast, support and utility."""

import itertools

import numpy as np
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyspark.sql import functions as F

import seqmine_spark as sm
from benchmarks.bench import row, table, target, timed
from benchmarks.scale import worker_memory
from benchmarks.sessions import as_sequences, session, with_patience, write
from benchmarks.spark import warm_up
from seqmine_spark.executors.in_process import LocalExecutor
from seqmine_spark.executors.source import TableSource
from seqmine_spark.ingest.building import Events, build
from seqmine_spark.io.frames import as_table

# (data, min_utility, max_length). Items get prices from 1 to 10, and events quantities from 1 to 5.
UTILITIES = [
    ("sign", 18_000, 100),
    ("leviathan", 30_000, 100),
    ("quest", 50_000, 100),
    ("bible", 130_000, 100),
]


def run(bench):
    utility(bench)
    with session() as spark:
        warm_up(bench, spark)
        over_patterns(bench, spark)
        support(bench, spark)
    with session(heap="2g") as spark:
        growth(bench, spark)


def over_patterns(bench, spark):
    table(
        "Rules and contrast, Parquet to Parquet", "workload", "patterns, s", "rules, ratio", "contrast, ratio"
    )
    ratios = []
    for workload in bench.workloads("core"):

        def job(question, workload=workload, **options):
            events = spark.read.parquet(bench.path(workload)).withColumn("label", F.col("sequence_id") % 3)
            db = sm.from_events(events, label_col="label" if question == "contrast" else None)
            write(getattr(db, question)(**workload["query"], **options), bench.output)

        plain = timed(lambda: job("patterns"), runs=2)[0]
        ratios += [timed(lambda: job("rules", min_confidence=0.5), runs=2)[0] / plain]
        ratios += [timed(lambda: job("contrast", target=0), runs=2)[0] / plain]
        row(workload["name"], plain, *ratios[-2:])
    target("Over patterns", ratios, at_most=2)


def plain_support(events, columns, patterns):
    """What a user would write: a UDF that tries every pattern on each sequence."""

    @F.udf("array<int>")
    def held(sequence):
        steps = [set(step) for step in sequence]

        def holds(pattern):
            left = iter(steps)
            return all(any(step.issuperset(itemset) for step in left) for itemset in pattern)

        return [number for number, pattern in enumerate(patterns) if holds(pattern)]

    return (
        as_sequences(events, **columns)
        .select(F.explode(held("sequence")).alias("number"))
        .groupBy("number")
        .count()
    )


def support(bench, spark):
    workload, source = bench.by_name["clicks-10m"], bench.clicks(10_000_000)
    columns, mined = workload["events"], str(bench.scratch / "mined")

    def database():
        return sm.from_events(spark.read.parquet(source), **columns)

    table("Support on 10 million events, Parquet to Parquet", "patterns", "support, s", "other, s", "ratio")
    mining = timed(lambda: write(database().patterns(**workload["query"]), mined), runs=2)[0]
    counting = timed(lambda: write(database().support(spark.read.parquet(mined)), bench.output), runs=2)[0]
    bench.digest_matches(workload)
    row(workload["patterns"], counting, f"{mining:.3g} (mining them)", mining / counting)
    some = pq.read_table(mined).sort_by("support")["pattern"].to_pylist()[::60][:200]
    few = timed(lambda: write(database().support(some), bench.output), runs=2)[0]
    udf = with_patience(
        spark,
        lambda: write(plain_support(spark.read.parquet(source), columns, some), mined),
        "a UDF",
        25 * few,
    )
    row(len(some), few, udf, udf.seconds / few)
    target("Against mining them", [mining / counting], at_least=1)
    target("Against a UDF", [udf.seconds / few], at_least=20)


def growth(bench, spark):
    columns = bench.by_name["clicks-10m"]["events"] | {"label_col": "label", "utility_col": "price"}
    table(
        "Ten times the events, from a snapshot, with a 2 GB heap",
        "question",
        "3 million, s",
        "30 million, s",
        "ratio",
        "largest worker, MB",
    )
    seconds, peaks = {}, {}
    for size in (3_000_000, 3_000_000, 30_000_000):
        events = spark.read.parquet(bench.clicks(size))
        priced = events.withColumns(
            {"label": F.hash("user_id") % 2 == 0, "price": F.abs(F.hash("page") % 10) + 1}
        )
        db, query = sm.from_events(priced, **columns), {"min_support": 0.01}
        rules = db.rules(**query, min_confidence=0.1).limit(2000).localCheckpoint()
        some = db.patterns(top_k=50, min_length=3).localCheckpoint()
        questions = {
            "rules": (db.rules, [], query),
            "contrast": (db.contrast, [], query | {"target": True}),
            "support": (db.support, [some], {}),
            "match": (db.match, [some], {}),
            "features": (db.features, [some], {}),
            "predict": (db.predict, [rules], {}),
            "high_utility": (db.high_utility, [], {"min_utility": size / 30, "max_length": 4}),
        }
        for name, (ask, given, options) in questions.items():
            with worker_memory() as peak:
                seconds[name, size] = timed(
                    lambda a=ask, g=given, o=options: write(a(*g, **o), bench.output)
                )[0]
            peaks[name] = peak[0]
    ratios = {name: seconds[name, 30_000_000] / seconds[name, 3_000_000] for name in peaks}
    for name, ratio in ratios.items():
        row(name, seconds[name, 3_000_000], seconds[name, 30_000_000], ratio, peaks[name])
    target("Ten times the events", list(ratios.values()), at_most=12)
    target("Megabytes of a worker", list(peaks.values()), at_most=1000)


def utility(bench):
    table(
        "high_utility on one thread, from events in memory",
        "data",
        "min_utility",
        "patterns",
        "seconds",
        "USpan, s",
        "its patterns",
        "ratio",
    )
    ratios = []
    for name, least, longest in UTILITIES:
        log, rng = pq.read_table(bench.path(bench.by_name[name])), np.random.default_rng(1)
        items = pc.add(log["item"], 1).to_numpy()
        worths = rng.integers(1, 11, items.max() + 1)[items] * rng.integers(1, 6, len(items))
        events = Events(
            log["sequence_id"].to_numpy(),
            log["time"].to_numpy(),
            pc.add(log["item"], 1),
            utilities=worths.astype(float),
        )

        priced = log.set_column(log.column_names.index("item"), "item", events.items).append_column(
            "worth", [worths]
        )

        def mine(priced=priced, least=least, longest=longest):
            source = TableSource(priced)
            source.executor = LocalExecutor(threads=1)
            result = sm.from_events(source, utility_col="worth").high_utility(
                min_utility=least, max_length=longest
            )
            return len(as_table(result))

        seconds, patterns = timed(mine, runs=2)
        rival, theirs = bench.rivals.uspan(
            _priced_lists(events), least, longest, patience=max(12 * seconds, 30)
        )
        ratios += [rival.seconds / seconds] if rival else []
        row(
            name,
            least,
            patterns,
            seconds,
            rival or "",
            "" if theirs is None else theirs,
            ratios[-1] if rival else "",
        )
    target("Against USpan", ratios, at_least=10)


def _priced_lists(events):
    block = build(events, None, False).block
    pairs = list(
        zip(block.items.take(block.codes).to_pylist(), block.utilities.astype(int).tolist(), strict=True)
    )
    steps = [pairs[start:stop] for start, stop in itertools.pairwise(block.step_offsets.tolist())]
    return [steps[start:stop] for start, stop in itertools.pairwise(block.sequence_offsets.tolist())]
