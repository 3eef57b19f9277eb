"""Which sentences of an answer have support in retrieved passages, going by their words."""

import re
from collections.abc import Sequence

import msgspec

from arena.media.text.overlap import WORD, content_stems
from arena.media.text.plain import plain

_SENTENCE_BREAK = re.compile(r"(?<=\w\w[.!?]) (?![a-z\d])|(?<=[.!?][\"')”\]]) |(?<=[\d)\]%][.!?]) |(?<=[。！？])")
_CITATION = re.compile(r" ?\[\^?\d{1,3}\]")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3})")
_MIN_SHARE = 0.5
_MAX_LINES = 200


class Sentence(msgspec.Struct, frozen=True):
    text: str
    passage: int | None  # Counted from 1: the one that supports it best. None if it has no support.


def support(answer: str, passages: Sequence[str]) -> list[Sentence]:
    """The passages must have half of a sentence's longer words, and all its numbers."""
    sources = [_stems(passage) for passage in passages]
    known = set().union(*sources)
    lines = [line for line in answer.splitlines() if line.strip()][:_MAX_LINES] if passages else []
    found = []
    for sentence in (each.strip() for line in lines for each in _SENTENCE_BREAK.split(plain(line))):
        if stems := _stems(_CITATION.sub("", sentence)):
            is_supported = len(stems & known) >= _MIN_SHARE * len(stems) and not any(map(str.isdigit, stems - known))
            shared = [len(stems & source) for source in sources]
            found.append(Sentence(sentence, shared.index(max(shared)) + 1 if is_supported else None))
    return found


def _stems(text: str) -> set[str]:
    return content_stems(WORD.findall(_THOUSANDS.sub("", text.lower())))
