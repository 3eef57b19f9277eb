"""Markdown to HTML that runs nothing and fetches nothing.

Code is highlighted within a budget, as many lexers take the square of the length of odd input, or longer.
"""

import re
import time
from collections.abc import Iterator, Sequence
from html import escape
from typing import Any, cast

import nh3
from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token
from markdown_it.utils import OptionsDict, OptionsType
from pygments import format as formatted
from pygments.formatters import HtmlFormatter
from pygments.lexer import Lexer
from pygments.lexers import get_all_lexers, get_lexer_by_name
from pygments.token import _TokenType

from arena.media.text.answers import with_unix_line_ends
from arena.media.text.layout import is_patch, laid_out_json
from arena.media.text.markdown import maths, tables, verbatim
from arena.media.text.masking import Masker

_MAX_CODE = 20_000
_SECONDS_FOR_A_TEXT = 0.5  # Of this thread's own work.
# The budget is checked between tokens, and these are what makes a single token slow.
_LONG_LINE_OR_GAP = re.compile(r"^[^\n]{1000}|(?<!\s)\s{200}", re.MULTILINE)
# Asking Pygments for a language that it lacks makes it search every installed package.
_LANGUAGES = {alias for _, aliases, _, _ in get_all_lexers(plugins=False) for alias in aliases}
_FORMATTER = HtmlFormatter(nowrap=True)
# The parser's time goes by these marks, not by words. A text with more of them is shown plain.
_MARKS, _MAX_MARKS = "\n\r!#$%&*+-:<=>@[\\]^_`{|}~", 100_000
_MAX_DEPTH = 24
_BLANK_LINE = re.compile(r"\n[ \t]*+\n")
_TABLE_RULE = re.compile(r"^[-|:> \t]++$", re.MULTILINE)
_CELLS_FOR_ANY_TEXT = 1000
_DIRECTED = {"p", "h1", "h2", "h3", "h4", "h5", "h6", "ul", "ol", "blockquote", "table"}
_OTHER_TAGS = {"a", "br", "code", "em", "hr", "li", "pre", "s", "span", "strong"}
_TABLE_TAGS = {"thead", "tbody", "tr", "th", "td"}
_LANGUAGES -= {"pug", "jade", "rita"}  # These take exponential time for a single token of one short line.


class Highlighter:
    """For the code blocks of one text. Once its time is used up, the rest of the code has no colours."""

    def __init__(self) -> None:
        self._seconds_left = _SECONDS_FOR_A_TEXT

    def __call__(self, code: str, language: str, _attributes: str) -> str:
        """As markdown-it asks for it: HTML, or nothing to leave the code plain."""
        if self._seconds_left <= 0 or language.lower() not in _LANGUAGES:
            return ""
        if language != "diff" and (len(code) > _MAX_CODE or _LONG_LINE_OR_GAP.search(code)):
            return ""
        lexer = get_lexer_by_name(language, stripnl=False)
        deadline = time.thread_time() + self._seconds_left
        try:
            return formatted(_tokens(lexer, code, deadline), _FORMATTER)
        except (TimeoutError, RecursionError):
            return ""
        finally:
            self._seconds_left = deadline - time.thread_time()


def _tokens(lexer: Lexer, code: str, deadline: float) -> Iterator[tuple[_TokenType, str]]:
    for token in lexer.get_tokens(code):
        if time.thread_time() > deadline:
            raise TimeoutError
        yield token


# Raw HTML is already escaped by the parser. This is a second line of defence.
_CLEANER = nh3.Cleaner(
    tags=_DIRECTED | _OTHER_TAGS | _TABLE_TAGS,
    attributes={"*": {"dir"}, "a": {"href"}, "ol": {"start"}, "li": {"value"}, "span": {"class"}},
    set_tag_attribute_values={"a": {"target": "_blank"}, "pre": {"dir": "ltr", "tabindex": "0"}},
    url_schemes={"http", "https", "mailto"},
    url_relative="deny",
)


