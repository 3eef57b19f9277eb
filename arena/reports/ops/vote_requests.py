"""Tell the team that a question needs their votes, and remind them while votes would settle it."""

from collections.abc import Sequence
from datetime import timedelta
from uuid import UUID

from arena.arenas.ops.access import admit, found, managing, reading, writing
from arena.arenas.structs import Arena
from arena.db.connection import Connection
from arena.reports.queries import deliveries, reminders
from arena.runtime import Caller, Runtime
from arena.verdicts.ops import questions
from arena.voting.ops import links
from arena.voting.queries import questions as stored_questions
from arena.voting.structs import Question

MAX_REMINDERS = 2  # For one question.
MAX_VOTES_TO_GO = 300  # A reminder would not bring in more.

_FIRST_AFTER = timedelta(days=3)  # Also how long a vote spares its voter a reminder.
_NEXT_AFTER = timedelta(days=7)
_LOOK_AGAIN_AFTER = timedelta(days=1)


async def ask(caller: Caller, name: str, question: Question, *, notify: bool) -> Question:
    """A question that is open already goes on, so a build that is run again mails nobody twice."""
    if not await questions.ask(caller, name, question) or not notify:
        return question
    async with managing(caller, name) as (db, arena):
        if not arena.simulated:
            await _address(db, caller, arena, question)
            await reminders.plan(db, arena.id, caller.runtime.clock() + _FIRST_AFTER)
    return question


async def due(runtime: Runtime) -> list[int]:
    async with runtime.database.connection() as db:
        return await reminders.due(db, runtime.clock())


async def remind(runtime: Runtime, arena_id: int) -> None:
    """The background job."""
    caller, now = runtime.operator, runtime.clock()
    async with runtime.database.transaction() as db:
        if (before := await reminders.claim(db, arena_id, now)) is None:
            return
    progress = await questions.progress(caller, before.arena)  # No connection is held during its fit.
    async with runtime.database.transaction() as db:
        if await reminders.claim(db, arena_id, now) != before:
            return
        asked = found(await stored_questions.find(db, arena_id), "such question")
        if not (asked.can_be_dealt and progress and 0 < (progress.more_votes or 0) <= MAX_VOTES_TO_GO):
            await reminders.plan(db, arena_id, now + _LOOK_AGAIN_AFTER, before.sent)
            return
        spared, sent = await reminders.voted_since(db, arena_id, now - _FIRST_AFTER), before.sent + 1
        await _address(db, caller, await admit(db, caller, before.arena, "owner"), asked.question, spared)
        await reminders.plan(db, arena_id, now + _NEXT_AFTER if sent < MAX_REMINDERS else None, sent)


async def wanted(caller: Caller) -> dict[str, bool]:
    """By arena."""
    async with caller.database.connection() as db:
        return await reminders.wanted_by(db, caller.user.id)


async def is_wanted(caller: Caller, name: str) -> bool:
    async with reading(caller, name, "voter") as (db, arena):
        return (await reminders.wanted_by(db, caller.user.id)).get(arena.name, False)


async def set_wanted(caller: Caller, name: str, enabled: bool) -> None:
    async with writing(caller, name, "voter") as (db, arena):
        await reminders.set_wanted(db, arena.id, caller.user.id, enabled)


async def stop_reminders(runtime: Runtime, key: UUID) -> None:
    async with runtime.database.connection() as db:
        found(await reminders.stop(db, key), "such subscription")


async def _address(
    db: Connection, caller: Caller, arena: Arena, question: Question, spared: Sequence[int] = ()
) -> None:
    link = caller.settings.link(f"/arenas/{arena.name}/vote")
    if question.candidate and question.baseline and not question.category:
        link = await links.link_for(db, caller, arena, question.candidate, question.baseline)
    by_mail = bool(caller.settings.smtp_url)
    await deliveries.address(db, arena.id, link, caller.runtime.clock(), by_mail=by_mail, spared=spared)
