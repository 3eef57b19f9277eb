"""An answer's length and formatting, apart from what it says."""

import re
from collections.abc import Iterator

from arena.media.text.answers import with_unix_line_ends

TERMS = ("length", "headers", "lists", "bold", "emoji")

_FENCE = re.compile(r"[ \t]*(`{3,}+(?!.*`)|~{3,})")
_HEADER = re.compile(r"^ {0,3}#{1,6}[ \t]+\S", re.MULTILINE)
_LIST_ITEM = re.compile(r"^[ \t]*(?:[-*+•]|\d{1,9}[.)])[ \t]+\S", re.MULTILINE)
_BOLD = re.compile(r"\*\*[^*\s][^*\n]*\*\*|(?<!\w)__[^_\s][^_\n]*__(?!\w)")
_INLINE_CODE = re.compile(r"`[^`\n]+`")
_PICTURE = "[\U0001f300-\U0001faff\u2600-\u27bf\u2b50\u2b55]"
_EMOJI = re.compile(f"{_PICTURE}(?:[\U0001f3fb-\U0001f3ff\ufe0f]|\u200d{_PICTURE})*|[\U0001f1e6-\U0001f1ff]{{2}}")

# One Chinese character says about as much as three letters; a kana or a Hangul syllable as two.
_IDEOGRAPH = re.compile("[\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003134f]")
_SYLLABLE = re.compile("[\u3040-\u30ff\uac00-\ud7af]")


def measure(answer: str) -> tuple[int, ...]:
    """A count for each of `TERMS`. Code counts toward length, and toward nothing else."""
    prose = _INLINE_CODE.sub("x", "\n".join(_outside_code_blocks(answer)))
    return (length(answer), *(len(mark.findall(prose)) for mark in (_HEADER, _LIST_ITEM, _BOLD, _EMOJI)))


def length(answer: str) -> int:
    """Characters, with a run of white space as one, weighted so that scripts are comparable."""
    characters = len(" ".join(answer.split()))
    if answer.isascii():
        return characters
    return characters + 2 * len(_IDEOGRAPH.findall(answer)) + len(_SYLLABLE.findall(answer))


def _outside_code_blocks(text: str) -> Iterator[str]:
    open_fence = ""
    for line in with_unix_line_ends(text).split("\n"):
        fence = _FENCE.match(line)
        if open_fence:
            if fence and fence[1].startswith(open_fence) and not line[fence.end() :].strip():
                open_fence = ""
        elif fence:
            open_fence = fence[1]
        else:
            yield line
