import random

import numpy as np
import pytest
from scipy import stats

import seqmine_spark as sm
from seqmine_spark.analysis.significance import fisher_p_values, q_values
from tests.engines import rows_of


@pytest.mark.parametrize(("targets", "others"), [(3, 4), (50, 50), (40, 9000), (300_000, 700_000)])
def test_p_values_are_scipys(targets, others):
    rng = np.random.default_rng(targets)
    inside = rng.binomial(targets, shares := rng.random(40) ** 3)
    outside = rng.binomial(others, np.minimum(shares * rng.choice([1, 1, 1.02, 3], 40), 1))
    order = np.argsort(inside + outside)
    inside, outside = inside[order], outside[order]
    expected = [
        stats.fisher_exact([[a, b], [targets - a, others - b]]).pvalue
        for a, b in zip(inside, outside, strict=True)
    ]
    assert fisher_p_values(inside, inside + outside, targets, others) == pytest.approx(
        expected, rel=1e-6, abs=1e-290
    )


def test_false_discoveries_stay_at_the_promised_rate():
    """With shuffled labels every discovery is false, so at q = 0.1 a tenth of the runs may make one."""
    rng = random.Random(0)
    sequences = [rng.choices("abcd", k=6) for _ in range(300)]
    patterns = sm.local.patterns(sequences, min_support=0.1)["pattern"].to_pylist()
    steps = sm.reference.from_lists(sequences)
    holds = np.array([[sm.reference.contains(each, pattern) for each in steps] for pattern in patterns])
    holds = holds[np.argsort(holds.sum(axis=1))]
    runs_with_discoveries = raw_discoveries = 0
    for seed in range(200):
        is_target = np.random.default_rng(seed).permutation(300) < 100
        p = fisher_p_values(holds[:, is_target].sum(axis=1), holds.sum(axis=1), 100, 200)
        runs_with_discoveries += q_values(p, np.ones(len(p), int)).min() <= 0.1
        raw_discoveries += p.min() <= 0.1
    assert runs_with_discoveries <= 20 < 150 < raw_discoveries


def test_a_planted_difference_is_found_and_shuffled_labels_find_none(engine):
    rng = random.Random(1)
    rows = [
        (
            rng.choices("abcd", k=5) + list("xy" if rng.random() < (0.8 if number < 150 else 0.4) else "yx"),
            number < 150,
        )
        for number in range(400)
    ]
    shuffled = rng.sample([label for _, label in rows], len(rows))
    frame = engine.frame(
        [(*row, other) for row, other in zip(rows, shuffled, strict=True)],
        "sequence array<string>, real boolean, fake boolean",
    )

    def best(label):
        found = sm.from_sequences(frame, label_col=label).contrast(target=True, min_support=0.2)
        return sorted(rows_of(found), key=lambda row: (row.q_value, row.growth))[:2]

    planted = next(row for row in best("real") if row.pattern == [["x"], ["y"]])
    assert planted.q_value < 1e-6 and 1.5 < planted.growth < 2.5
    assert best("fake")[0].q_value > 0.05
    with pytest.raises(sm.InputError, match="No sequence has the label 'x'"):
        labelled = engine.frame([(["a"], "y")], "sequence array<string>, label string")
        sm.from_sequences(labelled, label_col="label").contrast(target="x", top_k=1)
