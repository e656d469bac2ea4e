"""The same clicks in each shape of input, through the default command."""

import json
import os
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from benchmarks.bench import row, table, target, timed
from benchmarks.sessions import flags

EVENTS, SEQUENCES = 10_000_000, 1_000_000
LOG = {"id_col": "user_id", "time_col": "ts", "item_col": "page"}
NESTED = {"id_col": "properties.user_id", "time_col": "properties.ms", "item_col": "page", "time_unit": "ms"}
SHAPES = {
    "events.parquet": LOG,
    "events.csv": LOG,
    "events.jsonl": NESTED,
    "events.json": NESTED,
    "sequences.parquet": {"sequence_col": "path"},
    "spmf.txt": {},
    "lines.txt": {"input_format": "lines"},
    "paths.csv": {"sequence_col": "path", "separator": ">"},
    "lists.csv": {"sequence_col": "path"},
}
# High, so that the time is that of reading.
QUERY = {"min_support": 0.05}


def joined(*parts):
    return pc.binary_join_element_wise(*parts, "")


def write_lines(path, lines, header=None):
    with path.open("w") as file:
        file.write(f"{header}\n" if header else "")
        for batch in pa.table([lines], ["line"]).to_batches(1 << 18):
            file.write("\n".join(batch[0].to_pylist()) + "\n")


def written(bench, tenths):
    folder = bench.scratch / f"shapes-{tenths}"
    if (folder / "lists.csv").exists():
        return folder
    folder.mkdir(exist_ok=True)
    log = pq.read_table(bench.clicks(EVENTS * tenths // 10))
    milliseconds = pc.divide(log["ts"].cast(pa.int64()), 1000)
    log = log.set_column(log.column_names.index("ts"), "ts", milliseconds.cast(pa.timestamp("ms")))
    user, page = log["user_id"], log["page"]
    pq.write_table(log, folder / "events.parquet")
    write_lines(
        folder / "events.csv", joined(user, ",", log["ts"].cast(pa.string()), ",", page), "user_id,ts,page"
    )
    around = '{"page":"', '","properties":{"user_id":"', '","ms":', "}}"
    write_lines(
        folder / "events.jsonl",
        joined(around[0], page, around[1], user, around[2], milliseconds.cast(pa.string()), around[3]),
    )
    array = (folder / "events.jsonl").read_bytes().strip().replace(b"\n", b",\n")
    (folder / "events.json").write_bytes(b"[\n%b\n]" % array)

    # The clicks in the order of their visitors, cut at random into so many sequences.
    count = SEQUENCES * tenths // 10
    numbers = log.sort_by([("user_id", "ascending"), ("ts", "ascending")])["page"].combine_chunks()
    items = numbers.dictionary_encode().indices.cast(pa.string())
    cuts = np.sort(np.random.default_rng(0).choice(len(items) - 1, count - 1, replace=False) + 1)
    paths = pa.ListArray.from_arrays(np.concatenate([[0], cuts, [len(items)]]).astype(np.int32), items)
    pq.write_table(pa.table({"path": paths}), folder / "sequences.parquet")
    write_lines(folder / "spmf.txt", joined(pc.binary_join(paths, " -1 "), " -1 -2"))
    write_lines(folder / "lines.txt", pc.binary_join(paths, " "))
    write_lines(folder / "paths.csv", pc.binary_join(paths, " > "), "path")
    write_lines(folder / "lists.csv", joined("\"['", pc.binary_join(paths, "', '"), "']\""), "path")
    return folder


def cost(*arguments):
    """The seconds and megabytes of a whole process, as the better of two runs."""

    def once():
        # Through a small process, since a child inherits its parent's peak of memory.
        measure = (
            "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, capture_output=True);"
        )
        measure += "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10)"
        return int(
            subprocess.check_output(
                [sys.executable, "-c", measure, sys.executable, *map(os.fspath, arguments)]
            )
        )

    return timed(once, runs=2)


def run(bench):
    costs, rows = {}, {}
    for tenths in (1, 10):
        folder = written(bench, tenths)
        for name, options in SHAPES.items():
            job = {"input": folder / name, "output": bench.output, **options, **QUERY}
            costs[name, tenths] = cost("-m", "seqmine_spark", "patterns", "--overwrite", *flags(job))
            rows[name] = json.loads((bench.scratch / "result/_run.json").read_text())["rows"]
    from pyarrow import json as arrow_json

    only_reading = timed(lambda: arrow_json.read_json(folder / "events.jsonl"), runs=2)[0]
    table(
        "Shapes of input, whole process", "input", "s", "MB", "s over a tenth", "MB over a tenth", "patterns"
    )
    growth = {name: np.divide(costs[name, 10], costs[name, 1]).tolist() for name in SHAPES}
    for name in SHAPES:
        twin = "events.parquet" if name.startswith("events") else "sequences.parquet"
        row(name, *costs[name, 10], *growth[name], bench.expect(name, rows[name], rows[twin]))
    seconds = {name: costs[name, 10][0] for name in SHAPES}
    target("CSV over Parquet", [seconds["events.csv"] / seconds["events.parquet"]], at_most=2.5)
    beyond = (seconds["events.jsonl"] - seconds["events.parquet"]) / only_reading
    target(f"JSON beyond Parquet, over pyarrow's read of {only_reading:.1f} s", [beyond], at_most=1.5)
    ratios = [seconds[name] / seconds["sequences.parquet"] for name in ("spmf.txt", "paths.csv")]
    target("SPMF and paths over Parquet", ratios, at_most=3)
    target("Ten times the size", [each for pair in growth.values() for each in pair], at_most=12)
