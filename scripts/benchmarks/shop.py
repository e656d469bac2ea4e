"""A generated log with every kind of column, in each form that seqmine reads."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from seqmine_spark.ingest.building import Events, build
from seqmine_spark.model.nesting import as_lists

PAGES, LINKS, MEAN_VISIT = 800, 12, 14
START = 1_780_000_000
DATE_TEXT = {"iso.csv": "%Y-%m-%d %H:%M:%S", "day-first.csv": "%d/%m/%Y %H:%M:%S"}


def shop(scratch, events):
    """The folder with events.parquet, sequences.parquet and the files of DATE_TEXT."""
    folder = scratch / f"shop-{events}"
    if not folder.exists():
        log = _walks(events // MEAN_VISIT)
        folder.mkdir()
        pq.write_table(log, folder / "events.parquet", row_group_size=500_000)
        seconds = log["ts"].cast(pa.timestamp("s"))
        for name, spelling in DATE_TEXT.items():
            text = log.set_column(1, "ts", pc.strftime(seconds, spelling))
            pyarrow.csv.write_csv(text, folder / name)
        owners = log["user"].combine_chunks().dictionary_encode().indices.to_numpy()
        block = build(Events(owners, seconds.cast(pa.int64()).to_numpy(), log["page"]), None, False).block
        pq.write_table(pa.table({"sequence": as_lists(block)}), folder / "sequences.parquet")
    return folder


def _walks(visitors):
    """Each visitor follows the links of a random site. A few pages and links are far the likeliest."""
    rng = np.random.default_rng(2)

    def skewed(choices, size):
        weights = 1 / np.arange(1, choices + 1)
        return rng.choice(choices, size, p=weights / weights.sum())

    links, prices = skewed(PAGES, (PAGES, LINKS)), rng.integers(1, 50, PAGES)
    who, page, time = np.arange(visitors), skewed(PAGES, visitors), rng.integers(0, 30 * 86_400, visitors)
    steps = []
    while len(who):
        steps.append((who, time, page))
        stays = rng.random(len(who)) > 1 / MEAN_VISIT
        who, size = who[stays], stays.sum()
        page, time = links[page[stays], skewed(LINKS, size)], time[stays] + rng.geometric(1 / 90, size)
    who, time, page = map(np.concatenate, zip(*steps, strict=True))
    return pa.table(
        {
            "user": pc.binary_join_element_wise("u", pa.array(who).cast(pa.string()), ""),
            "ts": pa.array((START + time) * 1_000_000, pa.timestamp("us", "UTC")),
            "page": pc.binary_join_element_wise("p", pa.array(page).cast(pa.string()), ""),
            "price": prices[page].astype(float),
            "member": who % 4 == 0,
        }
    ).take(np.argsort(time))
