"""Text, with Markdown and code."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from arena.base.arrays import Vectors
from arena.media.features import Bytes, Feature, Task
from arena.media.medium import Alteration, Answered, Measured, Medium, StyleMeasure, StyleStripper
from arena.media.text import alterations as alter
from arena.media.text import answers, breakage, embeddings, features, filler, sketches, steps, traits
from arena.media.text import style as text_style
from arena.media.text.inspection import TextInspection
from arena.media.text.masking import Masker
from arena.media.text.plain import plain
from arena.media.text.rendering import render
from arena.records import Conversation


class Text(Medium):
    name, field, one, many = "text", "output", "text", "text"
    is_prose = True

    style = (
        StyleMeasure("length", "longer answers", "shorter answers", "Twice the length", 1 / 3),
        StyleMeasure("headers", "more headers", "fewer headers", "A header, against none,", 1 / 2),
        StyleMeasure("lists", "more lists", "fewer lists", "A list of three items, against none,", 3 / 4),
        StyleMeasure("bold", "more bold text", "less bold text", "One bold phrase, against none,", 1 / 2),
        StyleMeasure("emoji", "more emoji", "fewer emoji", "One emoji, against none,", 1 / 2),
    )
    simple_measure, simple_rules = "length", ("Longer wins", "Shorter wins")

    signals: Sequence[Feature[Any]] = features.SIGNALS
    peer_features = features.PEER_FEATURES
    pattern_size, material_size = sketches.GRAM_SKETCH_SIZE, sketches.WORD_SKETCH_SIZE
    view_words = "wording", "words and numbers", "meaning"
    version = "plain-2"
    prediction_error = 1.0
    alterations = (
        Alteration("More white space", False, alter.respaced),
        Alteration("Cut off", True, alter.cut_off),
        Alteration("Left blank", True, lambda _: ""),
        Alteration("Words shuffled", True, alter.shuffled),
    )
    style_stripper = StyleStripper(
        stock_phrases=lambda texts, prompts: filler.stock_phrases([*map(plain, texts)], prompts),
        strip=filler.strip_style,
        on_topic=filler.on_topic,
        removes=("headers", "lists", "bold", "emoji"),
    )
    embedding_setting = "embeddings"
    inspection = TextInspection

    def measure(self, content: str, later_turns: Conversation | None = None) -> Measured:
        said = self.replies(later_turns, content)
        return Measured(answers.fingerprint(said.strip()), text_style.measure(said))

    def answer_in(self, text: str) -> answers.Answer:
        return answers.answer_of(text)

    def replies(self, later_turns: Conversation | None, text: str) -> str:
        return answers.replies(later_turns, text)

    def html(self, answer: str, masker: Masker | None) -> str:
        return render(answer, masker)

    def style_caveat(self, varying_terms: list[str]) -> str | None:
        if "length" in varying_terms:
            return None
        return "The difference in length never varies, so style control leaves length out."

    def plain(self, answer: str) -> str:
        return plain(answer)

    def describe(self, content: str, task: Task) -> Vectors:
        parts = features.signals(content, task), sketches.gram_sketch(content), sketches.word_sketch(content)
        return np.concatenate(parts, dtype=np.float32)

    def view_as_bytes(self, view: Vectors) -> Bytes:
        return view.clip(-127, 127).astype(np.int8)  # Counts keep their size, which tells how long the text is.

    def breakages(self, outputs: Sequence[Answered], controls: Sequence[Answered]) -> list[str | None]:
        return breakage.breakages(outputs, controls)

    def is_blank(self, output: Answered) -> bool:
        return breakage.is_blank(output.answer)

    def is_unfinished(self, output: Answered) -> bool:
        return breakage.is_unfinished(output.answer)

    @property
    def properties(self) -> list[str]:
        return traits.PROPERTIES

    def traits(self, output: Answered, description: Vectors | None) -> tuple[Sequence[float], set[str]]:
        return traits.traits(output)

    def quotation(self, phrase: str, answers: Sequence[str]) -> str:
        return traits.quotation(phrase, answers)

    def embed(self, model: str, contents: Iterable[str]) -> Vectors:
        return embeddings.embed(model, list(contents))


class Transcripts(Text):
    """Text where some outputs have steps. It is stored as text, so that plain outputs meet them."""

    name = "transcript"
    signals = (*steps.SIGNALS, *features.SIGNALS)

    def describe(self, content: str, task: Task) -> Vectors:
        of_steps = [each.compute(task.steps) for each in steps.SIGNALS]
        return np.concatenate([of_steps, super().describe(content, _with_results(task))], dtype=np.float32)

    def breakages(self, outputs: Sequence[Answered], controls: Sequence[Answered]) -> list[str | None]:
        of_answers = super().breakages([each._replace(task=_with_results(each.task)) for each in outputs], controls)
        return [
            steps.breakage(own.task.steps, control.task.steps) or kind
            for own, control, kind in zip(outputs, controls, of_answers, strict=True)
        ]

    @property
    def properties(self) -> list[str]:
        return [*(each.words for each in steps.SIGNALS), *super().properties]

    def traits(self, output: Answered, description: Vectors | None) -> tuple[Sequence[float], set[str]]:
        values, phrases = super().traits(output._replace(task=_with_results(output.task)), description)
        return [*(each.compute(output.task.steps) for each in steps.SIGNALS), *values], phrases


def _with_results(task: Task) -> Task:
    """What tools returned is a source for the answer, as a passage is."""
    return task._replace(contexts=(*task.contexts, *(call.content or "" for call in steps.calls(task.steps))))


TEXT, TRANSCRIPTS = Text(), Transcripts()
