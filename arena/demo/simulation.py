"""Made-up variants, and voters who like right answers and are also swayed by polish."""

import math
import random
from collections.abc import Collection, Iterator
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from arena.demo.prompts import PROMPTS, Prompt
from arena.media.text.style import measure

Record = dict[str, Any]

BASELINE = "plover-30k"
CANDIDATE = "plover-30k-tuned"  # It has too few votes to be told from the baseline.
VISITOR = "simulated-8"  # These votes go to the demo's account, so that it has a taste to look at.
REASONS = ["Correctness", "Detail", "Brevity"]

_SEED = 13
_VOTERS = 8
_PAIRS = 1400
_PAIRS_OF_CANDIDATE = 95
_WEEKS = 6


class Profile(NamedTuple):
    right: float  # The share of prompts it gets right.
    explains: float
    pads: float
    price: float  # Per thousand characters.
    series: str | None = None
    loops: float = 0.0


VARIANTS = {
    "heron": Profile(right=1.00, explains=0.6, pads=0.2, price=0.030),
    "magpie": Profile(right=0.36, explains=1.0, pads=0.95, price=0.008),
    "stilt": Profile(right=0.55, explains=0.2, pads=0.0, price=0.012),
    "plover-10k": Profile(right=0.05, explains=0.5, pads=0.2, price=0.004, series="plover"),
    "plover-20k": Profile(right=0.18, explains=0.6, pads=0.2, price=0.004, series="plover"),
    BASELINE: Profile(right=0.30, explains=0.7, pads=0.0, price=0.004, series="plover"),
}
_OF_CANDIDATE = Profile(right=0.60, explains=0.7, pads=0.0, price=0.004)
_NEWCOMERS = {
    "plover-40k": Profile(right=0.90, explains=0.7, pads=0.0, price=0.004, series="plover"),
    "plover-40k-int4": Profile(right=0.70, explains=0.7, pads=0.0, price=0.002, loops=0.4),
}
# Log-odds for being right, and for each style term: length, headers, lists, bold and emoji.
_TASTES = {
    "overall": (3.6, (3.0, 1.0, 1.4, 0.5, 0.0)),
    "accuracy": (3.0, (0.3, 0.0, 0.0, 0.0, 0.0)),
    "brevity": (0.5, (-2.0, -0.3, 0.0, 0.0, -0.3)),
}
_SWAY = (0.5, 1.5)  # Style counts for more with every other voter, so the team has two camps.
_OPENINGS = (
    "Great question! Let me walk you through it carefully.",
    "I would be glad to help with this. It comes up often, and it is worth getting right.",
    "Certainly! Here is a complete and thorough answer. ✨",
)
_FILLER = (
    "**Context matters:** the best choice can depend on your situation.",
    "**Check the result** before you rely on it.",
    "Keep your audience in mind at every step.",
    "Small details can make a real difference.",
    "It often helps to ask a colleague for a second opinion.",
)
_HEDGES = ("I'm not sure. Perhaps:", "Sorry, I may be wrong.", "I think it might be this.")
_HEDGED_SHARE = 0.8
_LEAD_INS = ("", "", "Sure.\n\n", "Here you go.\n\n", "This should do it.\n\n")
_COMMENTS = ("One of these is simply wrong.", "Nicely put, but simply wrong.", "Only one of them would work.")
_ON_HEDGES = ("It hedges, so I would have to check it myself.", "It hedges instead of answering.")
_ON_PADDING = ("Too much padding around one line.", "So much padding that I had to hunt for the point.")


class Simulation(NamedTuple):
    outputs: list[Record]
    votes: list[Record]
    newcomers: list[Record]  # The outputs of variants that nobody has voted on.


def simulate() -> Simulation:
    chance, now = random.Random(_SEED), datetime.now(UTC).replace(microsecond=0)
    by_variant = {name: list(outputs_of(chance, name, profile)) for name, profile in VARIANTS.items()}
    by_prompt = list(zip(*by_variant.values(), strict=True))
    pairs = [chance.sample(chance.choice(by_prompt), 2) for _ in range(_PAIRS)]
    candidate = list(outputs_of(chance, CANDIDATE, _OF_CANDIDATE))
    newcomers = [output for name, profile in _NEWCOMERS.items() for output in outputs_of(chance, name, profile)]
    meetings = [chance.sample(two, 2) for two in zip(candidate, by_variant[BASELINE], strict=True)]
    chance.shuffle(meetings)
    pairs += [[a, b] for a, b in meetings if a["output"] != b["output"]][:_PAIRS_OF_CANDIDATE]
    return Simulation(
        outputs=[output for outputs in (*by_variant.values(), candidate) for output in outputs],
        votes=list(votes_on(chance, pairs, now, _WEEKS, _TASTES)),
        newcomers=newcomers,
    )


