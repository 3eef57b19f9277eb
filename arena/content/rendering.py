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
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

from arena.content.masking import Masker
from arena.content.maths import maths

_LONGEST_HIGHLIGHT = 20_000  # Some lexers are quadratic; longer code is shown plain.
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
    tokens = _MARKDOWN.parse(masker.mask(text))
    for token in tokens:
        if token.nesting == 1 and token.tag in _DIRECTED:
            token.attrSet("dir", "auto")
        for child in token.children or ():
            # Parsing decodes entities and escapes, which can spell a name that the source did not.
            child.content = masker.mask(child.content)
            child.attrs = {name: masker.mask(str(value)) for name, value in child.attrs.items()}
    return _CLEANER.clean(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {}))


def _highlight(code: str, language: str, _attributes: str) -> str:
    if not language or len(code) > _LONGEST_HIGHLIGHT:
        return ""
    try:
        return highlight(code, get_lexer_by_name(language), HtmlFormatter(nowrap=True))
    except ClassNotFound:
        return ""


def _formula(_: RendererHTML, tokens: Sequence[Token], index: int, *_context: Any) -> str:
    return f'<span class="{tokens[index].info}" dir="ltr">{escape(tokens[index].content)}</span>'


def _image_as_text(_: RendererHTML, tokens: Sequence[Token], index: int, *_context: Any) -> str:
    image = tokens[index]
    return f'<span class="aside">[image: {escape(image.content or str(image.attrs["src"]))}]</span>'


_MARKDOWN = MarkdownIt("js-default", {"breaks": True, "highlight": _highlight}).use(maths)
_MARKDOWN.add_render_rule("formula", _formula)
_MARKDOWN.add_render_rule("image", _image_as_text)
