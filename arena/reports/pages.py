"""The archive of reports, and the page's controls for their schedule and delivery."""

from litestar import Response, get, post
from litestar.params import FromPath, FromQuery
from msgspec.structs import asdict

from arena.arenas.ops.access import arena_for
from arena.reports.ops import deliveries, making, vote_requests
from arena.reports.rendering import MEDIA_TYPES, Links, written
from arena.reports.structs import DAYS, ReportFormat, Schedule, WebhookKind
from arena.reports.webhooks import KINDS
from arena.web.forms import Form, converted
from arena.web.rendering import Html, page, redirect
from arena.web.requests import Calling, Cursor, Request

# A report is the same document as its mail, and so has its styles inline. It may run no script at all.
_REPORT_POLICY = (
    "default-src 'self'; script-src 'none'; style-src 'unsafe-inline'; img-src data:; "
    "object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)


@get("/arenas/{name:str}/reports")
async def archive(caller: Calling, request: Request, name: FromPath[str], cursor: Cursor = 0) -> Html:
    arena = await arena_for(caller, name, "viewer")
    is_owner = arena.role == "owner"
    return page(
        request,
        "reports/reports.html",
        arena=arena,
        reports=await making.page(caller, name, cursor),
        schedule=await making.schedule_of(caller, name),
        days=DAYS,
        webhook_kinds=KINDS,
        has_mail=bool(caller.settings.smtp_url),
        paused=await deliveries.is_paused(caller, name),
        subscribed=await deliveries.is_subscribed(caller, name),
        webhooks=await deliveries.list_webhooks(caller, name) if is_owner else [],
        deliveries=(await deliveries.page(caller, name)).items if is_owner else [],
    )


@get("/arenas/{name:str}/reports/{id:int}")
async def show_report(
    caller: Calling, name: FromPath[str], id: FromPath[int], format: FromQuery[ReportFormat] = "html"
) -> Html:
    home, is_owner = f"/arenas/{name}", (await arena_for(caller, name, "viewer")).role == "owner"
    has_readers = is_owner and (caller.settings.smtp_url or await deliveries.list_webhooks(caller, name))
    send = f"{home}/reports/{id}/send" if has_readers and not (await making.entry(caller, name, id)).sent else None
    document = written(await making.get(caller, name, id), format, Links(home, on_site=True, send=send))
    media_type = "text/plain" if format == "markdown" else MEDIA_TYPES[format]  # So that browsers show it.
    return Response(document.encode(), media_type=media_type, headers={"Content-Security-Policy": _REPORT_POLICY})


@post("/arenas/{name:str}/reports")
async def make_report(caller: Calling, request: Request, name: FromPath[str]) -> Html:
    made = await making.make_now(caller, name)
    return redirect(request, f"/arenas/{name}/reports/{made.id}")


@post("/arenas/{name:str}/reports/{id:int}/send")
async def send_report(caller: Calling, request: Request, name: FromPath[str], id: FromPath[int]) -> Html:
    await making.send(caller, name, id)
    return _back(request, name, "The report is on its way.")


@post("/arenas/{name:str}/schedule")
async def set_schedule(caller: Calling, request: Request, name: FromPath[str]) -> Html:
    form = await Form.of(request)
    fields = {field: text.strip() for field, text in form.changed("day", "hour", "zone").items()}
    await arena_for(caller, name, "owner")
    stored = asdict(await making.schedule_of(caller, name))
    await making.set_schedule(caller, name, converted(stored | fields | form.toggled("enabled"), Schedule))
    return _back(request, name, "Schedule saved.")


@post("/arenas/{name:str}/sending")
async def resume_sending(caller: Calling, request: Request, name: FromPath[str]) -> Html:
    await deliveries.set_paused(caller, name, False)
    return _back(request, name, "Reports are sent again.")


@post("/arenas/{name:str}/subscription")
async def subscribe(caller: Calling, request: Request, name: FromPath[str]) -> Html:
    subscribed = "subscribed" in await Form.of(request)
    await deliveries.subscribe(caller, name, subscribed)
    return _back(request, name, "You will get reports by mail." if subscribed else "You are unsubscribed.")


@post("/arenas/{name:str}/reminders")
async def set_reminders(caller: Calling, request: Request, name: FromPath[str]) -> Html:
    enabled = "enabled" in await Form.of(request)
    await vote_requests.set_wanted(caller, name, enabled)
    return redirect(request, "/account", f"Reminders are {'on' if enabled else 'off'}.")


@post("/arenas/{name:str}/deliveries/{id:int}/retry")
async def retry(caller: Calling, request: Request, name: FromPath[str], id: FromPath[int]) -> Html:
    await deliveries.retry(caller, name, id)
    return _back(request, name, "It will be tried again now.")


@post("/arenas/{name:str}/webhooks")
async def add_webhook(caller: Calling, request: Request, name: FromPath[str]) -> Html:
    form = await Form.of(request)
    new = await deliveries.add_webhook(caller, name, converted(form["kind"], WebhookKind), form["url"])
    if new.secret:
        listed_at = f"/arenas/{name}/reports"
        return page(request, "web/secret.html", what="Its signing secret", secret=new.secret, listed_at=listed_at)
    return _back(request, name, "Webhook added.")


@post("/arenas/{name:str}/webhooks/{id:int}/remove")
async def remove_webhook(caller: Calling, request: Request, name: FromPath[str], id: FromPath[int]) -> Html:
    await deliveries.remove_webhook(caller, name, id)
    return _back(request, name, "Webhook removed.")


def _back(request: Request, name: str, notice: str) -> Html:
    return redirect(request, f"/arenas/{name}/reports", notice)
