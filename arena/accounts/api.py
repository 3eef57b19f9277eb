"""Members, invitations, the join link, users and tokens."""

import msgspec
from litestar import delete, get, patch, post
from litestar.params import FromPath, FromQuery, JSONBody

from arena.accounts.ops import joining, members, tokens, users
from arena.accounts.structs import Invitation, JoinLimits, JoinLink, JoinRequest, NewLink, NewToken, Token
from arena.arenas.structs import Member
from arena.base.paging import Page
from arena.base.roles import Role, User
from arena.maintenance.ops import doctor
from arena.maintenance.structs import Diagnosis
from arena.web.requests import Calling, Cursor


class RoleChange(msgspec.Struct, forbid_unknown_fields=True):
    role: Role


class NewInvitation(RoleChange):
    email: str


class AdminChange(msgspec.Struct, forbid_unknown_fields=True):
    is_admin: bool


class TokenRequest(msgspec.Struct, forbid_unknown_fields=True):
    name: str
    read_only: bool = False


@get("/arenas/{arena:str}/members")
async def list_members(caller: Calling, arena: FromPath[str], cursor: Cursor = 0) -> Page[Member]:
    return await members.page(caller, arena, cursor)


@patch("/arenas/{arena:str}/members/{id:int}", status_code=204, summary="Change a member's role")
async def change_member(caller: Calling, arena: FromPath[str], id: FromPath[int], data: JSONBody[RoleChange]) -> None:
    await members.set_role(caller, arena, id, data.role)


@delete("/arenas/{arena:str}/members/{id:int}")
async def remove_member(
    caller: Calling, arena: FromPath[str], id: FromPath[int], anonymous: FromQuery[bool] = False
) -> None:
    """If it was their last arena, their sign-ins and tokens end too."""
    await members.set_role(caller, arena, id, None, anonymous=anonymous)


@get("/arenas/{arena:str}/invitations")
async def list_invitations(caller: Calling, arena: FromPath[str], cursor: Cursor = 0) -> Page[Invitation]:
    return await members.invitations(caller, arena, cursor)


@post("/arenas/{arena:str}/invitations", summary="Invite someone")
async def invite(caller: Calling, arena: FromPath[str], data: JSONBody[NewInvitation]) -> NewLink:
    return await members.invite(caller, arena, data.email, data.role)


@delete("/arenas/{arena:str}/invitations/{id:int}")
async def withdraw_invitation(caller: Calling, arena: FromPath[str], id: FromPath[int]) -> None:
    await members.withdraw_invitation(caller, arena, id)


@get("/arenas/{arena:str}/join-link")
async def get_join_link(caller: Calling, arena: FromPath[str]) -> JoinLink | None:
    return await joining.link_of(caller, arena)


@post("/arenas/{arena:str}/join-link")
async def make_join_link(caller: Calling, arena: FromPath[str], data: JSONBody[JoinLimits]) -> NewLink:
    """Whoever opens it joins as a voter. It replaces the arena's earlier one."""
    return await joining.make_link(caller, arena, data)


@delete("/arenas/{arena:str}/join-link")
async def revoke_join_link(caller: Calling, arena: FromPath[str]) -> None:
    await joining.revoke_link(caller, arena)


@get("/arenas/{arena:str}/join-requests")
async def list_join_requests(caller: Calling, arena: FromPath[str]) -> list[JoinRequest]:
    return await joining.requests(caller, arena)


@post("/arenas/{arena:str}/join-requests/{id:int}/approve", status_code=204)
async def approve_join_request(caller: Calling, arena: FromPath[str], id: FromPath[int]) -> None:
    await joining.decide(caller, arena, id, approved=True)


@delete("/arenas/{arena:str}/join-requests/{id:int}")
async def decline_join_request(caller: Calling, arena: FromPath[str], id: FromPath[int]) -> None:
    await joining.decide(caller, arena, id, approved=False)


@get("/users")
async def list_users(caller: Calling, cursor: Cursor = 0) -> Page[User]:
    return await users.page(caller, cursor)


@patch("/users/{id:int}", summary="Make or unmake an admin")
async def change_user(caller: Calling, id: FromPath[int], data: JSONBody[AdminChange]) -> User:
    return await users.set_admin(caller, id, data.is_admin)


@delete("/users/{id:int}")
async def remove_user(caller: Calling, id: FromPath[int], anonymous: FromQuery[bool] = False) -> None:
    """The account goes, with its sign-ins, tokens and roles. Its votes stay."""
    await users.remove(caller, id, anonymous=anonymous)


@get("/doctor", summary="Check the installation")
async def examine(caller: Calling) -> list[Diagnosis]:
    """For admins."""
    return await doctor.examine(caller)


@post("/users/{id:int}/reset-link", summary="Make a link that resets a password")
async def reset_link(caller: Calling, id: FromPath[int]) -> NewLink:
    return await users.reset_link(caller, id)


@get("/tokens")
async def list_tokens(caller: Calling, cursor: Cursor = 0) -> Page[Token]:
    return await tokens.page(caller, cursor)


@post("/tokens")
async def create_token(caller: Calling, data: JSONBody[TokenRequest]) -> NewToken:
    return await tokens.create(caller, data.name, read_only=data.read_only)


@delete("/tokens/{id:int}")
async def revoke_token(caller: Calling, id: FromPath[int]) -> None:
    await tokens.revoke(caller, id)
