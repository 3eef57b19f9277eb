"""What makes two rows the same output or the same vote, and what to say when they disagree."""

import hashlib
import re
from collections.abc import Iterable
from uuid import UUID

from arena.base.names import checked_factors
from arena.base.wording import quoted
from arena.errors import InvalidInput
from arena.imports.structs import Ambiguous
from arena.media.medium import Medium

VOTE_ID_REUSED = (
    "this vote_id already stands for a different vote. Give each vote its own id. "
    "To correct the winner of an imported vote, give --repeats same."
)

_STORED_KEY = re.compile("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_SEPARATOR = re.compile(r"((?<=\d)[\s_-]+(?=\d))|[\s_-]+")  # It matters between digits: 1-5 is not 15.
_WHOLE_NUMBER = re.compile(r"([0-9]+)(\.0+)?")


def plain_id(written: str) -> str:
    """Data frames write the id 7 as `7.0`, and spreadsheets save `007` as `7`."""
    number = _WHOLE_NUMBER.fullmatch(written)
    return (number[1].lstrip("0") or "0") if number else written


def same_ids(written: Iterable[str], known: Iterable[str]) -> dict[str, str]:
    """For each id, the known one that it stands for, or else itself. Two forms in one place are two ids."""
    written, known = set(written), set(known)
    others = {plain_id(each): each for each in sorted(known - written)}
    return {each: each if each in known else others.get(plain_id(each), each) for each in written}


def is_stored_key(vote_id: str) -> bool:
    return bool(_STORED_KEY.fullmatch(vote_id))


def vote_key(vote_id: str) -> UUID:
    """An exported id is the stored key itself, so importing an export adds nothing."""
    if is_stored_key(vote_id):
        return UUID(vote_id)
    return UUID(bytes=hashlib.blake2b(vote_id.encode(), digest_size=16).digest())


def lookalikes(names: Iterable[str]) -> list[tuple[str, str]]:
    """The names that differ from an earlier one only in case, separators or a number's form, each with that one."""
    first: dict[str, str] = {}
    pairs = [(name, first.setdefault(_loosely(name), name)) for name in names]
    return [(name, earlier) for name, earlier in pairs if name != earlier]


def _loosely(name: str) -> str:
    return plain_id(_SEPARATOR.sub(lambda found: "-" if found[1] else "", name.casefold()))


def same_variant_or_not(name: str, known: str, relation: str = "is nearly the name of") -> Ambiguous:
    return Ambiguous(
        f"{quoted(name)} {relation} the variant {quoted(known)}, and may mean that one or another.",
        "rename",
        {f"{name}={known}": f"It is {quoted(known)}", f"{name}={name}": "It is another variant"},
    )


def which_text(label: str, row: int) -> Ambiguous:
    return Ambiguous(
        f"{label}, row {row}: the prompt has been revised, and the row does not say which text was judged. "
        "A column `prompt` would say it for each row.",
        "judged",
        {"latest": "Such rows judged the latest text", "previous": "They judged the text before it"},
    )


def changed_output(variant: str) -> str:
    return (
        f"{quoted(variant)} already has a different output for this prompt, and outputs never change. "
        "Import a changed model under a new variant name, or give another answer its own sample number."
    )


def mixed_media(this: Medium, known: Medium) -> str:
    cause = f"this output is {this.one} and the others are {known.many}, which cannot be paired."
    return f"{cause} Give each kind its own arena."


def with_factors(variant: str, known: dict[str, str], given: dict[str, str]) -> dict[str, str]:
    """A row may add a factor to its variant, and not change one."""
    for factor, level in (given := checked_factors(given)).items():
        if known.get(factor, level) != level:
            raise InvalidInput(
                f"the {factor} of {quoted(variant)} is {quoted(known[factor])}, and this row says {quoted(level)}. "
                "Give each combination a variant of its own, or correct the factor on the variant's page."
            )
    return checked_factors(known | given)
