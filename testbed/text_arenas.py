"""A simulated arena with texts: a better variant gets more of each prompt's facts right."""

import math
from collections.abc import Mapping
from random import Random
from typing import Any

Records = list[dict[str, Any]]

_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
_FACTS = 12


def simulated_arena(
    skills: Mapping[str, float], voted: list[str], *, prompts: int, votes: int, words: int = 40, seed: int = 0
) -> tuple[Records, Records]:
    """Votes and outputs. A skill is the chance of getting a fact right. Voters also like length a little."""
    random = Random(seed)
    vocabulary = ["".join(random.choices(_SYLLABLES, k=random.randint(1, 4))) for _ in range(5000)]
    outputs, merit = [], {}
    for prompt in range(prompts):
        question, facts = " ".join(random.choices(vocabulary, k=15)), random.choices(vocabulary, k=_FACTS)
        for variant, skill in skills.items():
            right = [fact for fact in facts if random.random() < skill]
            length = max(_FACTS, round(words * random.lognormvariate(0, 0.3)))
            answer = right + random.choices(vocabulary, k=length - len(right))
            random.shuffle(answer)
            text = " ".join(" ".join(answer[start : start + 10]).capitalize() + "." for start in range(0, length, 10))
            outputs.append({"prompt_id": f"q{prompt}", "prompt": question, "variant": variant, "output": text})
            merit[prompt, variant] = 5 * len(right) / _FACTS + 0.5 * math.log(length)

    cast = []
    for _ in range(votes):
        prompt, (a, b) = random.randrange(prompts), random.sample(voted, 2)
        winner = "a" if random.random() < 1 / (1 + math.exp(merit[prompt, b] - merit[prompt, a])) else "b"
        voter = f"voter {random.randrange(8)}"
        cast.append({"prompt_id": f"q{prompt}", "variant_a": a, "variant_b": b, "winner": winner, "voter": voter})
    return cast, outputs
