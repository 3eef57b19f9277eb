"""Which criterion a question is about, when it names none or names one loosely."""

from collections.abc import Sequence

from arena.base.wording import listed, quoted
from arena.errors import InvalidInput
from arena.records import DEFAULT_CRITERION


def named_criterion(asked: str, known: Sequence[str]) -> str:
    if asked in known:
        return asked
    for name in known:
        if name.casefold() == asked.casefold():
            return name
    raise InvalidInput(f"There is no criterion {quoted(asked)}. Choose {listed(known, 20, 'or')}.")


def default_criterion(voted_on: Sequence[str]) -> str | None:
    """`overall`, or the only criterion. None where the votes leave a choice."""
    if DEFAULT_CRITERION in voted_on or not voted_on:
        return DEFAULT_CRITERION
    return voted_on[0] if len(voted_on) == 1 else None
