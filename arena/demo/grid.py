"""Three made-up models under three templates. The models hardly differ, and one template does much for all of them."""

import random
from datetime import datetime, timedelta
from itertools import product
from typing import NamedTuple

from arena.demo.simulation import Profile, Record, outputs_of, votes_on

BASELINE = "lapwing-plain"

_SEED = 5
_PROMPTS = 60
_RIGHT_BY_MODEL = {"kestrel": 0.02, "lapwing": 0.0, "wren": 0.01}
_RIGHT_BY_TEMPLATE = {"plain": 0.40, "persona": 0.38, "checklist": 0.85}
_LATE_TEMPLATE = "checklist"
_UNTRIED = ("wren", _LATE_TEMPLATE)


class Round(NamedTuple):
    outputs: list[Record]
    votes: list[Record]


def rounds(now: datetime) -> tuple[Round, Round]:
    """Last week's and this week's, which brings the late template."""
    chance = random.Random(_SEED)
    early: list[list[Record]] = []
    late: list[list[Record]] = []
    for model, template in product(_RIGHT_BY_MODEL, _RIGHT_BY_TEMPLATE):
        if (model, template) != _UNTRIED:
            profile = Profile(_RIGHT_BY_MODEL[model] + _RIGHT_BY_TEMPLATE[template], explains=0.6, pads=0.1, price=0.01)
            outputs = list(outputs_of(chance, f"{model}-{template}", profile))[:_PROMPTS]
            factors = {"factors": {"model": model, "template": template}}
            (late if template == _LATE_TEMPLATE else early).append([each | factors for each in outputs])

    def round_of(new: list[list[Record]], in_use: list[list[Record]], votes: int, end: datetime) -> Round:
        by_prompt = list(zip(*in_use, strict=True))
        pairs = [chance.sample(chance.choice(by_prompt), 2) for _ in range(votes)]
        cast = votes_on(chance, pairs, end, weeks=1, criteria=["overall"])
        return Round([each for outputs in new for each in outputs], list(cast))

    return round_of(early, early, 300, now - timedelta(weeks=1)), round_of(late, early + late, 600, now)
