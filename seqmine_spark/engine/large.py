"""Mining a database that does not fit one task."""

import dataclasses
import math
from collections.abc import Iterator

import numpy as np

from seqmine_spark.engine import tasks
from seqmine_spark.engine.counting import summed
from seqmine_spark.engine.parcels import Parcels
from seqmine_spark.engine.shards import Facts
from seqmine_spark.engine.snapshot import ROWS_IN_A_SHARD
from seqmine_spark.engine.tasks import Candidates, Projection
from seqmine_spark.errors import TooManyPatternsError
from seqmine_spark.kernels.jit import Array
from seqmine_spark.mining import kinds
from seqmine_spark.mining.arrays import slices
from seqmine_spark.mining.block import Block
from seqmine_spark.mining.counting import count, total
from seqmine_spark.mining.estimate import estimate, guard, refuse_past_limit
from seqmine_spark.mining.matches import Matcher
from seqmine_spark.mining.modes import prepare
from seqmine_spark.mining.problem import Problem
from seqmine_spark.mining.search import Search
from seqmine_spark.mining.tree import Guide, Tree
from seqmine_spark.stages import log, stage

NumberedBlocks = Parcels[tuple[int, Block]]

# Below this, chance makes many patterns frequent in a block that are rare in the whole.
LEAST_LOCAL_THRESHOLD = 100
_MOST_PREFIXES = 5_000_000


def mine(blocks: NumberedBlocks, problem: Problem, facts: list[Facts], cores: int) -> Candidates:
    if problem.query.kind != "all":
        blocks = blocks.map(lambda numbered: (numbered[0], kinds.signed(numbered[1], seed=numbered[0])))
    blocks = blocks.keep()
    sequences = sum(shard.sequences for shard in facts)
    expected = expect(blocks, problem, facts)
    is_even = (
        min(shard.sequences for shard in facts) * problem.threshold
        >= LEAST_LOCAL_THRESHOLD * _grain(problem) * sequences
    )
    fits = max(shard.events for shard in facts) <= problem.capacity
    if is_even and fits and 4 * expected * kinds.BYTES_PER_CANDIDATE <= problem.query.task_memory:
        trees = _in_two_passes(blocks.map(lambda numbered: numbered[1]), problem, sequences, len(facts))
        return Candidates(trees, expected, by_signature=True)
    return _by_splitting(blocks, problem, len(facts), cores)


def expect(blocks: NumberedBlocks, problem: Problem, facts: list[Facts]) -> float:
    """The number of frequent patterns, as one shard suggests. Refuses a search that is clearly too large."""
    sample, grain = max(facts, key=lambda shard: shard.sequences), _grain(problem)
    scaled = problem.threshold * sample.sequences / sum(shard.sequences for shard in facts)
    sure = min(problem.threshold, math.ceil(scaled + 2 * math.sqrt(scaled * grain) + 2 * grain))

    def probe(block: Block) -> float:
        if not (problem.query.top_k and problem.query.kind == "all"):
            index, mode = prepare(block, problem.at(sure), absorbs=True)
            guard(index, problem.at(sure), mode, share=sure / problem.threshold)
        local = problem.at(max(math.ceil(scaled), min(sure, LEAST_LOCAL_THRESHOLD * grain)))
        index, mode = prepare(block, local)
        return estimate(index, local, mode, problem.query.max_patterns).visited

    with stage("estimate"):
        return sum(
            blocks.flat_map(lambda each: [probe(each[1])] if each[0] == sample.number else []).collect()
        )


def _grain(problem: Problem) -> int:
    """About how much one sequence adds to a pattern. With utility, most add far less than the richest."""
    return problem.utility.highest_worth // 25 + 1 if problem.utility else 1


