"""Program checks: what can be decided about one answer. None of them runs it."""

import json
import math
import re
import unicodedata
from collections.abc import Callable

import regex

from arena.errors import InvalidInput
from arena.judges.structs import Check, JsonCheck, LengthCheck, PatternCheck, ReferenceCheck

# From an answer and its prompt's reference. None abstains.
Checker = Callable[[str, str | None], bool | None]

_SECONDS_FOR_A_SEARCH = 0.25
_MAX_TIMEOUTS = 20
_LONGEST_PATTERN = 1000
_MAX_REPEATS = 100_000
_MAX_COMPARED = 20_000_000  # Characters. A long, repetitive reference is found at every step of a like answer.
_BEFORE = re.compile(r"(?<![a-z0-9])(?<!\d[.,])")
_BEFORE_NUMBER = re.compile(rf"{_BEFORE.pattern}(?<!(?<!\w)[-−])")
_AFTER = re.compile(r"(?![a-z0-9]|[.,]\d)")
# Normalising takes the square of a run's length, so long ones are broken up, as in Unicode's stream-safe format.
_RUN_OF_ACCENTS = regex.compile(r"[\p{M}\uff9e\uff9f]{30}")
_FENCED = re.compile(r"```(?:json)?[ \t]*\r?\n(.*)```", re.DOTALL | re.IGNORECASE)


def checker_of(check: Check) -> Checker:
    match check:
        case ReferenceCheck():
            return lambda answer, reference: _matches(answer, reference, whole=check.match == "equals")
        case PatternCheck():
            return _searcher(check)
        case JsonCheck():
            return lambda answer, _: _is_json(answer.strip())
        case LengthCheck():
            return lambda answer, _: len(answer.split() if check.unit == "words" else answer.strip()) <= check.most


def _matches(answer: str, reference: str | None, *, whole: bool) -> bool | None:
    said, wanted = _normal(answer), _normal(reference or "")
    if not wanted:
        return None
    if whole:
        return said == wanted
    # 51 is not in 151, 51.5 or -51. The edges are Latin-only, as Chinese puts no space around a word.
    before = _BEFORE_NUMBER if wanted[0].isdigit() else _BEFORE
    start = -1
    for _ in range(_MAX_COMPARED // len(wanted)):
        if (start := said.find(wanted, start + 1)) < 0:
            return False
        if before.match(said, start) and _AFTER.match(said, start + len(wanted)):
            return True
    return None


def _normal(text: str) -> str:
    """Without letter case, runs of white space, outer emphasis and quotes, or a last full stop."""
    text = _RUN_OF_ACCENTS.sub("\\g<0>\u034f", text)
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).rstrip(".。").strip("*_`\"' ").rstrip(".。")


def _is_json(answer: str) -> bool | None:
    def refuse(constant: str) -> None:
        raise ValueError(constant)

    fenced = _FENCED.fullmatch(answer)
    try:
        json.loads(fenced[1] if fenced else answer, parse_constant=refuse, parse_int=str)
    except ValueError:
        return False
    except RecursionError:
        return None
    return True


def _searcher(check: PatternCheck) -> Checker:
    pattern, timeouts = _compiled(check.pattern), 0

    def search(answer: str, _reference: str | None) -> bool | None:
        nonlocal timeouts
        if timeouts >= _MAX_TIMEOUTS:  # The pattern is at fault, and would take as long over every output.
            return None
        try:
            return (pattern.search(answer, timeout=_SECONDS_FOR_A_SEARCH, concurrent=True) is None) == check.forbidden
        except (TimeoutError, MemoryError):
            timeouts += 1
            return None

    return search


def _compiled(pattern: str) -> regex.Pattern[str]:
    if not 0 < len(pattern) <= _LONGEST_PATTERN:
        raise InvalidInput(f"A pattern needs 1 to {_LONGEST_PATTERN:,} characters.")
    # Compiling has no time limit, and writes out the least number of each repeat.
    repeats = re.findall(r"(\)?)\{(\d+)", re.sub(r"\s", "", pattern))
    nested = math.prod(max(int(count), 1) for group, count in repeats if group)
    if nested * max((int(count) for group, count in repeats if not group), default=1) > _MAX_REPEATS:
        raise InvalidInput(f"The pattern's repeats multiply to more than {_MAX_REPEATS:,}.")
    try:
        return regex.compile(pattern)
    except (regex.error, ValueError, KeyError, OverflowError, RecursionError) as error:
        raise InvalidInput(f"The pattern is not a regular expression: {error}.") from None
