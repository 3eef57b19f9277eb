"""API tokens. A token can do what its user can, or only the reading part of that."""

from msgspec.structs import asdict

from arena.accounts.credentials import hashed, new_secret
from arena.accounts.queries import tokens
from arena.accounts.structs import NewToken, Token
from arena.arenas.ops.access import found, transaction
from arena.base.names import checked_name
from arena.base.paging import Page
from arena.errors import NotSignedIn
from arena.runtime import Caller, Runtime


async def create(caller: Caller, name: str, *, read_only: bool = False) -> NewToken:
    secret = f"arena_{new_secret()}"
    async with transaction(caller) as db:
        name = checked_name(name, "The token's name")
        token = await tokens.add(db, caller.user.id, hashed(secret), name, read_only)
    return NewToken(**asdict(token), token=secret)


async def page(caller: Caller, cursor: int = 0) -> Page[Token]:
    async with caller.database.connection() as db:
        return await tokens.page(db, caller.user.id, cursor)


async def revoke(caller: Caller, token_id: int) -> None:
    async with transaction(caller) as db:
        found(await tokens.revoke(db, caller.user.id, token_id), "such token of yours")


async def identify(runtime: Runtime, secret: str) -> Caller:
    async with runtime.database.connection() as db:
        if holder := await tokens.holder(db, hashed(secret)):
            return Caller(runtime, *holder)
    raise NotSignedIn("This token is unknown, or was revoked.")
