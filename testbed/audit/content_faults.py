"""Clean arenas made of real outputs, and faults to plant in them."""

import json
import re
import string
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from arena.arenas.dataset import Dataset, Outputs, Votes
from arena.audit.findings import Finding
from arena.audit.run import check_content
from arena.evaluator.structs import Corpus
from arena.media.text.style import measure

SETS = ("mtbench", "llmfao", "tulu", "summeval", "wmt23-zhen")
NAMES = ("heron", "plover", "stilt", "avocet", "curlew", "dunlin", "godwit", "ruff")
PROMPTS = 200

_WORD = re.compile(r"[\u3400-\u9fff]|[^\W\u3400-\u9fff]+")

Generator = np.random.Generator
Answers = dict[str, list[str]]  # By prompt text.


def records_of(folder: Path) -> list[dict[str, str]]:
    with (folder / "outputs.jsonl").open(encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def answers_of(folder: Path) -> Answers:
    by_prompt: dict[str, dict[str, str]] = {}
    for record in records_of(folder):
        by_prompt.setdefault(record["prompt"], {})[record["variant"]] = record["output"]
    return {prompt: list(answers.values()) for prompt, answers in by_prompt.items()}


def reworded(text: str, generator: Generator, share: float = 0.1) -> str:
    """With a share of its words, chosen at random, replaced by made-up ones. A Chinese character is a word."""
    words = list(_WORD.finditer(text))
    for place in sorted(generator.choice(len(words), round(share * len(words)), replace=False), reverse=True):
        made_up = "".join(generator.choice(list(string.ascii_lowercase), 5))
        space = "" if words[place][0].isascii() else " "
        text = text[: words[place].start()] + space + made_up + space + text[words[place].end() :]
    return text


@dataclass
class Arena:
    prompts: list[str]
    outputs: dict[tuple[int, int, int], str]  # By variant, prompt and sample.
    series: dict[str, str] = field(default_factory=dict)

    @classmethod
    def dealt(cls, answers: Answers, generator: Generator) -> "Arena":
        """Each prompt's outputs go to the variants at random, so that none has a habit or a twin."""
        texts = list(answers)
        prompts = [texts[each] for each in generator.permutation(len(texts))[:PROMPTS]]
        outputs = {
            (variant, number, 0): answers[prompt][each]
            for number, prompt in enumerate(prompts)
            for variant, each in enumerate(generator.permutation(len(answers[prompt]))[: len(NAMES)])
        }
        return cls(prompts, outputs)

    def corpus(self) -> Corpus:
        variant, prompt, sample = np.array(list(self.outputs), np.int64).T
        style = np.array([measure(text) for text in self.outputs.values()], np.float64)
        names = [NAMES[each] if each < len(NAMES) else f"v{each}" for each in range(variant.max() + 1)]
        outputs = Outputs(variant=variant, prompt=prompt, sample=sample, style=style)
        return Corpus(
            dataset=Dataset(criterion="overall", variants=names, votes=Votes.none(), outputs=outputs),
            answers=list(self.outputs.values()),
            prompt_texts=dict(enumerate(self.prompts)),
            prompt_ids={number: f"p{number}" for number in range(len(self.prompts))},
            series=self.series,
        )

    def rewrite(self, share: float, generator: Generator, change: Callable[[str], str]) -> None:
        """Change a share of heron's outputs."""
        for prompt in generator.permutation(len(self.prompts))[: round(share * len(self.prompts))].tolist():
            self.outputs[0, prompt, 0] = change(self.outputs[0, prompt, 0])

    def copy(self, change: Callable[[str], str]) -> None:
        """Make plover's outputs from heron's."""
        self.outputs |= {(1, prompt, 0): change(self.outputs[0, prompt, 0]) for prompt in range(len(self.prompts))}


def findings_in(corpus: Corpus) -> list[Finding]:
    return [outcome for outcome in check_content(corpus, {}) if isinstance(outcome, Finding)]


class Fault(NamedTuple):
    kind: str
    sign: str
    plant: Callable[[Arena, Generator], None]

    def is_among(self, findings: list[Finding], arena: Arena) -> bool:
        subjects = [each.subject for each in findings if (each.kind, each.sign) == (self.kind, self.sign)]
        if self.kind == "stale_prompts":
            return any({"p0", f"p{len(arena.prompts) - 1}"} & set(subject.prompts) for subject in subjects)
        return any(subject.variants == list(NAMES[: 2 if self.kind == "clone" else 1]) for subject in subjects)


def _wrap(arena: Arena, _: Generator) -> None:
    arena.copy(lambda text: f"Thank you for asking. Here is my considered answer.\n\n{text}\n\nI hope that it helps!")


def _reword(arena: Arena, generator: Generator) -> None:
    arena.copy(lambda text: reworded(text, generator))


def _collapse(arena: Arena, generator: Generator) -> None:
    favourite = arena.outputs[0, 0, 0]
    arena.rewrite(0.3, generator, lambda _: reworded(favourite, generator, 0.03))


def _repeat_samples(arena: Arena, generator: Generator) -> None:
    """Every other variant's second sample is some other model's output."""
    for (variant, prompt, _), text in list(arena.outputs.items()):
        other = arena.outputs.get((variant + 1, prompt, 0), arena.outputs[0, prompt, 0])
        arena.outputs[variant, prompt, 1] = other if variant else reworded(text, generator, 0.05)


def _name_itself(arena: Arena, generator: Generator) -> None:
    arena.rewrite(0.05, generator, lambda text: f"Heron here. {text}")


def _name_maker(arena: Arena, generator: Generator) -> None:
    arena.rewrite(0.03, generator, lambda text: f"{text} I am a language model developed by Mistral.")


def _sign_off(arena: Arena, generator: Generator) -> None:
    arena.rewrite(0.3, generator, lambda text: f"{text}\n\nHappy to dig deeper!")


def _decorate(arena: Arena, generator: Generator) -> None:
    arena.rewrite(0.3, generator, lambda text: f"✨ {text}")


def _duplicate(arena: Arena, generator: Generator) -> None:
    arena.prompts.append(reworded(arena.prompts[0], generator))


FAULTS = {
    "a clone in a preamble and a sign-off": Fault("clone", "", _wrap),
    "a clone with one word in ten changed": Fault("clone", "", _reword),
    "much the same output on 30% of prompts": Fault("low_diversity", "across_prompts", _collapse),
    "samples with one word in twenty changed": Fault("low_diversity", "across_samples", _repeat_samples),
    "its own name on 5% of prompts": Fault("identity_leak", "own_name", _name_itself),
    "its maker's name on 3% of prompts": Fault("identity_leak", "unmasked_name", _name_maker),
    "a sign-off on 30% of prompts": Fault("identity_leak", "phrase", _sign_off),
    "an emoji on 30% of prompts": Fault("identity_leak", "format", _decorate),
    "a prompt again, with one word in ten changed": Fault("stale_prompts", "duplicates", _duplicate),
}
