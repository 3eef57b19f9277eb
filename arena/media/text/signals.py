"""Traits of one answer that can be counted without a language model."""

import math
import re
from functools import lru_cache
from itertools import pairwise

from arena.media.text.answers import with_unix_line_ends
from arena.media.text.code import prose_and_code

PLAIN_VERSION = (
    "plain-2"  # Embeddings are cached under this. Change it with `plain`, and raise the evaluator's format too.
)

# Each signal's name, and the words for having more of it. Stored evaluators rely on the order.
SIGNALS = {
    "length": "more text",
    "blank": "a blank answer",
    "repetition": "repeated phrases",
    "variety": "a varied vocabulary",
    "finished": "a finished last sentence",
    "capital": "a capital letter at the start",
    "prompt_words": "words taken from the prompt",
    "prompt_phrases": "phrases copied from the prompt",
    "prompt_coverage": "covering the prompt's words",
    "copy_start": "opening with a late part of the prompt",
    "copy_position": "drawing on late parts of the prompt",
    "copy_order": "following the prompt's order",
    "copy_jumps": "jumping about in the prompt",
    "word_length": "long words",
    "sentence_length": "long sentences",
    "sentences": "many sentences",
    "cohesion": "sentences that pick up the one before",
    "digits": "numbers",
    "commas": "commas",
    "symbols": "symbols and code",
    "foreign": "characters beyond ASCII",
    "capitals": "capital letters",
    "unbalanced": "unclosed brackets or quotes",
    "questions": "asking questions",
    "apology": "apologies and refusals",
    "first_person": "speaking of itself or to the reader",
    "articles": "the word “the”",
    "pronouns": "pronouns",
}

_MOST_CHARACTERS = 20_000

_RULE = re.compile(r"^[ \t]*+[-*_=]{3,}+[ \t]*+$", re.MULTILINE)
# Only marks in pairs, and not those of `x**2`, `2*3*4` or `__init__`.
_INLINE_MARKS = re.compile(
    r"""(?=[`*_])(?:
      `{1,3}+ (?P<code> [^`\n]{1,500}+ ) `{1,3}+
    | (?<![A-Za-z\d)\]]) \*\* (?P<bold> [^\s,)] (?:[^*\n]|\*(?!\*)|\*(?=\*\*)){0,2000}+ )
      (?<!\s) \*\* (?!(?<=\w..)[A-Za-z\d])
    | (?<![\w)\]/.*]) \* (?P<italic> [^\s*.,)/] [^*\n]{0,2000}+ ) (?<!\s) \* (?![\w(])
    | (?<!\w) __ (?![a-z][a-z\d]{0,60}+__) (?P<underlined> [^\s_] [^_\n]{0,2000}+ ) __ (?!\w)
    )""",
    re.VERBOSE,
)
_NUMBER_OF_SUBLIST = re.compile(r"^[ \t]*(?:[-*+•] )?\d{1,3}[.)]\r?\n(?=[ \t]*[-*+•] )", re.MULTILINE)
_LINE_MARKS = re.compile(r"^[ \t]*(?:(?:#{1,6}|[-*+•>]|\d{1,3}[.)])[ \t]+)+", re.MULTILINE)
_PICTURES = re.compile("[\U0001f1e6-\U0001faff\u2600-\u27bf\u2b50\u2b55\ufe0f\u200d]")
# Scripts without spaces have a word for each character.
_WORD = re.compile(r"[^\W\u3040-\u30ff\u3400-\u9fff]+|\w")
_SENTENCE_END = re.compile(r"[.!?][\"')”]? |[。！？]")
_APOLOGIES = ("sorry", "apolog", "as an ai", "language model", "i cannot", "i can't", "unable to", "i don't ")
_FIRST_PERSON = frozenset({"i", "me", "my", "you", "your"})
_PRONOUNS = frozenset({"he", "she", "they", "it", "his", "her", "their", "him", "them"})


def plain(answer: str) -> str:
    """An answer's words on one line, without Markdown or emoji, so that dressing it changes no signal.

    Code stays whole, and so does an answer that is only an emoji.
    """
    if len(answer) > _MOST_CHARACTERS:
        answer = f"{answer[: _MOST_CHARACTERS // 2]} {answer[-_MOST_CHARACTERS // 2 :]}"
    blocks = prose_and_code(with_unix_line_ends(answer))
    text = " ".join(_with_depths(block) if is_code else _without_markdown(block) for block, is_code in blocks)
    return " ".join((text if text.isascii() else _PICTURES.sub("", text)).split() or text.split())


