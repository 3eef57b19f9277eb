"""An answer's words without its formatting."""

import re

from arena.media.text.answers import with_unix_line_ends
from arena.media.text.code import prose_and_code

MAX_CHARACTERS = 20_000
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


def plain(answer: str) -> str:
    """An answer's words on one line, without Markdown or emoji, so that formatting changes no signal.

    Code stays whole, and so does an answer that is only an emoji.
    """
    if len(answer) > MAX_CHARACTERS:
        answer = f"{answer[: MAX_CHARACTERS // 2]} {answer[-MAX_CHARACTERS // 2 :]}"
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
