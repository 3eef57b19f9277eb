"""Getting reports and requests for votes to members and to webhooks."""

from datetime import timedelta
from uuid import UUID

import msgspec

from arena.accounts.mail import Mail, send_mail
from arena.arenas.ops.access import found, reading, require_admin, writing
from arena.arenas.queries import log, members
from arena.base.paging import Page
from arena.db import locks
from arena.errors import Conflict, Unavailable
from arena.reports import webhooks
from arena.reports.queries import archive, deliveries
from arena.reports.rendering import Links, report_message, vote_request
from arena.reports.structs import Delivery, NewWebhook, Report, Webhook, WebhookKind
from arena.runtime import Caller, Runtime

_WAITS = [timedelta(minutes=minutes) for minutes in (1, 5, 30, 120, 360, 1440)]


async def due(runtime: Runtime) -> list[int]:
    async with runtime.database.connection() as db:
        return await deliveries.due(db, runtime.clock())


async def deliver(runtime: Runtime, delivery_id: int) -> None:
    """Marked as sent only once it has been taken, so a crash can repeat a report but never lose one."""
    async with runtime.database.transaction() as db:
        if (pending := await deliveries.claim(db, delivery_id, runtime.clock())) is None:
            return
        is_unwanted = pending.email and not pending.unsubscribe_key  # They have left or unsubscribed since.
        if is_unwanted or (pending.vote_link and not await deliveries.has_open_question(db, pending.arena_id)):
            await deliveries.drop(db, delivery_id)
            return
        report = await archive.find(db, pending.arena_id, pending.report_id) if pending.report_id else None
        try:
            await _send(runtime, pending, report)
        except Unavailable as error:
            again_at = runtime.clock() + _WAITS[pending.attempts] if pending.attempts < len(_WAITS) else None
            await deliveries.note_attempt(db, delivery_id, str(error).replace("\0", ""), again_at)
        else:
            await deliveries.note_attempt(db, delivery_id, None, None)


async def page(caller: Caller, name: str, cursor: int = 0) -> Page[Delivery]:
    async with reading(caller, name, "owner") as (db, arena):
        return await deliveries.page(db, arena.id, cursor)


async def retry(caller: Caller, name: str, delivery_id: int) -> None:
    async with writing(caller, name, "owner") as (db, arena):
        found(await deliveries.retry(db, arena.id, delivery_id, caller.runtime.clock()), "such unsent delivery")


async def is_paused(caller: Caller, name: str) -> bool:
    async with reading(caller, name, "viewer") as (db, arena):
        return await deliveries.is_paused(db, arena.id)


async def set_paused(caller: Caller, name: str, paused: bool) -> None:
    async with writing(caller, name, "owner") as (db, arena):
        await deliveries.set_paused(db, arena.id, paused)
        await log.add(db, arena.id, caller.user, "paused" if paused else "resumed", "the sending of reports")


async def is_subscribed(caller: Caller, name: str) -> bool | None:
    """None for an admin who is not a member, and so gets no mail."""
    async with reading(caller, name, "viewer") as (db, arena):
        return await members.is_subscribed(db, arena.id, caller.user.id)


async def subscribe(caller: Caller, name: str, subscribed: bool) -> None:
    async with writing(caller, name, "viewer") as (db, arena):
        await members.set_subscribed(db, arena.id, caller.user.id, subscribed)


async def unsubscribe(runtime: Runtime, key: UUID) -> None:
    async with runtime.database.connection() as db:
        found(await members.unsubscribe(db, key), "such subscription")


async def list_webhooks(caller: Caller, name: str) -> list[Webhook]:
    async with reading(caller, name, "owner") as (db, arena):
        return await deliveries.webhooks(db, arena.id)


async def add_webhook(caller: Caller, name: str, kind: WebhookKind, url: str) -> NewWebhook:
    """For admins only: the server contacts nothing that an admin did not configure."""
    async with writing(caller, name, "owner") as (db, arena):
        require_admin(caller)
        host, secret = webhooks.host_of(url.strip()), webhooks.new_secret() if kind == "json" else None
        webhooks.check_kind(kind, url.strip())
        await locks.schedule(db, arena.id)
        if await deliveries.has_webhook(db, arena.id, kind, url.strip()):
            raise Conflict("This webhook is there already. To get a new secret, remove it first.")
        await log.add(db, arena.id, caller.user, "added a webhook at", host)
        return NewWebhook(await deliveries.add_webhook(db, arena.id, kind, url.strip(), secret), kind, host, secret)


async def remove_webhook(caller: Caller, name: str, webhook_id: int) -> None:
    async with writing(caller, name, "owner") as (db, arena):
        found(await deliveries.remove_webhook(db, arena.id, webhook_id), "such webhook")


async def _send(runtime: Runtime, pending: deliveries.PendingDelivery, report: Report | None) -> None:
    link = pending.vote_link or runtime.settings.link(f"/arenas/{pending.arena}/reports/{pending.report_id}")
    leave = runtime.settings.link(f"/unsubscribe/{pending.unsubscribe_key}{'' if report else '?only=reminders'}")
    links = Links(runtime.settings.link(f"/arenas/{pending.arena}"), permanent=link, unsubscribe=leave)
    message = report_message(report, links) if report else vote_request(pending.arena, links)
    if pending.url:
        kind = pending.kind or "json"
        body = message.json if kind == "json" else webhooks.chat_message(kind, message.chat_lines, link)
        await webhooks.post(pending.url, str(pending.key), msgspec.json.encode(body), pending.secret)
    elif pending.email:
        mail = Mail(str(pending.key), pending.email, message.subject, message.text, message.html, leave)
        await send_mail(runtime.settings, mail)
