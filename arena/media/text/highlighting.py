"""Colours for code, within a budget. Many lexers take the square of the length of odd input, or longer."""

import re
import time
from collections.abc import Iterator

from pygments import format as formatted
from pygments.formatters import HtmlFormatter
from pygments.lexer import Lexer
from pygments.lexers import get_all_lexers, get_lexer_by_name
from pygments.token import _TokenType

_LONGEST_CODE = 20_000
_SECONDS_FOR_A_TEXT = 0.5  # Of this thread's own work.
# The budget is checked between tokens, and these are what makes a single token slow.
_LONG_LINE_OR_GAP = re.compile(r"^[^\n]{1000}|(?<!\s)\s{200}", re.MULTILINE)
# Asking Pygments for a language that it lacks makes it search every installed package.
_LANGUAGES = {alias for _, aliases, _, _ in get_all_lexers(plugins=False) for alias in aliases}
_LANGUAGES -= {"pug", "jade", "rita"}  # These take exponential time for a single token of one short line.
_FORMATTER = HtmlFormatter(nowrap=True)


class Highlighter:
    """For the code blocks of one text. Once its time is used up, the rest of the code has no colours."""

    def __init__(self) -> None:
        self._seconds_left = _SECONDS_FOR_A_TEXT

    def __call__(self, code: str, language: str, _attributes: str) -> str:
        """As markdown-it asks for it: HTML, or nothing to leave the code plain."""
        if self._seconds_left <= 0 or language.lower() not in _LANGUAGES:
            return ""
        if len(code) > _LONGEST_CODE or _LONG_LINE_OR_GAP.search(code):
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
