"""The evaluator's features of a text. A new one is a function and a line in `SIGNALS` or `PEER_FEATURES`."""

import math
import re
from collections.abc import Collection
from functools import lru_cache
from itertools import pairwise

import numpy as np

from arena.base.arrays import Floats, Vectors
from arena.media.features import Feature, Peers, Task, shares
from arena.media.text.overlap import WORD, Overlap
from arena.media.text.plain import MAX_CHARACTERS

_SENTENCE_END = re.compile(r"[.!?][\"')”]? |[。！？]")
_APOLOGIES = ("sorry", "apolog", "as an ai", "language model", "i cannot", "i can't", "unable to", "i don't ")
_FIRST_PERSON = frozenset({"i", "me", "my", "you", "your"})
_PRONOUNS = frozenset({"he", "she", "they", "it", "his", "her", "their", "him", "them"})
_NEARNESS = 12.0  # How much more a peer counts as the nearest, in logs, for each unit of likeness.


class ParsedText:
    """A plain answer and its task, split up once for all signals."""

    def __init__(self, text: str, task: Task) -> None:
        self.text, self.lower = text, text.lower()
        self.sentences = [words for sentence in _SENTENCE_END.split(self.lower) if (words := WORD.findall(sentence))]
        self.words = [word for sentence in self.sentences for word in sentence]
        self.vocabulary = set(self.words)
        self.triples = list(zip(self.words, self.words[1:], self.words[2:], strict=False))
        self.prompt_words, place_of = _index(task.prompt)
        self.overlap: Overlap = Overlap(self.lower, self.sentences, task)
        # Where in the prompt each copied phrase stands.
        self.copied: list[float] = [place_of[triple] for triple in self.triples if triple in place_of]
        self.copy_steps: list[float] = [after - before for before, after in pairwise(self.copied)]

    def per_word(self, count: int) -> float:
        return math.sqrt(count / (len(self.words) + 1))  # The root keeps one extreme answer from setting the scale.

    def per_character(self, count: int) -> float:
        return math.sqrt(count / (len(self.text) + 1))

    def use_of_words(self, words: Collection[str]) -> float:
        return self.per_word(sum(map(words.__contains__, self.words)))

    def use_of_characters(self, characters: str) -> float:
        return self.per_character(sum(map(self.text.count, characters)))


@lru_cache(maxsize=4)
def _index(prompt: str) -> tuple[set[str], dict[tuple[str, str, str], float]]:
    """A prompt's words, and where each run of three first stands, from 0 to 1."""
    words = WORD.findall(prompt[-MAX_CHARACTERS:].lower())
    triples = list(enumerate(zip(words, words[1:], words[2:], strict=False)))
    return set(words), {triple: place / len(words) for place, triple in reversed(triples)}


def _repetition(answer: ParsedText) -> float:
    return answer.per_word(len(answer.triples) - len(set(answer.triples)))


def _is_finished(answer: ParsedText) -> bool:
    return answer.text.rstrip("\"')”’ ").endswith(tuple(".!?。！？}"))


def _is_unbalanced(answer: ParsedText) -> bool:
    return answer.text.count("(") != answer.text.count(")") or answer.text.count('"') % 2 == 1


def _cohesion(answer: ParsedText) -> float:
    topics = [{word for word in sentence if len(word) > 3} for sentence in answer.sentences]
    return sum(bool(first & second) for first, second in pairwise(topics)) / max(len(topics) - 1, 1)


def _prompt_words(answer: ParsedText) -> float:
    return len(answer.vocabulary & answer.prompt_words) / (len(answer.vocabulary) + 1)


def _prompt_coverage(answer: ParsedText) -> float:
    return len(answer.vocabulary & answer.prompt_words) / (len(answer.prompt_words) + 1)


def _copy_start(answer: ParsedText) -> float:
    return math.sqrt(answer.copied[0]) if answer.copied else 0.5


def _copy_position(answer: ParsedText) -> float:
    return sum(answer.copied) / len(answer.copied) if answer.copied else 0.5


def _beyond_ascii(answer: ParsedText) -> float:
    return answer.per_character(len(answer.text) - len(answer.text.encode("ascii", "ignore")))


