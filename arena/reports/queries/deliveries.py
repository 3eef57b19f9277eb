"""Who gets reports and requests for votes, and whether each has arrived."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

import httpx2

from arena.base.paging import PAGE_SIZE, Page, page_of
from arena.db.connection import Connection
from arena.reports.structs import Delivery, Webhook, WebhookKind


class PendingDelivery(NamedTuple):
    """To a member, who has an `unsubscribe_key` for as long as they still want it, or else to a webhook."""

    key: UUID
    attempts: int
    arena_id: int
    arena: str
    report_id: int | None
    vote_link: str | None
    email: str | None
    unsubscribe_key: UUID | None
    kind: WebhookKind | None
    url: str | None
    secret: str | None


async def address(
    db: Connection, arena_id: int, what: int | str, now: datetime, *, by_mail: bool, spared: Sequence[int] = ()
) -> None:
    """`what` is a report's id, or the link of a request for votes, which viewers do not get."""
    await db.execute(
        """
        INSERT INTO deliveries (arena_id, report_id, vote_link, next_at, user_id, webhook_id)
        SELECT $1, $2::int, $3::text, $4::timestamptz, user_id, NULL::int FROM members
        WHERE arena_id = $1 AND subscribed AND $5 AND user_id <> ALL($6)
        AND ($3 IS NULL OR role <> 'viewer' AND reminders)
        UNION ALL SELECT $1, $2, $3, $4, NULL, id FROM webhooks WHERE arena_id = $1
        """,
        *(arena_id, *((what, None) if isinstance(what, int) else (None, what)), now, by_mail, spared),
    )


async def due(db: Connection, now: datetime) -> list[int]:
    rows = await db.fetch(
        """
        SELECT deliveries.id FROM deliveries JOIN schedules USING (arena_id)
        WHERE state = 'pending' AND deliveries.next_at <= $1 AND NOT sending_paused ORDER BY 1
        """,
        now,
    )
    return [row[0] for row in rows]


async def is_paused(db: Connection, arena_id: int) -> bool:
    return bool(await db.fetchval("SELECT sending_paused FROM schedules WHERE arena_id = $1", arena_id))


async def set_paused(db: Connection, arena_id: int | None, paused: bool) -> None:
    """In one arena or in all."""
    await db.execute("UPDATE schedules SET sending_paused = $2 WHERE arena_id = $1 OR $1 IS NULL", arena_id, paused)


async def claim(db: Connection, delivery_id: int, now: datetime) -> PendingDelivery | None:
    """Nobody else can have it until this transaction ends."""
    row = await db.fetchrow(
        """
        SELECT key, attempts, arenas.id, arenas.name, report_id, vote_link, email, unsubscribe_key, kind, url, secret
        FROM deliveries
        JOIN arenas ON arenas.id = deliveries.arena_id
        LEFT JOIN users ON users.id = user_id
        LEFT JOIN members ON (members.arena_id, members.user_id) = (arenas.id, users.id) AND subscribed
            AND (vote_link IS NULL OR reminders)
        LEFT JOIN webhooks ON webhooks.id = webhook_id
        WHERE deliveries.id = $1 AND state = 'pending' AND next_at <= $2
        AND arenas.id NOT IN (SELECT arena_id FROM schedules WHERE sending_paused)
        FOR UPDATE OF deliveries SKIP LOCKED
        """,
        delivery_id,
        now,
    )
    return PendingDelivery(*row) if row else None


async def has_open_question(db: Connection, arena_id: int) -> bool:
    return bool(await db.fetchval("SELECT NOT settled FROM questions WHERE arena_id = $1", arena_id))


async def note_attempt(db: Connection, delivery_id: int, error: str | None, again_at: datetime | None) -> None:
    state = "sent" if error is None else "pending" if again_at else "failed"
    await db.execute(
        """
        UPDATE deliveries SET state = $2, attempts = attempts + 1, error = $3, next_at = coalesce($4, next_at)
        WHERE id = $1
        """,
        *(delivery_id, state, error, again_at),
    )


async def drop(db: Connection, delivery_id: int) -> None:
    await db.execute("DELETE FROM deliveries WHERE id = $1", delivery_id)


async def retry(db: Connection, arena_id: int, delivery_id: int, now: datetime) -> bool:
    return bool(
        await db.fetchval(
            """
            UPDATE deliveries SET state = 'pending', next_at = $3
            WHERE id = $2 AND state <> 'sent' AND arena_id = $1
            RETURNING true
            """,
            *(arena_id, delivery_id, now),
        )
    )


async def page(db: Connection, arena_id: int, cursor: int) -> Page[Delivery]:
    """Newest first."""
    rows = await db.fetch(
        """
        SELECT deliveries.id, report_id, email, url, state, attempts, error
        FROM deliveries
        LEFT JOIN users ON users.id = user_id
        LEFT JOIN webhooks ON webhooks.id = webhook_id
        WHERE deliveries.arena_id = $1 AND (deliveries.id < $2 OR $2 = 0) ORDER BY deliveries.id DESC LIMIT $3
        """,
        *(arena_id, cursor, PAGE_SIZE + 1),
    )
    return page_of([Delivery(row[0], row[1], row["email"] or _host(row["url"]), *row[4:]) for row in rows])


async def webhooks(db: Connection, arena_id: int) -> list[Webhook]:
    rows = await db.fetch("SELECT id, kind, url FROM webhooks WHERE arena_id = $1 ORDER BY id", arena_id)
    return [Webhook(row["id"], row["kind"], _host(row["url"])) for row in rows]


async def has_webhook(db: Connection, arena_id: int, kind: WebhookKind, url: str) -> bool:
    return bool(
        await db.fetchval("SELECT true FROM webhooks WHERE (arena_id, kind, url) = ($1, $2, $3)", arena_id, kind, url)
    )


async def add_webhook(db: Connection, arena_id: int, kind: WebhookKind, url: str, secret: str | None) -> int:
    webhook_id: int = await db.fetchval(
        "INSERT INTO webhooks (arena_id, kind, url, secret) VALUES ($1, $2, $3, $4) RETURNING id",
        *(arena_id, kind, url, secret),
    )
    return webhook_id


async def remove_webhook(db: Connection, arena_id: int, webhook_id: int) -> bool:
    return bool(
        await db.fetchval("DELETE FROM webhooks WHERE arena_id = $1 AND id = $2 RETURNING true", arena_id, webhook_id)
    )


def _host(url: str) -> str:
    """By the parser that accepted the address: the standard one refuses some that work."""
    return httpx2.URL(url).host
