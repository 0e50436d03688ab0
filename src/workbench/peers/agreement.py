"""How far a peer's coefficients are ours."""

import math
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Coefficient:
    estimate: float
    std_error: float


def digits_in_common(ours: Sequence[Coefficient], theirs: Sequence[float]) -> int:
    """The fewest over all terms. A coefficient near 0 is judged against its standard error."""
    if not all(map(math.isfinite, theirs)):
        return 0
    worst = max(
        abs(value - our.estimate) / max(abs(our.estimate), our.std_error, 1e-300)
        for our, value in zip(ours, theirs, strict=True)
    )
    return max(0, math.floor(-math.log10(max(worst, 1e-15))))
