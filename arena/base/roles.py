"""A user, and the roles that they can have in an arena."""

from typing import Literal, get_args

import msgspec

Role = Literal["viewer", "voter", "owner"]
ROLES: tuple[Role, ...] = get_args(Role)  # Each may do all that those before it may.


def includes(role: Role, other: Role) -> bool:
    return ROLES.index(role) >= ROLES.index(other)


class User(msgspec.Struct, frozen=True):
    id: int
    email: str
    is_admin: bool
    creates_arenas: bool
