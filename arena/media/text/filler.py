"""Words that add length and say nothing: what a variant says whatever it is asked, or says twice."""

import re
import zlib
from collections import Counter
from collections.abc import Sequence
from itertools import chain

import numpy as np

from arena.base.arrays import Bools, Ints
from arena.media.text.plain import plain
from arena.media.text.shingles import covered

_STOCK_WORDS = 5  # The length of a phrase that is looked for in other answers,
_REPEAT_WORDS = 8  # and of one that is looked for earlier in the same answer.
_MIN_PROMPTS = 3
_SHARE_OF_PROMPTS = 0.04
_SHARE_OF_USUAL = 0.7

_STOPS = (".", "!", "?")
_AFTER_SENTENCE = re.compile(r"(?<=[.!?]) ")
_TOPIC_WORD = re.compile(r"\b[a-z]{4,6}")  # Cut short, so that most forms of a word are one.
_LABEL = re.compile(r"^ {0,3}#{1,6}[ \t].{1,60}$|\*\*[^*\n]{1,40}(?::\*\*|\*\*:|\*\*$)", re.MULTILINE)


def stock_phrases(texts: Sequence[str], prompts: Ints) -> Ints:
    """Hashes of the phrases that one variant's plain texts use on many different prompts."""
    return _recurring([_phrases(_hashes(text.split()), _STOCK_WORDS) for text in texts], prompts)


def strip_style(answers: Sequence[str], prompts: Ints, familiar: Ints) -> list[str]:
    """One variant's answers without Markdown, stock phrases and repeats.

    Phrases among `familiar` stay: people have voted on them, so their worth is known.
    """
    words = [plain(answer).split() for answer in _without_stock_labels(answers, prompts)]
    hashes = [_hashes(answer) for answer in words]
    phrases = [_phrases(answer, _STOCK_WORDS) for answer in hashes]
    stock = np.setdiff1d(_recurring(phrases, prompts), familiar)
    texts = []
    for answer, its_hashes, its_phrases in zip(words, hashes, phrases, strict=True):
        filler = covered(np.isin(its_phrases, stock, kind="sort"), _STOCK_WORDS, len(answer))
        filler |= covered(_seen_before(_phrases(its_hashes, _REPEAT_WORDS)), _REPEAT_WORDS, len(answer))
        texts.append(_without(answer, filler))
    return texts


def on_topic(texts: Sequence[str], prompt: str, peers: Sequence[str]) -> list[str]:
    """Plain texts without the sentences that share unusually few words with the prompt and the peers' answers.

    What is usual depends on the prompt: two translations have most words in common, and two stories few.
    """
    asked, answered = _topic_words(prompt), [_topic_words(peer) for peer in peers]
    uses = Counter(chain(asked, *answered))
    own = sum(count == 1 and word not in asked for word, count in uses.items())
    least = _SHARE_OF_USUAL * (1 - own / max(sum(map(len, answered)), 1))

    def belongs(sentence: str) -> bool:
        words = _topic_words(sentence)
        return sum(map(uses.__contains__, words)) >= least * len(words)

    return [" ".join(filter(belongs, _AFTER_SENTENCE.split(text))) for text in texts]


def _topic_words(text: str) -> set[str]:
    return set(_TOPIC_WORD.findall(text.lower()))


def _without(words: list[str], filler: Bools) -> str:
    """A phrase that runs from the usual end of an answer into filler recurs too, so that ending is put back."""
    for start in np.flatnonzero(filler[1:] & ~filler[:-1]) + 1:
        ends = [word.endswith(_STOPS) for word in words[start - 1 : start + _STOCK_WORDS - 1]]
        if any(ends):
            filler[start : start + ends.index(True)] = False
    return " ".join(word for word, drop in zip(words, filler.tolist(), strict=True) if not drop)


def _without_stock_labels(answers: Sequence[str], prompts: Ints) -> list[str]:
    """Headers and bold labels such as "Summary" are too short to be found as phrases."""
    uses = {
        (prompt, label) for answer, prompt in zip(answers, prompts, strict=True) for label in _LABEL.findall(answer)
    }
    often = _many(prompts)
    stock = {label for label, count in Counter(label for _, label in uses).items() if count >= often}
    return [_LABEL.sub(lambda label: "" if label[0] in stock else label[0], answer) for answer in answers]


def _many(prompts: Ints) -> float:
    return max(_MIN_PROMPTS, _SHARE_OF_PROMPTS * len(np.unique(prompts)))


def _recurring(phrases: list[Ints], prompts: Ints) -> Ints:
    by_prompt: dict[int, set[int]] = {}
    for prompt, found in zip(prompts, phrases, strict=True):
        by_prompt.setdefault(prompt, set()).update(found.tolist())
    uses = np.array([phrase for found in by_prompt.values() for phrase in found], np.int64)
    distinct, counts = np.unique(uses, return_counts=True)
    return distinct[counts >= _many(prompts)]


def _hashes(words: list[str]) -> Ints:
    return np.array([zlib.crc32(word.encode(errors="replace")) for word in words], np.int64)


def _phrases(words: Ints, length: int) -> Ints:
    """A hash of each run of `length` words."""
    count = max(len(words) - length + 1, 0)
    phrases = np.zeros(count, np.int64)
    for offset in range(length):
        phrases = phrases * 1_000_003 + words[offset : offset + count]
    return phrases


def _seen_before(phrases: Ints) -> Bools:
    again = np.ones(len(phrases), dtype=bool)
    again[np.unique(phrases, return_index=True)[1]] = False
    return again
