"""A log gives the same sequences in every shape."""

import json
import random

import pytest

import seqmine_spark as sm
from seqmine_spark.io.arrow.json_arrays import as_lines
from seqmine_spark.model.nesting import as_lists
from tests.engines import rows_of
from tests.io.shapes import WITH_BASKETS, WITHOUT_BASKETS, random_log

pytestmark = pytest.mark.filterwarnings("ignore:Events were left out")
SHAPES = WITH_BASKETS | WITHOUT_BASKETS


def sequences_of(db):
    def listed(shard):
        return zip(shard.ids[0].to_pylist(), as_lists(shard.block).to_pylist(), strict=True)

    found = db._snapshot.shards.flat_map(lambda shard: [list(listed(shard))]).collect()
    return {
        int(name): [sorted(item.replace("_", " ") for item in step) for step in steps]
        for part in found
        for name, steps in part
    }


@pytest.mark.parametrize("shape", SHAPES)
def test_a_random_log_is_read_back(engine, shape, tmp_path_factory):
    for seed in range(1 if engine.spark else 20):
        log = random_log(random.Random(seed), baskets=shape in WITH_BASKETS)
        path, options = SHAPES[shape](log, tmp_path_factory.mktemp(shape))
        opening = sm.from_sequences if "sequence_col" in options else sm.from_events
        with opening(path, spark=engine.spark, **options) as db:
            assert sequences_of(db) == {
                n: [sorted(items) for _, items in steps] for n, steps in enumerate(log)
            }, seed


def test_spmf_marks_serve_as_time_and_utility(engine, tmp_path):
    (tmp_path / "log.txt").write_text("<5> 1[3] 2[1] -1 <7> 3[4.5] -1 -2\n-2\n<0> 1[9] -1 <9> 3[1] -1 -2\n")
    db = sm.from_sequences(tmp_path / "log.txt", spark=engine.spark)
    assert [(row.sequence_id, row.times) for row in rows_of(db.match("1 -> 3", max_gap=2))] == [(0, [5, 7])]
    assert [(row.pattern, row.utility) for row in rows_of(db.high_utility(top_k=1))] == [([[1], [3]], 17.5)]


def test_lines_beside_an_array_are_refused_not_dropped(engine, tmp_path):
    row = {"sequence_id": 1, "time": 1, "item": "a"}
    (tmp_path / "a.json").write_text(json.dumps([row] * 9, indent=1))
    (tmp_path / "b.json").write_text(f"{json.dumps(row)}\n" * 2)
    with pytest.raises(sm.InputError, match=r"b\.json is not one JSON array"):
        sm.from_events(tmp_path, input_format="json", spark=engine.spark)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_lines_in_another_encoding_are_refused(engine, tmp_path, encoding):
    (tmp_path / "log.txt").write_text("thé thè\n", encoding)
    with pytest.raises(sm.InputError, match="not UTF-8"):
        _ = sm.from_sequences(tmp_path / "log.txt", input_format="lines", spark=engine.spark).summary


@pytest.mark.parametrize("size", [1, 7, 1000])
def test_an_array_is_cut_only_between_its_elements(size):
    rows = [{"a": 'x"},{\\', "b": [{"c": "]"}, {}]}, {}, {"a": "é\n["}]
    lines = json.dumps(rows, indent=1, ensure_ascii=False).encode().splitlines(keepends=True)
    parts = list(as_lines("log.json", lines, size))
    assert [json.loads(line) for part in parts for line in part.splitlines() if line.strip()] == rows
    with pytest.raises(sm.InputError, match="does not end"):
        list(as_lines("log.json", lines[:-1], size))
