"""Markdown to HTML that runs nothing and fetches nothing."""

from collections.abc import Sequence
from html import escape
from typing import Any

import nh3
from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_all_lexers, get_lexer_by_name

from arena.content.answers import with_unix_line_ends
from arena.content.masking import Masker
from arena.content.maths import maths

_LONGEST_HIGHLIGHT = 20_000  # Some lexers are quadratic; longer code is shown plain.
# Asking Pygments for a language that it lacks makes it search every installed package.
_LANGUAGES = {alias for _, aliases, _, _ in get_all_lexers(plugins=False) for alias in aliases}
# The parser's time goes by these marks, not by words. A text with more of them is shown plain.
_MARKS, _MOST_MARKS = "\n\r!#$%&*+-:<=>@[\\]^_`{|}~", 100_000
_DEEPEST = 24
_FORMATTER = HtmlFormatter(nowrap=True)
_DIRECTED = {"p", "h1", "h2", "h3", "h4", "h5", "h6", "ul", "ol", "blockquote", "table"}
_OTHER_TAGS = {"a", "br", "code", "em", "hr", "li", "pre", "s", "span", "strong"}
_TABLE_TAGS = {"thead", "tbody", "tr", "th", "td"}

# Raw HTML is already escaped by the parser. This is the second lock on the same door.
_CLEANER = nh3.Cleaner(
    tags=_DIRECTED | _OTHER_TAGS | _TABLE_TAGS,
    attributes={"*": {"dir"}, "a": {"href"}, "ol": {"start"}, "span": {"class"}},
    set_tag_attribute_values={"a": {"target": "_blank"}, "pre": {"dir": "ltr", "tabindex": "0"}},
    url_schemes={"http", "https", "mailto"},
    url_relative="deny",
)


def render(text: str, masker: Masker | None = None) -> str:
    masker = masker or Masker(())
    text = masker.mask(text)
    if sum(map(text.count, _MARKS)) > _MOST_MARKS:
        return _plain(text)
    tokens = _MARKDOWN.parse(text)
    if any(token.level >= _DEEPEST - 1 for token in tokens):
        return _plain(text)  # The parser drops whatever is nested deeper.
    for token in tokens:
        if token.nesting == 1 and token.tag in _DIRECTED:
            token.attrSet("dir", "auto")
        for child in token.children or ():
            # Parsing decodes entities and escapes, which can spell a name that the source did not.
            child.content = masker.mask(child.content)
            child.attrs = {name: masker.mask(str(value)) for name, value in child.attrs.items()}
    return _CLEANER.clean(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {}))


def _plain(text: str) -> str:
    lines = escape(with_unix_line_ends(text)).replace("\n", "<br>\n")
    return f'<p dir="auto">{lines}</p>\n'


def _highlight(code: str, language: str, _attributes: str) -> str:
    if language.lower() not in _LANGUAGES or len(code) > _LONGEST_HIGHLIGHT:
        return ""
    return highlight(code, get_lexer_by_name(language, stripnl=False), _FORMATTER)


def _formula(_: RendererHTML, tokens: Sequence[Token], index: int, *_context: Any) -> str:
    return f'<span class="{tokens[index].info}" dir="ltr">{escape(tokens[index].content)}</span>'


def _image_as_text(_: RendererHTML, tokens: Sequence[Token], index: int, *_context: Any) -> str:
    image = tokens[index]
    return f'<span class="aside">[image: {escape(image.content or str(image.attrs["src"]))}]</span>'


_MARKDOWN = MarkdownIt("js-default", {"breaks": True, "highlight": _highlight, "maxNesting": _DEEPEST}).use(maths)
_MARKDOWN.disable("reference")  # It would hide lines such as `[1]: https://…`, which are part of the answer.
_MARKDOWN.add_render_rule("formula", _formula)
_MARKDOWN.add_render_rule("image", _image_as_text)
