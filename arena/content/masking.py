"""Hide the names of variants in text that a voter will see."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

MASK = "▒▒▒"  # The same for every name, and with no meaning in Markdown.

_DISTINCTIVE_LENGTH = 6
_WORD = re.compile(r"[^\W\d_]+|\d+")
_LATIN = "[a-zà-öø-ÿ]"
_BETWEEN_WORDS = r"(?:[^\w\n]|_){0,4}"


class Masker:
    """Finds names in any letter case and however their parts are joined: `Heron V7`, `heron_v7`, `heronv-7`."""

    def __init__(self, names: Iterable[str]) -> None:
        self._pattern = _compile(frozenset(names))

    def mask(self, text: str) -> str:
        return self._pattern.sub(MASK, text)

    def finds_name(self, text: str) -> bool:
        return self._pattern.search(text) is not None


@lru_cache(maxsize=64)
def _compile(names: frozenset[str]) -> re.Pattern[str]:
    # One letter or a bare number cannot be told from ordinary text.
    usable = [name for name in names if len(name) > 1 and any(letter.isalpha() for letter in name)]
    longest_first = sorted(usable, key=lambda name: (-len(name), name))
    return re.compile("|".join(map(_spellings, longest_first)) or "(?!)", re.IGNORECASE)


def _spellings(name: str) -> str:
    words = _WORD.findall(name)
    letters = "".join(words)
    pattern = _BETWEEN_WORDS.join(map(_literal, words)) if len(letters) > 2 else _literal(name)
    if len(letters) >= _DISTINCTIVE_LENGTH and not letters.isalpha():
        return pattern
    # `base` must not hit `database`. The boundary is Latin-only, as Chinese puts no space around a name.
    end = r"(?!\d)" if letters[-1].isdigit() else f"(?!{_LATIN})"
    return f"(?<!{_LATIN}){pattern}{end}"


def _literal(word: str) -> str:
    """An accent may be part of its letter, or follow it."""
    forms = dict.fromkeys((unicodedata.normalize("NFC", word), unicodedata.normalize("NFD", word)))
    return f"(?:{'|'.join(map(re.escape, forms))})"