def render(text: str, masker: Masker | None = None) -> str:
    mask = masker.mask if masker else str
    text = mask(text)
    if is_patch(text) or laid_out_json(text):
        tokens = [Token("fence", "code", 0, content=with_unix_line_ends(text))]
    elif _is_too_much_work(text):
        return _plain(text)
    else:
        tokens = _MARKDOWN.parse(text)
    if any(token.level >= _MAX_DEPTH - 1 for token in tokens):
        return _plain(text)  # The parser drops whatever is nested deeper.
    _keep_numbers(tokens)
    for token in tokens:
        if token.type == "fence":
            _lay_out(token)
        if token.nesting == 1 and token.tag in _DIRECTED:
            token.attrSet("dir", "auto")
        is_encoded = "&" in token.content or "\\" in token.content
        for child in token.children or ():
            # Parsing decodes entities and escapes, which can spell a name that the source did not.
            if child.content and is_encoded:
                child.content = mask(child.content)
            if child.attrs:
                child.attrs = {name: mask(str(value)) for name, value in child.attrs.items()}
    options = OptionsDict(cast(OptionsType, {**_MARKDOWN.options, "highlight": Highlighter()}))
    return _CLEANER.clean(_MARKDOWN.renderer.render(tokens, options, {}))


def _lay_out(code: Token) -> None:
    if code.info.strip().lower() in ("", "json") and (laid_out := laid_out_json(code.content)):
        code.info, code.content = "json", laid_out
    elif code.info.strip().lower() in ("", "patch") and is_patch(code.content):
        code.info = "diff"


def _keep_numbers(tokens: Sequence[Token]) -> None:
    """A browser would count 3, 2, 1 as 3, 4, 5. Items that all have one number still count up."""
    previous: dict[int, int] = {}
    for token in tokens:
        if token.type == "ordered_list_open":
            previous.pop(token.level + 1, None)
        elif token.type == "list_item_open" and token.info:
            number = int(token.info)
            if number - previous.get(token.level, number) not in (0, 1):
                token.attrSet("value", number)
            previous[token.level] = number


def _is_too_much_work(text: str) -> bool:
    if len(text) > _MAX_MARKS and sum(map(text.count, _MARKS)) > _MAX_MARKS:
        return True
    if "|" not in text:
        return False
    # A table's short rows are filled up with empty cells, so a few lines can stand for a great many.
    blocks = _BLANK_LINE.split(with_unix_line_ends(text))
    cells = sum(_widest_table(block) * block.count("\n") for block in blocks if "|" in block)
    return cells > min(_CELLS_FOR_ANY_TEXT + len(text), _MAX_MARKS)


def _widest_table(block: str) -> int:
    return max((rule.count("|") for rule in _TABLE_RULE.findall(block) if "-" in rule), default=0)


def _plain(text: str) -> str:
    return f'<p dir="auto"><span class="spaced">{escape(with_unix_line_ends(text))}</span></p>\n'


def _indent(_: RendererHTML, tokens: Sequence[Token], index: int, *_context: Any) -> str:
    return f'<span class="spaced">{tokens[index].content}</span>'


def _formula(_: RendererHTML, tokens: Sequence[Token], index: int, *_context: Any) -> str:
    return f'<span class="{tokens[index].info}" dir="ltr">{escape(tokens[index].content)}</span>'


def _image_as_text(_: RendererHTML, tokens: Sequence[Token], index: int, *_context: Any) -> str:
    image = tokens[index]
    return f'<span class="aside">[image: {escape(image.content or str(image.attrs["src"]))}]</span>'


_MARKDOWN = MarkdownIt("js-default", {"breaks": True, "maxNesting": _MAX_DEPTH}).use(maths).use(tables).use(verbatim)
_MARKDOWN.disable("reference")  # It would hide lines such as `[1]: https://…`, which are part of the answer.
_MARKDOWN.add_render_rule("formula", _formula)
_MARKDOWN.add_render_rule("indent", _indent)
_MARKDOWN.add_render_rule("image", _image_as_text)
