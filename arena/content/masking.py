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
    if not usable:
        return re.compile("(?!)")
    # Names come in families, so their few first words rule out most places without trying each name there.
    first_words = "|".join(sorted({_parts(name)[0] for name in usable}))
    return re.compile(f"(?={first_words})(?:{'|'.join(map(_spellings, longest_first))})", re.IGNORECASE)


def _parts(name: str) -> list[str]:
    words = _WORD.findall(name)
    return list(map(_literal, words if len("".join(words)) > 2 else [name]))


def _spellings(name: str) -> str:
    letters, pattern = "".join(_WORD.findall(name)), _BETWEEN_WORDS.join(_parts(name))
    if len(letters) >= _DISTINCTIVE_LENGTH and not letters.isalpha():
        return pattern
    # `base` must not hit `database`. The boundary is Latin-only, as Chinese puts no space around a name.
    end = r"(?!\d)" if letters[-1].isdigit() else f"(?!{_LATIN})"
    return f"(?<!{_LATIN}){pattern}{end}"


def _literal(word: str) -> str:
    """An accent may be part of its letter, or follow it."""
    forms = dict.fromkeys((unicodedata.normalize("NFC", word), unicodedata.normalize("NFD", word)))
    return f"(?:{'|'.join(map(re.escape, forms))})"
