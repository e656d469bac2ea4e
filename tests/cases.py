"""The small cases of cases.jsonl. One character is an item, `(ab)` an itemset, `@5` a time."""

import json
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa


class Case(NamedTuple):
    name: str
    sequences: list  # lists of itemsets
    times: list  # one number for each itemset
    query: dict
    expected: dict  # pattern, as nested tuples -> support

    @property
    def is_timed(self):
        """Whether any time differs from the position."""
        return any(clock != list(range(len(clock))) for clock in self.times)

    @property
    def rows(self):
        """(sequence_id, time, item)"""
        return [
            (number, time, item)
            for number, (sequence, clock) in enumerate(zip(self.sequences, self.times, strict=True))
            for itemset, time in zip(sequence, clock, strict=True)
            for item in itemset
        ]


def itemsets(text):
    return [list(word.partition("@")[0].strip("()")) for word in text.split()]


def clock(text):
    return [int(word.partition("@")[2] or position) for position, word in enumerate(text.split())]


def pattern(text):
    return tuple(tuple(sorted(itemset)) for itemset in itemsets(text))


def supports(result):
    """pattern -> support, of an Arrow table or a Spark DataFrame. No pattern may be there twice."""
    rows = result.to_pylist() if isinstance(result, pa.Table) else result.collect()
    found = {tuple(map(tuple, row["pattern"])): row["support"] for row in rows}
    assert len(found) == len(rows), "a pattern is reported twice"
    return found


def _case(line):
    given = json.loads(line)
    return Case(
        given["name"],
        [itemsets(text) for text in given["sequences"]],
        [clock(text) for text in given["sequences"]],
        given["query"],
        {pattern(text): support for text, support in given["patterns"].items()},
    )


CASES = [_case(line) for line in Path(__file__).with_name("cases.jsonl").read_text().splitlines()]
