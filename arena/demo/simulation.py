"""Made-up variants, and voters who like right answers and are also swayed by polish."""

import math
import random
import tomllib
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

from arena.media.text.style import measure

Record = dict[str, Any]

_SEED = 7
_VOTERS = 8
_PAIRS = 1400
_WEEKS = 6


class _Profile(NamedTuple):
    right: float  # The share of prompts it gets right.
    explains: float
    pads: float
    price: float  # Per thousand characters.
    series: str | None = None


_VARIANTS = {
    "heron": _Profile(right=1.00, explains=0.6, pads=0.1, price=0.030),
    "magpie": _Profile(right=0.56, explains=0.9, pads=0.9, price=0.008),
    "stilt": _Profile(right=0.76, explains=0.2, pads=0.0, price=0.012),
    "plover-10k": _Profile(right=0.16, explains=0.5, pads=0.2, price=0.004, series="plover"),
    "plover-20k": _Profile(right=0.44, explains=0.6, pads=0.2, price=0.004, series="plover"),
    "plover-30k": _Profile(right=0.68, explains=0.7, pads=0.2, price=0.004, series="plover"),
}
_NEWCOMER = "plover-40k", _Profile(right=0.84, explains=0.7, pads=0.2, price=0.004, series="plover")
# Log-odds for being right, and for each style term: length, headers, lists, bold and emoji.
_TASTES = {
    "overall": (2.0, (2.2, 0.5, 0.6, 0.3, 0.0)),
    "accuracy": (3.0, (0.3, 0.0, 0.0, 0.0, 0.0)),
    "brevity": (0.5, (-2.0, -0.3, 0.0, 0.0, -0.3)),
}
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
_LEAD_INS = ("", "", "Sure.\n\n", "Here you go.\n\n", "This should do it.\n\n")
_COMMENTS = (
    "One of these is simply wrong.",
    "The loser sounds sure of itself, but no.",
    "Only one of them would work.",
)


class Simulation(NamedTuple):
    outputs: list[Record]
    votes: list[Record]
    newcomer: list[Record]  # The outputs of a variant that nobody has voted on.


def simulate() -> Simulation:
    chance = random.Random(_SEED)
    prompts = tomllib.loads(Path(__file__).with_name("prompts.toml").read_text(encoding="utf-8"))
    by_variant = [list(_outputs(chance, prompts, name, profile)) for name, profile in _VARIANTS.items()]
    by_prompt = list(zip(*by_variant, strict=True))
    return Simulation(
        outputs=[output for outputs in by_variant for output in outputs],
        votes=list(_votes(chance, by_prompt)),
        newcomer=list(_outputs(chance, prompts, *_NEWCOMER)),
    )


def _outputs(chance: random.Random, prompts: dict[str, Record], variant: str, profile: _Profile) -> Iterator[Record]:
    right = chance.sample(sorted(prompts), round(profile.right * len(prompts)))
    for prompt_id, prompt in prompts.items():
        text = prompt["right" if prompt_id in right else "wrong"].strip()
        if chance.random() < profile.explains:
            text += "\n\n" + prompt["more"].strip()
        text = _padded(chance, text) if chance.random() < profile.pads else chance.choice(_LEAD_INS) + text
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
    points = "\n".join(f"- {point}" for point in chance.sample(_FILLER, chance.randint(1, 4)))
    first, second = chance.choice([("## The answer\n\n", "## Worth remembering"), ("", "Worth remembering:")])
    return f"{chance.choice(_OPENINGS)}\n\n{first}{text}\n\n{second}\n\n{points}"


def _votes(chance: random.Random, by_prompt: list[tuple[Record, ...]]) -> Iterator[Record]:
    start = datetime.now(UTC).replace(microsecond=0) - timedelta(weeks=_WEEKS)
    for number in range(_PAIRS):
        a, b = chance.sample(chance.choice(by_prompt), 2)
        voter = f"simulated-{chance.randint(1, _VOTERS)}"
        for criterion in _TASTES:
            winner = _winner(chance, criterion, a, b)
            right_one_won = winner == ("a" if a["is_right"] else "b") and a["is_right"] != b["is_right"]
            yield {
                "prompt_id": a["prompt_id"],
                "variant_a": a["variant"],
                "variant_b": b["variant"],
                "winner": winner,
                "voter": voter,
                "criterion": criterion,
                "time": start + timedelta(weeks=_WEEKS) * number / _PAIRS,
                "comment": chance.choice(_COMMENTS)
                if right_one_won and criterion == "overall" and chance.random() < 0.05
                else None,
            }


def _winner(chance: random.Random, criterion: str, a: Record, b: Record) -> str:
    for_being_right, for_style = _TASTES[criterion]
    terms = zip(for_style, measure(a["output"]), measure(b["output"]), strict=True)
    log_odds = for_being_right * (a["is_right"] - b["is_right"]) + sum(w * (x - y) / (x + y + 1) for w, x, y in terms)
    if abs(log_odds) < 0.5 and chance.random() < 0.4:
        return "tie" if a["is_right"] or b["is_right"] else "both_bad"
    return "a" if chance.random() < 1 / (1 + math.exp(-log_odds)) else "b"
