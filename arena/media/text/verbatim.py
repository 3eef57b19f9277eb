"""A markdown-it plugin that keeps what CommonMark would take for markup and drop, such as the stars of `2*3*4`."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, code
from markdown_it.rules_inline import StateInline, emphasis

from arena.media.text.code import end_of_code, starts_code

# A name such as __init__, a backslash that escapes no markup, and the escapes of HTML, which is itself shown as text.
_LITERAL = re.compile(r"__[a-z][a-z\d_]{0,60}?__|\\\\|\\(?![*_`|$#\[\]<>~]|[-+.] )|&(?:lt|gt|amp|quot);")
_INDENT = re.compile(r"\n([ \t]++)")
_CJK = re.compile("[\u2e80-\u9fff\uac00-\ud7af\uf900-\ufaff\uff00-\uffef]")
_WEB_ADDRESS = re.compile(r"https?://|mailto:|data:image/", re.IGNORECASE)


def verbatim(markdown: MarkdownIt) -> None:
    markdown.block.ruler.at("code", _indented_code)
    markdown.block.ruler.before("code", "bare_code", _bare_code, {"alt": ["paragraph"]})
    markdown.inline.ruler.before("newline", "indent", _indent)
    markdown.inline.ruler.before("escape", "literal", _literal)
    markdown.inline.ruler.at("emphasis", _emphasis)
    # Any other link stays text, since it is more often code such as `handlers[i](event)`.
    markdown.validateLink = lambda url: bool(_WEB_ADDRESS.match(url))  # type: ignore[method-assign]


def _bare_code(state: StateBlock, first_line: int, end_line: int, silent: bool) -> bool:
    def line(number: int) -> str:
        return state.src[state.bMarks[number] : state.eMarks[number]]

    if state.level or not starts_code(line, first_line, end_line):
        return False
    if not silent:
        state.line = end_of_code(line, first_line, end_line)
        state.push("code_block", "code", 0).content = state.getLines(first_line, state.line, 0, False) + "\n"
    return True


def _indented_code(state: StateBlock, first_line: int, end_line: int, silent: bool) -> bool:
    """It keeps its four spaces, since it may be the rest of a function that began as a paragraph."""
    if not code(state, first_line, end_line, silent):
        return False
    state.tokens[-1].content = state.getLines(first_line, state.line, state.blkIndent, False) + "\n"
    return True


def _indent(state: StateInline, silent: bool) -> bool:
    found = _INDENT.match(state.src, state.pos, state.posMax)
    if found is None:
        return False
    if not silent:
        state.push("softbreak", "br", 0)
        state.push("indent", "span", 0).content = found[1]
    state.pos = found.end()
    return True


def _literal(state: StateInline, silent: bool) -> bool:
    found = _LITERAL.match(state.src, state.pos, state.posMax)
    if found is None:
        return False
    if not silent:
        state.pending += found[0]
    state.pos = found.end()
    return True


def _emphasis(state: StateInline, silent: bool) -> bool:
    start = state.pos
    if not emphasis.tokenize(state, silent):
        return False
    if state.src[start] == "*":
        before, after = state.src[start - 1 : start] or " ", state.src[state.pos : state.pos + 1] or " "
        for star in state.delimiters[start - state.pos :]:
            if star.length > 1 and _CJK.search(before + after):  # These scripts put no space beside punctuation.
                star.open, star.close = not after.isspace(), not before.isspace()
            else:
                star.open = star.open and _may_open(before, after, star.length)
                star.close = star.close and not (after.isalnum() or (after == "(" and star.length == 1))
    return True


def _may_open(before: str, after: str, stars: int) -> bool:
    """Not as in `x**2`, `f(x)*y`, `src/*.py`, `COUNT(*)` or `'*'`."""
    if before.isalnum() or before in ")]/" or after in ")],/":
        return False
    return stars > 1 or not (before == after or "." in (before, after))
