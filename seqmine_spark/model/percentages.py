"""Shares as text."""

import math


def percentage(share: float, decimals: int) -> str:
    """With more decimals where it takes them to tell the share from none or from all."""
    distance = 100 * min(share, 1 - share)
    needed = math.ceil(-math.log10(distance) - 1e-9) if distance > 0 else 0
    return f"{share:.{max(decimals, needed)}%}"
