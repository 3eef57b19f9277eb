"""What a name may hold, whether it comes from a file, a form or a flag."""

import re
import unicodedata
from collections.abc import Mapping

from arena.base.wording import listed, quoted
from arena.errors import InvalidInput

MAX_NAME_LENGTH = 300
_MAX_FACTORS = 10
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")
_INVISIBLE_ENDS = "\u200b\u2060\ufeff"


def checked_name(name: str, what: str = "") -> str:
    """One short line, with no outer space and with its accents composed, so that equal names look equal."""
    name = name.strip().strip(_INVISIBLE_ENDS).strip()
    if not name.isascii():
        name = unicodedata.normalize("NFC", name).replace("\xa0", " ")
    subject = f"{what} {quoted(name)}".lstrip()
    if not name:
        raise InvalidInput(f"{subject} is empty")
    if len(name) > MAX_NAME_LENGTH:
        raise InvalidInput(f"{subject} is longer than {MAX_NAME_LENGTH} characters")
    if _CONTROL.search(name):
        raise InvalidInput(f"{subject} holds a line break or a control character")
    return name


def optional_name(name: str | None, what: str) -> str | None:
    return checked_name(name, what) if name and name.strip() else None


def check_known(what: str, name: str, known: list[str]) -> None:
    if name not in known:
        choices = f"Choose {listed(known, 20, 'or')}." if known else "This arena has none."
        raise InvalidInput(f"There is no {what} {quoted(name)}. {choices}")


def checked_factors(levels: Mapping[str, str]) -> dict[str, str]:
    """A factor's name has one case, so that `Model` and `model` are not two."""
    if len(levels) > _MAX_FACTORS:
        raise InvalidInput(f"A variant may have {_MAX_FACTORS} factors at most.")
    return {checked_name(name, "A factor").lower(): checked_name(level, "A level") for name, level in levels.items()}
