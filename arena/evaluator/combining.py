"""The one way in which a prediction and people's votes make one estimate."""

import math
from typing import NamedTuple

MAX_VOTES = 200  # On the predicted variant. Its prediction fades, and by then counts no more.

# The interval of votes alone allows for endless looks. Beside a prediction it starts as a plain 95% one, and gains
# that allowance as the prediction fades.
_AT_FIRST = 0.65


class Interval(NamedTuple):
    """In points."""

    estimate: float
    low: float
    high: float

    @classmethod
    def around(cls, estimate: float, half_width: float) -> "Interval":
        return cls(estimate, estimate - half_width, estimate + half_width)


def combined(predicted: Interval, voted: Interval, votes: int, *, widened: bool = True) -> Interval | None:
    """Each weighs by its precision. None where the votes count alone: they are many, or contradict the prediction.

    `widened` says that the votes' interval allows for endless looks, as a verdict's does.
    """
    # After a rout the votes' interval is lopsided, and its side toward the prediction is the one that tells.
    toward = voted.estimate - voted.low if predicted.estimate < voted.estimate else voted.high - voted.estimate
    reach, at_first = (predicted.high - predicted.low) / 2, _AT_FIRST if widened else 1
    if votes >= MAX_VOTES or abs(voted.estimate - predicted.estimate) > math.hypot(reach, at_first * toward):
        return None
    weights = precisions(reach, toward, votes, at_first)
    estimate = (weights[0] * predicted.estimate + weights[1] * voted.estimate) / sum(weights)
    return Interval.around(estimate, 1 / math.sqrt(sum(weights)))


def precisions(predicted: float, voted: float, votes: int, at_first: float = _AT_FIRST) -> tuple[float, float]:
    """From the half widths of the two intervals."""
    faded = min(votes / MAX_VOTES, 1) ** 2
    return (1 - faded) / max(predicted, 0.1) ** 2, 1 / max((at_first + (1 - at_first) * faded) * voted, 0.1) ** 2