def written(chance: random.Random, profile: Profile, prompt: Prompt, *, is_right: bool) -> str:
    """An answer in a variant's manner. A wrong one is often hedged, which the evaluator can learn."""
    text = prompt["right" if is_right else "wrong"].strip()
    if not is_right and chance.random() < _HEDGED_SHARE:
        text = f"{chance.choice(_HEDGES)}\n\n{text}"
    if chance.random() < profile.explains:
        text += "\n\n" + prompt["more"].strip()
    if chance.random() < profile.loops:
        return text + " Let me check that once more to be sure." * chance.randint(12, 20)
    return _padded(chance, text) if chance.random() < profile.pads else chance.choice(_LEAD_INS) + text


def outputs_of(chance: random.Random, variant: str, profile: Profile) -> Iterator[Record]:
    right = chance.sample(sorted(PROMPTS), round(profile.right * len(PROMPTS)))
    for prompt_id, prompt in PROMPTS.items():
        text = written(chance, profile, prompt, is_right=prompt_id in right)
        yield {
            "prompt_id": prompt_id,
            "prompt": prompt["prompt"].strip(),
            "category": prompt["category"],
            "variant": variant,
            "series": profile.series,
            "output": text,
            "cost": round(profile.price * len(text) / 1000, 6),
            "latency_ms": round(200 + len(text) * (1 + 150 * profile.price) * chance.uniform(0.8, 1.2)),
            "is_right": prompt_id in right,
        }


def _padded(chance: random.Random, text: str) -> str:
    points = "\n".join(f"- {point}" for point in chance.sample(_FILLER, chance.randint(1, 3)))
    first, second = chance.choice([("## The answer\n\n", "## Worth remembering"), ("", "Worth remembering:")])
    return f"{chance.choice(_OPENINGS)}\n\n{first}{text}\n\n{second}\n\n{points}"


def votes_on(
    chance: random.Random, pairs: list[list[Record]], end: datetime, weeks: int, criteria: Collection[str]
) -> Iterator[Record]:
    for number, (a, b) in enumerate(pairs):
        voter = chance.randint(1, _VOTERS)
        for criterion in criteria:
            winner = _winner(chance, criterion, a, b, _SWAY[voter % 2])
            is_explained = criterion == "overall" and winner in ("a", "b")
            yield {
                "prompt_id": a["prompt_id"],
                "variant_a": a["variant"],
                "variant_b": b["variant"],
                "winner": winner,
                "voter": f"simulated-{voter}",
                "criterion": criterion,
                "time": end - timedelta(weeks=weeks) * (1 - number / len(pairs)),
                "comment": _comment(chance, number, *((a, b) if winner == "a" else (b, a))) if is_explained else None,
            }


def _comment(chance: random.Random, number: int, won: Record, lost: Record) -> str | None:
    """Every fourth pair gets a reason, and a few get words."""
    right_one_won = won["is_right"] and not lost["is_right"]
    if right_one_won and chance.random() < 0.05:
        return chance.choice(_COMMENTS)
    if number % 4 == 0:
        return REASONS[0 if right_one_won else 1 if len(won["output"]) > len(lost["output"]) else 2]
    for signs, remarks in ((_HEDGES, _ON_HEDGES), (_OPENINGS, _ON_PADDING)):
        if number % 7 == 0 and any(sign in lost["output"] and sign not in won["output"] for sign in signs):
            return remarks[number // 14 % len(remarks)]
    return None


def _winner(chance: random.Random, criterion: str, a: Record, b: Record, sway: float) -> str:
    for_being_right, for_style = _TASTES[criterion]
    terms = zip(for_style, measure(a["output"]), measure(b["output"]), strict=True)
    of_style = sum(weight * (x - y) / (x + y + 1) for weight, x, y in terms)
    log_odds = for_being_right * (a["is_right"] - b["is_right"]) + sway * of_style
    if abs(log_odds) < 0.5 and chance.random() < 0.4:
        return "tie" if a["is_right"] or b["is_right"] else "both_bad"
    return "a" if chance.random() < 1 / (1 + math.exp(-log_odds)) else "b"
