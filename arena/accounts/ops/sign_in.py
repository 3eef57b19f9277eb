"""Signing in and out, and changing a password."""

from datetime import timedelta

from arena.accounts.credentials import checked_email, hashed, new_secret, password_hash, password_matches
from arena.accounts.queries import users
from arena.arenas.ops.access import transaction
from arena.db.connection import Connection
from arena.errors import Forbidden, InvalidInput, NotSignedIn, TooManyAttempts
from arena.runtime import Caller, Runtime

LIFETIME = timedelta(days=30)


async def sign_in(runtime: Runtime, email: str, password: str, address: str) -> str:
    """The secret for the browser to keep."""
    async with runtime.database.connection() as db:
        email = await users.as_stored(db, checked_email(email))
    await check_password(runtime, email, password, address)
    async with runtime.database.transaction() as db:
        return await begin(db, await users.ensure(db, email))


async def check_password(runtime: Runtime, email: str, password: str, address: str) -> None:
    if not runtime.settings.passwords:
        raise Forbidden("Passwords are turned off on this server. Use single sign-on.")
    async with runtime.database.connection() as db:
        # Counted before the password is checked, so that guesses made in parallel count too.
        attempt, recent = await users.add_attempt(db, email, address)
        if recent > runtime.settings.max_failed_sign_ins:
            await users.forget_attempt(db, attempt)
            limit = runtime.settings.describe("max_failed_sign_ins")
            raise TooManyAttempts(f"Failed sign-ins have reached {limit}. Try again in a minute.")
        stored = await users.password_hash(db, email)
    if not await password_matches(stored, password):
        raise InvalidInput("The e-mail address or the password is wrong.")
    async with runtime.database.connection() as db:
        await users.forget_attempt(db, attempt)


async def begin(db: Connection, user_id: int) -> str:
    secret = new_secret()
    await users.add_sign_in(db, user_id, hashed(secret), LIFETIME)
    return secret


async def identify(runtime: Runtime, secret: str | None) -> Caller:
    if secret:
        async with runtime.database.connection() as db:
            if user := await users.by_sign_in(db, hashed(secret)):
                return Caller(runtime, user)
    raise NotSignedIn("Sign in first.")


async def sign_out(caller: Caller, secret: str) -> None:
    async with transaction(caller) as db:
        await users.end_sign_in(db, hashed(secret))


async def change_password(caller: Caller, current: str, new: str, address: str) -> str:
    """Ends every sign-in, and returns the secret of a new one."""
    await check_password(caller.runtime, caller.user.email, current, address)
    stored = await password_hash(new)
    async with transaction(caller) as db:
        await users.set_password(db, caller.user.id, stored)
        return await begin(db, caller.user.id)