def _without_markdown(prose: str) -> str:
    prose = _LINE_MARKS.sub("", _NUMBER_OF_SUBLIST.sub("", _RULE.sub("", prose)))
    return _INLINE_MARKS.sub(_inner_text, prose) if any(mark in prose for mark in "*_`") else prose


def _inner_text(marked: re.Match[str]) -> str:
    """Without one further level of marks, as in bold code."""
    text = marked[marked.lastgroup or 0]
    return text if marked["code"] else _INLINE_MARKS.sub(lambda inner: inner[inner.lastgroup or 0], text)


def _with_depths(code: str) -> str:
    """Indentation can be meaning, so each change of it leaves a bar for each level."""
    lines: list[str] = []
    widths: list[int] = []
    for line in filter(str.strip, code.expandtabs(4).split("\n")):
        width = len(line) - len(line.lstrip())
        if not lines:
            widths = [width]
        elif width != widths[-1]:
            widths = [*(each for each in widths if each < width), width]
            lines.append("|" * len(widths))
        lines.append(line)
    return " ".join(lines)


def signals(text: str, prompt: str) -> list[float]:
    """A value for each of `SIGNALS`, for a text that is already plain."""
    lower = text.lower()
    sentences = [words for sentence in _SENTENCE_END.split(lower) if (words := _WORD.findall(sentence))]
    words = [word for sentence in sentences for word in sentence]
    triples = list(zip(words, words[1:], words[2:], strict=False))
    size, count = len(text) + 1, len(words) + 1

    def rate(found: int, among: int) -> float:
        return math.sqrt(found / among)  # The root keeps one extreme answer from setting the scale.

    found = {
        "length": math.log(size + 20),
        "blank": not words,
        "repetition": rate(len(triples) - len(set(triples)), count),
        "variety": len(set(words[:100])) / min(count, 101),
        "finished": text.rstrip("\"')”’ ").endswith(tuple(".!?。！？}")),
        "capital": text[:1].isupper(),
        "word_length": min(sum(map(len, words)) / count, 12),
        "sentence_length": math.log1p(len(words) / max(len(sentences), 1)),
        "sentences": math.log1p(len(sentences)),
        "cohesion": _cohesion(sentences),
        "digits": rate(sum(map(text.count, "0123456789")), size),
        "commas": rate(text.count(","), count),
        "symbols": rate(sum(map(text.count, "{}[]<>=_\\/|#;")), size),
        "foreign": rate(len(text) - len(text.encode("ascii", "ignore")), size),
        "capitals": rate(sum(map(str.isupper, text)), size),
        "unbalanced": text.count("(") != text.count(")") or text.count('"') % 2,
        "questions": math.log1p(text.count("?")),
        "apology": any(phrase in lower for phrase in _APOLOGIES),
        "first_person": rate(sum(map(_FIRST_PERSON.__contains__, words)), count),
        "articles": rate(words.count("the"), count),
        "pronouns": rate(sum(map(_PRONOUNS.__contains__, words)), count),
        **_borrowing(set(words), triples, prompt),
    }
    return [float(found[name]) for name in SIGNALS]


def _cohesion(sentences: list[list[str]]) -> float:
    topics = [{word for word in sentence if len(word) > 3} for sentence in sentences]
    return sum(bool(first & second) for first, second in pairwise(topics)) / max(len(topics) - 1, 1)


def _borrowing(words: set[str], triples: list[tuple[str, str, str]], prompt: str) -> dict[str, float]:
    """How much comes from the prompt, from where in it, and in what order."""
    prompt_words, place_of = _index(prompt)
    places = [place_of[triple] for triple in triples if triple in place_of]
    steps = [after - before for before, after in pairwise(places)]
    shared = len(words & prompt_words)
    return {
        "prompt_words": shared / (len(words) + 1),
        "prompt_phrases": len(places) / (len(triples) + 1),
        "prompt_coverage": shared / (len(prompt_words) + 1),
        "copy_start": math.sqrt(places[0]) if places else 0.5,
        "copy_position": sum(places) / len(places) if places else 0.5,
        "copy_order": -math.log1p(sum(step < 0 for step in steps)),
        "copy_jumps": math.log1p(sum(map(abs, steps))),
    }


@lru_cache(maxsize=4)
def _index(prompt: str) -> tuple[set[str], dict[tuple[str, str, str], float]]:
    """A prompt's words, and where each run of three first stands, from 0 to 1."""
    words = _WORD.findall(prompt[-_MOST_CHARACTERS:].lower())
    triples = list(enumerate(zip(words, words[1:], words[2:], strict=False)))
    return set(words), {triple: place / len(words) for place, triple in reversed(triples)}