SIGNALS: list[Feature[ParsedText]] = [
    Feature("length", "more text", lambda a: math.log(len(a.text) + 21)),
    Feature("blank", "a blank answer", lambda a: not a.words, expected=-0.2),
    Feature("repetition", "repeated phrases", _repetition, expected=-0.1),
    Feature("variety", "a varied vocabulary", lambda a: len(set(a.words[:100])) / min(len(a.words) + 1, 101)),
    Feature("finished", "a finished last sentence", _is_finished, expected=0.1),
    Feature("capital", "a capital letter at the start", lambda a: a.text[:1].isupper()),
    Feature("prompt_words", "words taken from the prompt", _prompt_words),
    Feature("prompt_phrases", "phrases copied from the prompt", lambda a: len(a.copied) / (len(a.triples) + 1)),
    Feature("prompt_coverage", "covering the prompt's words", _prompt_coverage),
    Feature("copy_start", "opening with a late part of the prompt", _copy_start),
    Feature("copy_position", "drawing on late parts of the prompt", _copy_position),
    Feature("copy_order", "following the prompt's order", lambda a: -math.log1p(sum(s < 0 for s in a.copy_steps))),
    Feature("copy_jumps", "jumping about in the prompt", lambda a: math.log1p(sum(map(abs, a.copy_steps)))),
    Feature("word_length", "long words", lambda a: min(sum(map(len, a.words)) / (len(a.words) + 1), 12)),
    Feature("sentence_length", "long sentences", lambda a: math.log1p(len(a.words) / max(len(a.sentences), 1))),
    Feature("sentences", "many sentences", lambda a: math.log1p(len(a.sentences))),
    Feature("cohesion", "sentences that pick up the one before", _cohesion),
    Feature("digits", "numbers", lambda a: a.use_of_characters("0123456789")),
    Feature("commas", "commas", lambda a: a.per_word(a.text.count(","))),
    Feature("symbols", "symbols and code", lambda a: a.use_of_characters("{}[]<>=_\\/|#;")),
    Feature("foreign", "characters beyond ASCII", _beyond_ascii),
    Feature("capitals", "capital letters", lambda a: a.per_character(sum(map(str.isupper, a.text)))),
    Feature("unbalanced", "unclosed brackets or quotes", _is_unbalanced),
    Feature("questions", "asking questions", lambda a: math.log1p(a.text.count("?"))),
    Feature("apology", "apologies and refusals", lambda a: any(phrase in a.lower for phrase in _APOLOGIES)),
    Feature("first_person", "speaking of itself or to the reader", lambda a: a.use_of_words(_FIRST_PERSON)),
    Feature("articles", "the word “the”", lambda a: a.use_of_words({"the"})),
    Feature("pronouns", "pronouns", lambda a: a.use_of_words(_PRONOUNS)),
    Feature("reference_precision", "keeping to the reference", lambda a: a.overlap.precision, "reference"),
    Feature("reference_recall", "covering the reference", lambda a: a.overlap.recall, "reference", 0.15),
    Feature("reference_f", "likeness to the reference", lambda a: a.overlap.f_score(), "reference", 0.2),
    Feature("reference_words", "the reference's words", lambda a: a.overlap.word_recall(), "reference", 0.1),
    Feature("reference_whole", "containing the reference", lambda a: a.overlap.contains_reference(), "reference"),
    Feature("supported_words", "words found in its sources", lambda a: a.overlap.supported_words(), "support"),
    Feature("supported_pairs", "phrases found in its sources", lambda a: a.overlap.supported_pairs(), "support"),
    Feature("weakest_sentence", "support for every sentence", lambda a: a.overlap.weakest_sentence(), "support"),
    Feature("unsupported", "few words beyond its sources", lambda a: -math.log1p(a.overlap.unsupported()), "support"),
]


def signals(text: str, task: Task) -> list[float]:
    """For a text that is already plain."""
    answer = ParsedText(text, task)
    return [float(signal.compute(answer)) for signal in SIGNALS]


def _unusual_length(peers: Peers) -> Vectors:
    length = peers.signal("length")
    return np.asarray(np.abs(length - length[peers.places].mean(axis=1, keepdims=True)))


def _overlap_with_best(peers: Peers) -> tuple[Floats, Vectors, Vectors]:
    """About how many runs of characters a text has in common with each good peer, and how many each of the two has."""
    grams = np.square(peers.described.pattern, dtype=np.float32).sum(axis=2)
    own, theirs = grams[:, :, None], grams[peers.places][:, None]
    return peers.by_strength * peers.likenesses[0] * np.sqrt(own * theirs), own, theirs


def _recall_of_best(peers: Peers) -> Floats:
    in_common, _, theirs = _overlap_with_best(peers)
    return np.asarray((in_common / (theirs + 20)).sum(axis=2))


def _precision_on_best(peers: Peers) -> Floats:
    in_common, own, _ = _overlap_with_best(peers)
    return np.asarray((in_common / (own + 20)).sum(axis=2))


def _strength_of_nearest(peers: Peers) -> Floats:
    return np.asarray(np.vecdot(shares(peers.others * np.exp(_NEARNESS * peers.likenesses[0])), peers.lead))


PEER_FEATURES: list[Feature[Peers]] = [
    Feature("unusual_length", "an unusual length", _unusual_length),
    Feature("recall_of_best", "covering what the best variants say", _recall_of_best, expected=0.15),
    Feature("precision_on_best", "keeping to what the best variants say", _precision_on_best, expected=0.12),
    Feature("strength_of_nearest", "wording nearest to that of a good variant", _strength_of_nearest),
]
