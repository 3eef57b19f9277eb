r"""A markdown-it plugin that marks `$…$`, `$$…$$`, `\(…\)` and `\[…\]` for typesetting in the browser."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline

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


def maths(markdown: MarkdownIt) -> None:
    markdown.inline.ruler.before("escape", "formula", _inline)
    markdown.block.ruler.before("fence", "formula", _block, {"alt": ["paragraph"]})


def _inline(state: StateInline, silent: bool) -> bool:
    found = FORMULA.match(state.src, state.pos, state.posMax)
    if found is None:
        return False
    if not silent:
        _push(state, found)
    state.pos = found.end()
    return True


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
