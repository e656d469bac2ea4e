"""Statistical tests, arranged for many patterns at once. Installing SciPy would move a cluster's NumPy."""

import numpy as np

from seqmine_spark.kernels.binomials import log_binomials
from seqmine_spark.kernels.runtime.jit import Array
from seqmine_spark.model.arrays import changes, offsets_of, ranges, run_offsets, slices

# Two tables whose probabilities differ by less than rounding does count as equally likely.
_TIE = 1e-7
_TERMS_AT_A_TIME = 1 << 20


def fisher_p_values(inside: Array, totals: Array, targets: int, others: int) -> Array:
    """What `scipy.stats.fisher_exact` gives for each pattern, sorted by total, at a thousandth of the cost.

    Patterns of one total share a hypergeometric distribution, which is evaluated once, and only as far out
    as it can add to their p-values.
    """
    if not len(totals):
        return np.empty(0)
    runs = run_offsets(changes(totals))
    sizes, sequences = totals[runs[:-1]], targets + others
    means = sizes * (targets / sequences)
    farthest = np.maximum.reduceat(np.abs(inside - totals * (targets / sequences)), runs[:-1])
    reach = 2 * farthest + 8 * np.sqrt(means * others / sequences) + 20
    lows = np.maximum(means - reach, np.maximum(sizes - others, 0)).astype(np.int64)
    highs = np.minimum(means + reach, np.minimum(sizes, targets)).astype(np.int64) + 1
    p_values = np.empty(len(totals))
    for part in slices(highs - lows, _TERMS_AT_A_TIME):
        widths = highs[part] - lows[part]
        drawn = ranges(lows[part], highs[part])
        # The hypergeometric as a quotient of binomials, whose terms the totals have in common.
        logs = _binomial_logs(drawn, targets) + _binomial_logs(np.repeat(sizes[part], widths) - drawn, others)
        logs -= np.repeat(_binomial_logs(sizes[part], sequences), widths)
        for run, terms in enumerate(np.split(logs, offsets_of(widths)[1:-1]), start=part.start):
            rows, ascending = slice(runs[run], runs[run + 1]), np.sort(terms)
            no_likelier = np.searchsorted(ascending, terms[inside[rows] - lows[run]] + _TIE, "right")
            p_values[rows] = np.exp(ascending).cumsum()[no_likelier - 1]
    return np.minimum(p_values, 1)


def _binomial_logs(successes: Array, trials: int) -> Array:
    low, high = int(successes.min()), int(successes.max()) + 1
    is_dense = high - low < len(successes)
    logs = (np.arange(low, high) if is_dense else successes).astype(np.float64)
    log_binomials(float(trials), logs)
    return logs[successes - low] if is_dense else logs


def q_values(p_values: Array, repeats: Array) -> Array:
    """Benjamini-Hochberg, where each p-value stands for several tests."""
    if not len(p_values):
        return p_values
    order = np.argsort(p_values)
    adjusted = np.empty(len(p_values))
    ranks = np.cumsum(repeats[order])
    scaled = p_values[order] * (ranks[-1] / ranks)
    adjusted[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    return adjusted
