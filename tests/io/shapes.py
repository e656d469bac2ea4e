"""One log, written in each of the shapes that tools export. A writer gives the options that read it back."""

import csv
import json
from datetime import datetime, timedelta
from email.utils import format_datetime

START = datetime(2024, 2, 28, 23, 58)


def random_log(rng, baskets):
    """Sequences of (minute, items)."""
    return [
        [
            (
                minute,
                rng.sample(
                    ["tea", "jam", "green tea", "é", "7", "it's"], rng.randint(1, 3 if baskets else 1)
                ),
            )
            for minute in sorted(rng.sample(range(3000), rng.randint(1, 5)))
        ]
        for _ in range(rng.randint(1, 6))
    ]


def _steps(log):
    return [(user, minute, items) for user, steps in enumerate(log) for minute, items in steps]


def _events(log):
    return [
        (user, START + timedelta(minutes=minute), item)
        for user, minute, items in _steps(log)
        for item in items
    ]


def _csv(path, header, rows, **dialect):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, **dialect).writerows([header, *rows])
    return path


def _nested(log):
    return [{"e": item, "p": {"who": {"id": user}, "at": f"{at}"}} for user, at, item in _events(log)]


_NESTED = {"id_col": "p.who.id", "time_col": "p.at", "item_col": "e"}


def nested_json_in_subfolders(log, folder):
    for number, row in enumerate([*_nested(log), {"e": "", "p": {"who": {"id": 0}, "at": f"{START}"}}]):
        (below := folder / "log" / ["", "2024/02", "2024/03/01"][number % 3]).mkdir(
            parents=True, exist_ok=True
        )
        with (below / "part.json").open("a") as file:
            print(json.dumps(row), file=file)
    return folder / "log", _NESTED | {"input_format": "json"}


def json_array(log, folder):
    (folder / "log.json").write_text(json.dumps(_nested(log), indent=2), "utf-8-sig", newline="\r\n")
    return folder / "log.json", _NESTED


def date_and_clock(log, folder):
    rows = [(user, f"{at:%y%m%d}", f"{at:%H%M%S}", item) for user, at, item in _events(log)]
    options = {"time_col": ["day", "clock"], "time_format": "yyMMdd HHmmss"}
    return _csv(folder / "log.csv", ["sequence_id", "day", "clock", "item"], rows), options


def _dated(spell):
    def write(log, folder):
        rows = [(user, spell(at), item) for user, at, item in _events(log)]
        return _csv(folder / "log.csv", ["sequence_id", "time", "item"], rows), {}

    return write


def two_tie_columns(log, folder):
    rows = [(user, 0, *divmod(minute, 60), item) for user, minute, items in _steps(log) for item in items]
    return _csv(folder / "log.csv", ["sequence_id", "time", "h", "m", "item"], rows), {"tie_col": ["h", "m"]}


def decimal_commas(log, folder):
    rows = [
        (user, f"{minute / 2:_.1f}".replace(".", ",").replace("_", "."), item)
        for user, minute, items in _steps(log)
        for item in items
    ]
    return _csv(folder / "log.csv", ["sequence_id", "time", "item"], rows, delimiter=";"), {}


def baskets_in_cells(log, folder):
    rows = [(user, minute, " | ".join(items) + "|") for user, minute, items in _steps(log)]
    return _csv(folder / "log.csv", ["sequence_id", "time", "item"], rows), {"separator": "|"}


def _in_cells(spell, **options):
    def write(log, folder):
        rows = [(spell([items for _, items in steps]), 1) for steps in log]
        return _csv(folder / "log.csv", ["path", "n"], rows), {"sequence_col": "path"} | options

    return write


def _as_text(spell, **options):
    def write(log, folder):
        words = [
            [(minute, [item.replace(" ", "_") for item in items]) for minute, items in steps] for steps in log
        ]
        (folder / "log.txt").write_text("".join(f"{spell(steps)}\r\n\r\n" for steps in words), "utf-8-sig")
        return folder / "log.txt", {"sequence_col": "sequence"} | options

    return write


def _timed_spmf(steps):
    """Backwards, so that only the times give the order."""
    itemsets = (f"<{minute}> {'[2] '.join(items)}[3] -1 " for minute, items in reversed(steps))
    return "".join(itemsets) + "-2 SUtility:9"


WITH_BASKETS = {
    **{
        each.__name__: each
        for each in (nested_json_in_subfolders, json_array, date_and_clock, two_tie_columns)
    },
    **{each.__name__: each for each in (decimal_commas, baskets_in_cells)},
    "ctime": _dated(datetime.ctime),
    "rfc_2822": _dated(format_datetime),
    "month_name": _dated(lambda at: f"{at:%B} {at.day}, {at:%Y %I:%M %p}"),
    "json_lists": _in_cells(json.dumps),
    "python_lists": _in_cells(repr),
    "python_tuples_and_sets": _in_cells(lambda steps: repr(tuple(map(set, steps)))),
    "spmf_words": _as_text(lambda steps: "".join(f"{' '.join(items)} -1 " for _, items in steps) + "-2"),
    "spmf_times_and_utilities": _as_text(_timed_spmf),
}
WITHOUT_BASKETS = {
    "paths": _in_cells(lambda steps: " > ".join(item for (item,) in steps), separator=">"),
    "flat_lists": _in_cells(lambda steps: repr([item for (item,) in steps])),
    "lines": _as_text(lambda steps: " \t".join(item for _, (item,) in steps), input_format="lines"),
}
