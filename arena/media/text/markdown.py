"""Plugins for markdown-it: formulas, table cells that hold a `|` or a `<br>`, and stars that are no markup."""

import re
from collections.abc import Callable

from markdown_it import MarkdownIt
from markdown_it.parser_inline import RuleFuncInlineType
from markdown_it.rules_block import StateBlock, code, table
from markdown_it.rules_inline import StateInline, emphasis

from arena.media.text.code import end_of_code, starts_code

# Each form is bounded, so that a text full of unclosed openers still takes linear time.
FORMULA = re.compile(
    r"""
      \$\$ (?P<dollars> [^$]{1,4000}+ ) \$\$ (?!\$)
    | \\\[ (?P<brackets> (?:(?!\\\[).){1,4000}? ) \\\]
    | \\\( (?P<parentheses> (?:(?!\\\().){1,1000}? ) \\\)
    # Pandoc's rule keeps prices as text: no space inside the dollars, and no digit after them.
    # A dollar that is joined to a word, as in US$5 or 5$, opens nothing but the likes of CO$_2$.
    | (?: (?<![A-Za-z0-9]) \$ | \$ (?=[_^\\]) )
      (?P<dollar> [^\s$] [^$\n`]{0,500}+ ) (?<![\s\\]) \$ (?![A-Za-z0-9])
    """,
    re.VERBOSE | re.DOTALL | re.ASCII,
)
_DISPLAYED = ("dollars", "brackets")
# A name such as __init__, a backslash that escapes no markup, and the escapes of HTML, which is itself shown as text.
_LITERAL = re.compile(r"__[a-z][a-z\d_]{0,60}?__|\\\\|\\(?![*_`|$#\[\]<>~]|[-+.] )|&(?:lt|gt|amp|quot);")
_INDENT = re.compile(r"\n([ \t]++)")
_CJK = re.compile("[\u2e80-\u9fff\uac00-\ud7af\uf900-\ufaff\uff00-\uffef]")
_WEB_ADDRESS = re.compile(r"https?://|mailto:|data:image/", re.IGNORECASE)


def maths(markdown: MarkdownIt) -> None:
    markdown.inline.ruler.before("escape", "formula", _inline_rule(FORMULA, _push))
    markdown.block.ruler.before("fence", "formula", _block, {"alt": ["paragraph"]})


def _inline_rule(pattern: re.Pattern[str], add: Callable[[StateInline, re.Match[str]], None]) -> RuleFuncInlineType:
    def rule(state: StateInline, silent: bool) -> bool:
        found = pattern.match(state.src, state.pos, state.posMax)
        if found is None:
            return False
        if not silent:
            add(state, found)
        state.pos = found.end()
        return True

    return rule


def _block(state: StateBlock, first_line: int, end_line: int, silent: bool) -> bool:
    """A formula on lines of its own, where a leading `-` or a lone `=` must not be read as Markdown."""
    found = FORMULA.match(state.src, state.bMarks[first_line] + state.tShift[first_line])
    if found is None or found.lastgroup not in _DISPLAYED or state.is_code_block(first_line):
        return False
    last_line = first_line + found[0].count("\n")
    if last_line >= end_line:
        return False
    # Read again as whole lines, and without the marks of any quote around them.
    found = FORMULA.fullmatch(state.getLines(first_line, last_line + 1, state.blkIndent, False).strip())
    if found is None:
        return False
    if not silent:
        _push(state, found)
        state.line = last_line + 1
    return True


def _push(state: StateInline | StateBlock, found: re.Match[str]) -> None:
    token = state.push("formula", "span", 0)
    token.content = found[found.lastgroup or 0].strip()
    token.info = "math display" if found.lastgroup in _DISPLAYED else "math"


_PART = re.compile(
    rf"(?P<kept> `[^`]{{1,500}}+` | {FORMULA.pattern} ) | \\\| | \| | (?P<line_break> <[bB][rR]\ ?/?> )", FORMULA.flags
)


def tables(markdown: MarkdownIt) -> None:
    markdown.block.ruler.at("table", _table, {"alt": ["paragraph", "reference"]})


def _table(state: StateBlock, first_line: int, end_line: int, silent: bool) -> bool:
    """GitHub's rule splits a row at every `|` and drops the cells that are left over, so rows are split again."""
    first_token = len(state.tokens)
    if not table(state, first_line, end_line, silent):
        return False
    rows: dict[int, list[int]] = {}
    for place, token in enumerate(state.tokens[first_token:], first_token):
        if token.type == "inline" and token.map:
            rows.setdefault(token.map[0], []).append(place)
    for line, places in rows.items():
        cells = _cells(state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]].strip())
        if len(cells) >= len(places):
            cells[len(places) - 1 :] = ["|".join(cells[len(places) - 1 :])]
            for place, cell in zip(places, cells, strict=True):
                state.tokens[place].content = cell.strip()
    return True


def _cells(row: str) -> list[str]:
    def replacement(part: re.Match[str]) -> str:
        if part["kept"]:
            return part[0].replace("\\|", "|") if part[0].startswith("`") else part[0]
        return "\n" if part["line_break"] else "\0" if part[0] == "|" else "|"

    return _PART.sub(replacement, row).removeprefix("\0").removesuffix("\0").split("\0")  # The parser leaves no NUL.


def verbatim(markdown: MarkdownIt) -> None:
    markdown.block.ruler.at("code", _indented_code)
    markdown.block.ruler.before("code", "bare_code", _bare_code, {"alt": ["paragraph"]})
    markdown.inline.ruler.before("newline", "indent", _inline_rule(_INDENT, _push_indent))
    markdown.inline.ruler.before("escape", "literal", _inline_rule(_LITERAL, _push_literal))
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


def _push_indent(state: StateInline, found: re.Match[str]) -> None:
    state.push("softbreak", "br", 0)
    state.push("indent", "span", 0).content = found[1]


def _push_literal(state: StateInline, found: re.Match[str]) -> None:
    state.pending += found[0]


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
