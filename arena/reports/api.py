"""Reports, their schedule and their delivery."""

from typing import Annotated, TypeAlias

import msgspec
from litestar import Response, delete, get, post, put
from litestar.params import FromPath, FromQuery, JSONBody, QueryParameter

from arena.base.paging import Page
from arena.reports.ops import deliveries, making, vote_requests
from arena.reports.rendering import MEDIA_TYPES, written
from arena.reports.structs import (
    Delivery,
    NewWebhook,
    Reminders,
    Report,
    ReportEntry,
    ReportFormat,
    Schedule,
    Sending,
    Subscription,
    Webhook,
    WebhookKind,
)
from arena.web.openapi import answer
from arena.web.requests import Calling, Cursor

_A_REPORT = {200: answer(Report, "The report, in the format asked for.", "*/*")}
# Litestar does not parse an argument that is called `send`, so "false" would be true.
_Send: TypeAlias = Annotated[bool, QueryParameter(name="send")]


class WebhookRequest(msgspec.Struct, forbid_unknown_fields=True):
    kind: WebhookKind
    url: str


@get("/arenas/{arena:str}/report", summary="Get a fresh report", responses=_A_REPORT)
async def fresh_report(
    caller: Calling, arena: FromPath[str], format: FromQuery[ReportFormat] = "json"
) -> Response[bytes]:
    """A report as of now, which is neither stored nor sent."""
    return Response((await making.preview(caller, arena, format)).encode(), media_type=MEDIA_TYPES[format])


@get("/arenas/{arena:str}/reports")
async def list_reports(caller: Calling, arena: FromPath[str], cursor: Cursor = 0) -> Page[ReportEntry]:
    return await making.page(caller, arena, cursor)


@post("/arenas/{arena:str}/reports")
async def make_report(caller: Calling, arena: FromPath[str], is_sent: _Send = False) -> ReportEntry:
    """Puts a report into the archive now. With `send`, it also goes to the members and the webhooks."""
    return await making.make_now(caller, arena, send=is_sent)


@get("/arenas/{arena:str}/reports/{id:int}", responses=_A_REPORT)
async def get_report(
    caller: Calling, arena: FromPath[str], id: FromPath[int], format: FromQuery[ReportFormat] = "json"
) -> Response[bytes]:
    return Response(written(await making.get(caller, arena, id), format).encode(), media_type=MEDIA_TYPES[format])


@post("/arenas/{arena:str}/reports/{id:int}/send", status_code=200)
async def send_report(caller: Calling, arena: FromPath[str], id: FromPath[int]) -> ReportEntry:
    """Sends a stored report, as it is and only once, to the members and the webhooks."""
    return await making.send(caller, arena, id)


@get("/arenas/{arena:str}/schedule")
async def get_schedule(caller: Calling, arena: FromPath[str]) -> Schedule:
    return await making.schedule_of(caller, arena)


@put("/arenas/{arena:str}/schedule")
async def set_schedule(caller: Calling, arena: FromPath[str], data: JSONBody[Schedule]) -> Schedule:
    return await making.set_schedule(caller, arena, data)


@get("/arenas/{arena:str}/sending")
async def get_sending(caller: Calling, arena: FromPath[str]) -> Sending:
    return Sending(await deliveries.is_paused(caller, arena))


@put("/arenas/{arena:str}/sending")
async def set_sending(caller: Calling, arena: FromPath[str], data: JSONBody[Sending]) -> Sending:
    """Whether mails and webhooks wait. A restore pauses them, so that a copy does not speak for the original."""
    await deliveries.set_paused(caller, arena, data.paused)
    return data


@get("/arenas/{arena:str}/subscription")
async def get_subscription(caller: Calling, arena: FromPath[str]) -> Subscription:
    return Subscription(bool(await deliveries.is_subscribed(caller, arena)))


@put("/arenas/{arena:str}/subscription")
async def set_subscription(caller: Calling, arena: FromPath[str], data: JSONBody[Subscription]) -> Subscription:
    """Whether the caller gets this arena's reports by mail. Only members can."""
    await deliveries.subscribe(caller, arena, data.subscribed)
    return Subscription(bool(await deliveries.is_subscribed(caller, arena)))


@get("/arenas/{arena:str}/reminders")
async def get_reminders(caller: Calling, arena: FromPath[str]) -> Reminders:
    return Reminders(await vote_requests.is_wanted(caller, arena))


@put("/arenas/{arena:str}/reminders")
async def set_reminders(caller: Calling, arena: FromPath[str], data: JSONBody[Reminders]) -> Reminders:
    """Whether this arena may ask for the caller's votes by mail. It asks only members who get its reports."""
    await vote_requests.set_wanted(caller, arena, data.enabled)
    return Reminders(await vote_requests.is_wanted(caller, arena))


@get("/arenas/{arena:str}/deliveries")
async def list_deliveries(caller: Calling, arena: FromPath[str], cursor: Cursor = 0) -> Page[Delivery]:
    return await deliveries.page(caller, arena, cursor)


@post("/arenas/{arena:str}/deliveries/{id:int}/retry", status_code=204)
async def retry_delivery(caller: Calling, arena: FromPath[str], id: FromPath[int]) -> None:
    await deliveries.retry(caller, arena, id)


@get("/arenas/{arena:str}/webhooks")
async def list_webhooks(caller: Calling, arena: FromPath[str]) -> list[Webhook]:
    return await deliveries.list_webhooks(caller, arena)


@post("/arenas/{arena:str}/webhooks")
async def add_webhook(caller: Calling, arena: FromPath[str], data: JSONBody[WebhookRequest]) -> NewWebhook:
    """For admins only, since the server will contact this address."""
    return await deliveries.add_webhook(caller, arena, data.kind, data.url)


@delete("/arenas/{arena:str}/webhooks/{id:int}")
async def remove_webhook(caller: Calling, arena: FromPath[str], id: FromPath[int]) -> None:
    await deliveries.remove_webhook(caller, arena, id)
