"""The admins' page of model servers."""

from litestar import get, post
from litestar.params import FromPath

from arena.arenas.ops.access import require_admin
from arena.endpoints.ops import endpoints
from arena.endpoints.structs import NewEndpoint
from arena.web.forms import Form
from arena.web.rendering import Html, page, redirect
from arena.web.requests import Calling, Request


@get("/endpoints")
async def list_endpoints(caller: Calling, request: Request) -> Html:
    require_admin(caller)
    return page(request, "endpoints/endpoints.html", endpoints=await endpoints.every(caller))


@post(["/endpoints", "/endpoints/{id:int}"])
async def save_endpoint(caller: Calling, request: Request, id: FromPath[int | None] = None) -> Html:
    form = await Form.of(request)
    require_admin(caller)
    stored = next((each for each in await endpoints.every(caller) if each.id == id), None)
    fields = {field: getattr(stored, field, None) or "" for field in NewEndpoint.__struct_fields__}
    await endpoints.save(caller, NewEndpoint(**fields | form.changed(*fields)), id)
    return redirect(request, "/endpoints", "Endpoint saved.")


@post("/endpoints/{id:int}/test")
async def test_endpoint(caller: Calling, request: Request, id: FromPath[int]) -> Html:
    return page(request, "endpoints/endpoint_test.html", test=await endpoints.test(caller, id))


@post("/endpoints/{id:int}/remove")
async def remove_endpoint(caller: Calling, request: Request, id: FromPath[int]) -> Html:
    await endpoints.remove(caller, id)
    return redirect(request, "/endpoints", "Endpoint removed. Its variants and judges keep what they have.")


ROUTES = [list_endpoints, save_endpoint, test_endpoint, remove_endpoint]
