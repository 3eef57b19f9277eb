"""Simulated teams on real outputs, in which the candidate differs from the baseline by one known cause."""

import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
from scipy.special import expit

from arena.evaluator.structs import Corpus, outputs_of
from arena.explanations.explaining import Analysis
from arena.imports.collection import ContentCollection
from arena.library import Data, collected
from arena.verdicts.pairs import Pair

Record = dict[str, Any]
Cause = Literal["phrase", "category", "code block", "nothing", "nothing that matters"]
PHRASE = "I hope this helps, and feel free to ask anything else!"
EFFECT = 2.0  # In log-odds: an output with the fault loses to one without it 88% of the time.
_MIN_SHARE = 0.1  # Of the prompts, in a category that may be drawn.
_NOISE = 0.5  # Each output's own merit.


def planted(
    real: Sequence[Record], cause: Cause, generator: np.random.Generator, votes: int = 300, variants: int = 3
) -> tuple[list[Record], list[Record], str]:
    """Votes and outputs of `old`, `new` and perhaps `other`, and the category that was drawn.

    On each prompt they get the answers of as many real variants, shuffled, so that they are equal but for the
    cause. With "nothing that matters" each keeps to one real variant, and voters do not mind the differences.
    """
    by_prompt: dict[str, dict[str, Record]] = {}
    for each in real:
        by_prompt.setdefault(each["prompt_id"], {})[each["variant"]] = each
    sources = generator.choice(sorted({each["variant"] for each in real}), variants, replace=False).tolist()
    sizes = Counter(each.get("category", "") for each in real)
    category = generator.choice(sorted(each for each, size in sizes.items() if size >= _MIN_SHARE * len(real)))
    names, outputs, merits = ("old", "new", "other")[:variants], [], []
    for answers in (each for each in by_prompt.values() if each.keys() >= set(sources)):
        order = sources if cause == "nothing that matters" else generator.permutation(sources)
        for name, source in zip(names, order, strict=True):
            record = answers[source] | {"variant": name}
            if name == "new" and cause == "phrase" and generator.random() < 0.5:
                record["output"] += f" {PHRASE}"
            if name == "new" and cause == "code block":
                record["output"] = "".join(record["output"].split("```")[::2])
            merit = {
                "phrase": -(PHRASE in record["output"]),
                "category": -(name == "new" and record.get("category") == category),
                "code block": "```" in record["output"],
            }.get(cause, 0)
            outputs.append(record)
            merits.append(EFFECT * merit + generator.normal(0, _NOISE))
    cast = []
    for _ in range(votes):
        a, b = variants * generator.integers(len(outputs) // variants) + generator.choice(variants, 2, replace=False)
        winner = "a" if generator.random() < expit(merits[a] - merits[b]) else "b"
        sides = {"variant_a": outputs[a]["variant"], "variant_b": outputs[b]["variant"]}
        cast.append({"prompt_id": outputs[a]["prompt_id"], "winner": winner} | sides)
    return cast, outputs, category


def records(path: Path) -> list[Record]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def analysis_of(votes: Data, outputs: Data, two: tuple[str, str], criterion: str | None = None) -> Analysis:
    """Without the prediction, which reasons do not rest on."""
    with collected(ContentCollection, votes, outputs, {}) as (collection, _):
        return analysis_in(collection.corpus(criterion or collection.criteria[0]), two)


def analysis_in(corpus: Corpus, two: tuple[str, str]) -> Analysis:
    first, second = map(corpus.dataset.variants.index, two)
    return Analysis(corpus, Pair.of(corpus, first, second, outputs_of(corpus), ()), two)
