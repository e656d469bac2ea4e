"""Compares two samples with a result that is too large to mine again.

Rows drawn from the result are recounted, which finds what is wrong in it. Patterns that the reference finds
by random walks, the probes, are looked up in the result, which finds what is not in it.
"""

import math
import random

from seqmine_spark import reference
from seqmine_spark.analysis.verify import recount
from seqmine_spark.analysis.verify.audit import SAMPLED, Audit, Miner, read_once, with_sides
from seqmine_spark.analysis.verify.recount import Counts, index_of
from seqmine_spark.analysis.verify.rows import Lookup, Rows, merged
from seqmine_spark.analysis.verify.verdict import Verification, refuse, shown
from seqmine_spark.executors.interface import Distributed
from seqmine_spark.ingest.shards import Shard
from seqmine_spark.options import Query
from seqmine_spark.reference import Pattern
from seqmine_spark.reference.walks import Goal, parts_of, walk

# Of a concise kind, many probes lead to the same row, or to several.
_PROBES = {"all": 700, "closed": 1500, "generator": 1500, "maximal": 3000}
_MOST_SEEDS = 100
_SUPPORT_IN_A_WALK = 250


def by_sample(audit: Audit, mine: Miner) -> Verification:
    sample = [pattern for _, pattern, _ in audit.survey.sample[:SAMPLED]]
    seeds = sample if audit.by_utility else sample[: min(_MOST_SEEDS, len(sample) // 6)]
    witnesses, hints = audit.rows, []
    if audit.kind == "maximal" and audit.cut:
        # What makes a pattern redundant is rarer than it, and so may have been cut.
        uncut = Query.among(vars(audit.question) | {"top_k": None})
        witnesses, _ = read_once(mine(uncut), 0, audit.seed, False)
        hints = _leading(witnesses, audit.least, audit.seed)
    elif audit.kind != "maximal" and _is_hard_to_walk(audit):
        hints = parts_of(sample, audit.question, _PROBES[audit.kind], random.Random(audit.seed))
    probes, counts = _probed(audit, sample + hints, seeds)
    refuse(audit.wrong_rows(SAMPLED, counts))
    probes = [probe for probe in dict.fromkeys(probes + hints) if audit.is_due(probe, counts)]
    equal, related = _look_up(audit, {each: counts[each].support for each in sample + probes}, witnesses)
    if audit.kind != "all" and witnesses is not audit.rows:
        probes = [probe for probe in probes if not related[probe]]
    refuse(
        [f"{shown(row)} is reported {len(equal[row])} times" for row in set(sample) if len(equal[row]) > 1]
        + _redundant(audit, {row: related[row] for row in sample if related[row]})
        + [
            f"{shown(probe)} is missing"
            + f", and no {audit.kind} pattern stands for it" * (audit.kind != "all")
            for probe in probes
            if not equal[probe] + related[probe] and not _may_be_cut(audit, probe, counts)
        ]
    )
    sole = {found[0] for probe in probes if len(found := equal[probe] + related[probe]) == 1}
    # A seed leads the walks to itself, which proves nothing.
    return Verification(False, len(sample), audit.survey.rows, len(sole - (set(seeds) - set(hints))))


def _is_hard_to_walk(audit: Audit) -> bool:
    """Whether most of what a walk comes upon may not be in the answer."""
    shards = len(audit.snapshot.facts)
    is_thin = shards > 1 and audit.least < shards * _SUPPORT_IN_A_WALK // 10
    return is_thin or audit.by_utility or bool(audit.question.item_filters)


def _probed(audit: Audit, sample: list[Pattern], seeds: list[Pattern]) -> tuple[list[Pattern], Counts]:
    """Walk on a part of one shard, a little below its share of the threshold, and count on all."""
    facts, sequences = audit.snapshot.facts, audit.snapshot.sequences
    if not sequences:
        return [], audit.count(audit.with_sides(sample))
    largest, is_alone = max(facts, key=lambda shard: shard.sequences), len(facts) == 1
    # Whether a pattern is maximal, or worth much, can turn on a few sequences.
    share = audit.least * largest.sequences / sequences
    is_touchy = audit.by_utility or audit.kind == "maximal"
    stride = 1 if is_touchy else max(1, int(min(share, largest.sequences) // _SUPPORT_IN_A_WALK))
    share /= stride
    noise = 0 if is_alone and stride == 1 else share / 10 if audit.by_utility else math.sqrt(share)
    # Some probes will turn out too rare, or give no rule.
    spare = (1 + min(10 * noise / share, 3) if noise else 1) * (2 if audit.is_rules else 1)
    leaves_under = share + noise if audit.kind == "maximal" else None
    goal = Goal(audit.question, share - 1.5 * noise, int(_PROBES[audit.kind] * spare), leaves_under)
    bounds, by_utility, target, seed = audit.bounds, audit.by_utility, audit.target, audit.seed
    is_rules, number = audit.is_rules, largest.number

    def probe(shard: Shard) -> list[tuple[list[Pattern], Counts]]:
        if shard.facts.number != number:
            return []
        part = shard.block if stride == 1 else shard.block.take(slice(None, None, stride))
        index = index_of(part, bounds, by_utility)
        probes = walk(index, goal, seeds, random.Random(seed))
        if not is_alone:
            return [(probes, {})]
        index = index if stride == 1 else index_of(shard.block, bounds, by_utility)
        return [(probes, recount.recount(shard, index, with_sides(sample + probes, is_rules), target))]

    ((probes, counts),) = audit.snapshot.shards.flat_map(probe).collect()
    return probes, counts if is_alone else audit.count(audit.with_sides(sample + probes))


def _look_up(
    audit: Audit, supports: dict[Pattern, int], witnesses: Distributed[Rows]
) -> tuple[Lookup, Lookup]:
    kind, bounds = audit.kind, audit.bounds
    equal = merged(audit.rows.map(lambda rows: rows.equal_to(supports)).collect())
    related = (
        []
        if kind == "all"
        else witnesses.map(lambda rows: rows.standing_for(supports, kind, bounds)).collect()
    )
    return equal, merged(related)


def _may_be_cut(audit: Audit, pattern: Pattern, counts: Counts) -> bool:
    """A closed pattern ranks after those that it stands for, so it may lose a tie that they would win."""
    return audit.kind == "closed" and audit.cut is not None and counts[pattern].support == audit.least


def _redundant(audit: Audit, suspects: Lookup) -> list[str]:
    """Other rows accuse these, but only the reference's counts convict."""
    if not suspects:
        return []
    alike = "support" if audit.bounds.counts_occurrences else "holders"
    counts = audit.count([*suspects, *(other for others in suspects.values() for other in others)])
    return [
        f"{shown(pattern)} is not {audit.kind.replace('generator', 'a generator')}: see {shown(other)}"
        for pattern, others in suspects.items()
        for other in others
        if counts[other].support >= audit.threshold
        and reference.is_wanted(other, audit.question)
        and (audit.kind == "maximal" or getattr(counts[other], alike) == getattr(counts[pattern], alike))
    ]


def _leading(result: Distributed[Rows], least: int, seed: int) -> list[Pattern]:
    """Some of the patterns of at least this support."""

    def some(rows: Rows) -> list[Pattern]:
        leading = (rows.scores >= least).nonzero()[0].tolist()
        drawn = random.Random(seed).sample(leading, min(len(leading), _PROBES["all"]))
        return list(rows.spelled(drawn, rows.block.items.to_pylist()))

    patterns = result.flat_map(some).collect()
    return random.Random(seed).sample(patterns, min(len(patterns), _PROBES["all"]))
