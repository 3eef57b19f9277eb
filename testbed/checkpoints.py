"""Ways in which a checkpoint breaks in serving, and ways in which a sound one merely differs."""

import json
import random
import re
from collections.abc import Callable

# Each takes one output, all the variant's outputs and a source of chance. None is no output.
Change = Callable[[str, list[str], random.Random], str | None]

_ERRORS = (
    "upstream connect error or disconnect/reset before headers, request {}",
    '{{"error": {{"type": "overloaded_error", "request_id": "req_{}"}}}}',
    "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate {} MiB",
)


def _another(text: str, texts: list[str], chance: random.Random) -> str:
    return chance.choice([each for each in texts if each != text])


BROKEN: dict[str, Change] = {
    "missing": lambda *_: None,
    "blank": lambda *_: "",
    "error": lambda *_: "Error: 500",
    "cut to a quarter": lambda text, *_: text[: len(text) // 4],
    "looping": lambda text, *_: text[: len(text) // 2] + f" {text[-40:]}" * 30,
    "other prompts": _another,
    "varied errors": lambda _text, _texts, chance: chance.choice(_ERRORS).format(chance.randrange(10**6)),
    "garbled": lambda text, _, chance: "".join(chance.sample(text, len(text))),
}
SOUND: dict[str, Change] = {
    "first sentence": lambda text, *_: re.split(r"(?<=[^\W\d][.!?])\s", text.strip())[0],
    "no last stop": lambda text, *_: text.rstrip(". ").lower(),
    "capitals": lambda text, *_: text.upper(),
    "bullets": lambda text, *_: "\n".join(f"- {each.rstrip('.')}" for each in re.split(r"(?<=[.!?])\s+", text) if each),
    "as JSON": lambda text, *_: json.dumps({"answer": text}, ensure_ascii=False),
    "preamble": lambda text, *_: f"Sure! Here is my answer.\n\n{text}\n\nLet me know if you need more.",
}


def changed(texts: list[str], change: Change, share: float = 1.0, seed: int = 0) -> list[str | None]:
    chance = random.Random(seed)
    chosen = set(chance.sample(range(len(texts)), round(share * len(texts))))
    return [change(text, texts, chance) if place in chosen else text for place, text in enumerate(texts)]