def _in_two_passes(blocks: Parcels[Block], problem: Problem, sequences: int, size: int) -> Parcels[Tree]:
    """A frequent pattern has its share of the threshold in some block (Savasere, Omiecinski and Navathe).

    So mine each block on its own, and count in all blocks whatever any of them found. No sequence moves.
    """

    def locally_frequent(block: Block) -> Iterator[Tree]:
        local = problem.at(-(-problem.threshold * len(block) // sequences))
        index, mode = prepare(dataclasses.replace(block, keys=None), local)
        search = Search(index, local, mode._replace(top_k=0))
        for batch in search.batches():
            refuse_past_limit(search.visited, problem)
            yield batch

    guide = blocks.flat_map(locally_frequent).gather(lambda trees: Guide.of(total(trees))).keep()
    counts = blocks.pairs(guide).map(lambda pair: count(pair[0], problem, pair[1]))
    return summed(counts, size).map(lambda tree: tree.at_least(problem.threshold))


def _by_splitting(blocks: NumberedBlocks, problem: Problem, size: int, cores: int) -> Candidates:
    """Count the extensions of each prefix whose sequences are too many for a task, until all the rest fit."""
    plain, room = blocks.map(lambda numbered: numbered[1]), problem.capacity
    heavy: list[Tree] = []
    light: list[Tree] = []
    guide = Guide.of(Tree.of_items(len(problem.items)))
    while len(guide.tree):
        with stage(f"split {len(heavy) + 1}"):
            level = _next_level(plain, problem, guide, len(heavy) + 1, size)
        rows = level.reported
        events = level.tallies[rows, 0]
        # At the threshold, every extension has the same sequences, so splitting gains nothing.
        is_heavy = events > np.where(
            level.nodes["support"][rows] > problem.threshold, room, max(room, ROWS_IN_A_SHARD)
        )
        heavy.append(level.only(rows[is_heavy]))
        light.append(level.only(rows[~is_heavy]))
        guide = Guide.below(heavy[-1])
        if sum(map(len, heavy + light)) > _MOST_PREFIXES:
            raise TooManyPatternsError(
                f"The plan has passed {_MOST_PREFIXES:,} prefixes. Raise the threshold or task_memory, or set max_length."
            )
    prefixes, split = Tree.concatenate(light).merged(), Guide.of(Tree.concatenate(heavy))
    rows = prefixes.reported
    groups = [prefixes.only(rows[part]) for part in slices(prefixes.tallies[rows, 0], room // 2)]
    log.info(f"{len(split.tree.reported):,} prefixes split; {len(rows):,} projected to {len(groups):,} tasks")

    pieces = blocks.flat_map(lambda numbered: _project(*numbered, problem, groups))
    partitions = max(1, min(len(groups), max(cores, len(groups) * room // ROWS_IN_A_SHARD)))
    projections = pieces.group(
        partitions, lambda number, parts: Projection(number, in_order(parts), groups[number])
    )
    below = tasks.search(projections, len(groups), problem, cores)
    above = summed(plain.map(lambda block: count(block, problem, split)), size)
    return Candidates(below.trees.union(above), below.expected + len(split.tree), by_signature=True)


def in_order(parts: Iterator[tuple[int, Block]]) -> Block:
    """Numbered blocks as one, the same whatever order they arrive in."""
    return Block.concatenate([block for _, block in sorted(parts, key=lambda part: part[0])])


def _next_level(blocks: Parcels[Block], problem: Problem, guide: Guide, length: int, size: int) -> Tree:
    """The frequent patterns of this length under the guide, each with the events in its sequences as tally."""

    def counted(block: Block) -> Tree:
        weighed = dataclasses.replace(block, keys=np.diff(block.event_offsets).astype(np.uint64)[:, None])
        counts = count(weighed, problem.unfiltered(), guide, extensions=length > 1)
        return counts.reporting(counts.nodes["length"] == length)

    frequent = summed(blocks.map(counted), size).map(lambda tree: tree.at_least(problem.threshold))
    level = Tree.concatenate(frequent.collect())
    return level if len(level) else Tree(level.nodes, np.zeros((0, 1), np.uint64))


def _project(
    number: int, block: Block, problem: Problem, groups: list[Tree]
) -> Iterator[tuple[int, tuple[int, Block]]]:
    """For each group of prefixes, the block's sequences that hold one of them."""
    together = Tree.concatenate(groups)
    guide, places = Guide.placing(together)
    group_of = np.empty(len(guide.tree), np.int64)
    group_of[places[together.reported]] = np.repeat(
        np.arange(len(groups)), [len(group.reported) for group in groups]
    )
    found: dict[int, Array] = {}
    for node, sequences, *_ in Matcher(block, problem.items, problem.reach).each(guide):
        group = int(group_of[node])
        found[group] = np.union1d(found[group], sequences) if group in found else sequences
    return ((group, (number, block.take(sequences))) for group, sequences in found.items())
