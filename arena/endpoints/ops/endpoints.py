"""Model servers. Admins register them, since the server contacts nothing that an admin did not configure."""

from msgspec.structs import astuple, replace

from arena.arenas.ops.access import found, require_admin, transaction
from arena.base.names import checked_name
from arena.base.wording import counted, listed, quoted
from arena.db.connection import Connection
from arena.endpoints.chat import OWN_FIELDS, Chat, checked_endpoint
from arena.endpoints.queries import endpoints
from arena.endpoints.structs import Endpoint, EndpointTest, NewEndpoint, Sampling
from arena.errors import CallFailed, Conflict, Forbidden, InvalidInput
from arena.runtime import Caller


async def every(caller: Caller) -> list[Endpoint]:
    """Owners get the names alone, to choose from."""
    if not caller.user.creates_arenas:
        raise Forbidden("Only admins and owners may list the endpoints.")
    async with caller.database.connection() as db:
        stored = await endpoints.every(db)
    return stored if caller.user.is_admin else [replace(each, url=None, key_variable=None) for each in stored]


async def save(caller: Caller, endpoint: NewEndpoint, endpoint_id: int | None = None) -> Endpoint:
    """Without an id, it is added."""
    require_admin(caller)
    async with transaction(caller) as db:
        endpoint = replace(checked_endpoint(endpoint), name=checked_name(endpoint.name, "The name"))
        if any(each.name == endpoint.name and each.id != endpoint_id for each in await endpoints.every(db)):
            raise Conflict(f"There is already an endpoint named {quoted(endpoint.name)}.")
        if endpoint_id is None:
            return Endpoint(await endpoints.add(db, endpoint), *astuple(endpoint))
        found(await endpoints.find(db, endpoint_id), "such endpoint")
        await endpoints.save(db, endpoint_id, endpoint)
        return Endpoint(endpoint_id, *astuple(endpoint))


async def remove(caller: Caller, endpoint_id: int) -> None:
    """Variants and judges that used it keep all that they have."""
    require_admin(caller)
    async with transaction(caller) as db:
        found(await endpoints.remove(db, endpoint_id), "such endpoint")


async def test(caller: Caller, endpoint_id: int) -> EndpointTest:
    """Asks for its list of models, which costs nothing."""
    require_admin(caller)
    async with transaction(caller) as db:
        endpoint = found(await endpoints.find(db, endpoint_id), "such endpoint")
    try:
        async with Chat.at(endpoint, caller.settings) as chat:
            models = await chat.models()
    except CallFailed as failure:
        advice = "" if endpoint.url.endswith("/v1") else " Most addresses end in /v1."
        return EndpointTest(False, f"{failure}{advice}", [])
    return EndpointTest(True, f"It answers, and serves {counted(len(models), 'model')}.", models)


async def checked_use(db: Connection, endpoint: str | None, sampling: Sampling) -> None:
    """Refuses an endpoint or settings that a variant or a judge could not be run with."""
    names = [each.name for each in await endpoints.every(db)]
    if endpoint not in names:
        choices = f"Choose {listed(names, 20, 'or')}." if names else "An admin registers them, under Endpoints."
        raise InvalidInput(f"There is no endpoint {quoted(endpoint or '')}. {choices}")
    if taken := [field for field in sampling.extra if field in OWN_FIELDS]:
        raise InvalidInput(f"Arena sets {listed(taken)} itself. Leave that out of the extra settings.")
