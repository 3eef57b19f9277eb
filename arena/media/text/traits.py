"""What an explanation can say of a text: properties that a team could act on, and its phrases."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise

from arena.media.features import Task
from arena.media.medium import Answered
from arena.media.text.code import prose_and_code
from arena.media.text.features import SIGNALS, ParsedText
from arena.media.text.overlap import WORD
from arena.media.text.plain import MAX_CHARACTERS, plain

_TABLE = re.compile(r"^[ \t|:]*+-{3,}+[ \t:]*+\|[ \t|:-]*+$", re.MULTILINE)
_FENCE = re.compile(r"```|^[ \t]*+~~~", re.MULTILINE)
_CITATION = re.compile(r"\[\^?\d{1,3}\]|https?://")
_MIN_LETTERS_ALONE = 5  # A shorter word is a phrase only beside others.
_MAX_QUOTED_WORDS, _TEXTS_QUOTED_FROM = 14, 40
_AGREEMENT = 0.8  # A quotation goes on while so many of the texts go on alike.

_OF_MARKUP: dict[str, Callable[[Answered], bool]] = {
    "a code block": lambda output: bool(_FENCE.search(output.answer)),
    "code": lambda output: any(is_code for _, is_code in prose_and_code(output.answer[:MAX_CHARACTERS])),
    "a table": lambda output: bool(_TABLE.search(output.answer)),
    "a link or citation": lambda output: bool(_CITATION.search(output.answer)),
    "being cut off": lambda output: output.cut_off,
}
_SIGNALS = [
    each
    for each in SIGNALS
    if each.name
    in {
        *("blank", "repetition", "finished", "prompt_phrases", "prompt_coverage", "word_length", "sentence_length"),
        *("digits", "unbalanced", "questions", "apology", "first_person"),
        *("reference_f", "reference_whole", "supported_words", "weakest_sentence"),
    }
]
PROPERTIES = [*_OF_MARKUP, *(each.words for each in _SIGNALS)]


def traits(output: Answered) -> tuple[list[float], set[str]]:
    text = ParsedText(plain(output.answer), output.task)
    values = [*(has(output) for has in _OF_MARKUP.values()), *(each.compute(text) for each in _SIGNALS)]
    if _FENCE.search(output.answer):  # A phrase of code would only stand in for having code.
        text = ParsedText(plain(" ".join(_FENCE.split(output.answer)[::2])), Task(output.task.prompt))
    words = text.words
    phrases = {word for word in text.vocabulary - text.prompt_words if len(word) >= _MIN_LETTERS_ALONE}
    phrases.update(map(" ".join, pairwise(words)), map(" ".join, text.triples))
    return values, phrases


def quotation(phrase: str, answers: Sequence[str]) -> str:
    """The phrase as it is written, with the words on either side that nearly all these answers have too."""
    wanted, places = phrase.split(), []
    for text in map(plain, answers[:_TEXTS_QUOTED_FROM]):
        found = list(WORD.finditer(text))
        words = [each[0].lower() for each in found]
        if starts := [
            start
            for start, word in enumerate(words)
            if word == wanted[0] and words[start : start + len(wanted)] == wanted
        ]:
            places.append((text, found, words, starts[0]))
    if not places:
        return phrase
    first, last, least = 0, len(wanted) - 1, _AGREEMENT * len(places)
    for step in (-1, 1):
        while last - first + 1 < _MAX_QUOTED_WORDS:
            offset = first - 1 if step < 0 else last + 1
            beside = [words[at + offset] if 0 <= at + offset < len(words) else "" for _, _, words, at in places]
            word, times = Counter(beside).most_common(1)[0]
            if not word or times < least:
                break
            places = [place for place, own in zip(places, beside, strict=True) if own == word]
            first, last = min(first, offset), max(last, offset)
    return min(text[found[at + first].start() : found[at + last].end()] for text, found, _, at in places)
