"""A markdown-it plugin for table cells that hold a `|` or a `<br>`."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, table

from arena.media.text.maths import FORMULA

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
