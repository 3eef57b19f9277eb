"""The background job: have both sides answer a battle's last turn."""

import asyncio

from arena.arenas.ops.access import found
from arena.endpoints.chat import Chat
from arena.endpoints.ops import generating
from arena.endpoints.queries import endpoints, recipes
from arena.endpoints.structs import Completion
from arena.errors import CallFailed
from arena.media.text.answers import answer_of
from arena.records import Conversation, Message
from arena.runtime import Runtime
from arena.voting.queries import battles
from arena.voting.structs import Turn

_POLL_SECONDS = 1


async def due(runtime: Runtime) -> list[int]:
    async with runtime.database.connection() as db:
        return await battles.awaiting_answers(db)


async def answer(runtime: Runtime, number: int) -> None:
    async with runtime.database.connection() as db:
        battle = await battles.numbered(db, number)
    if battle is None or battle.state != "answering":
        return
    answering, left = asyncio.create_task(_answer(runtime, battle)), asyncio.create_task(_until_left(runtime, number))
    try:
        await next(asyncio.as_completed([answering, left]))
    finally:
        answering.cancel()
        left.cancel()
        await asyncio.wait([answering, left])


async def _until_left(runtime: Runtime, number: int) -> None:
    """So that the calls of a skipped battle are dropped, and do not keep others waiting."""
    while True:
        await asyncio.sleep(_POLL_SECONDS)
        async with runtime.database.connection() as db:
            if (battle := await battles.numbered(db, number)) is None or battle.state == "skipped":
                return


async def _answer(runtime: Runtime, battle: battles.Stored) -> None:
    """Both answers are stored together or not at all, so that neither speed nor failure marks a side."""
    new, cause = battle._replace(state="void"), None
    try:
        async with asyncio.TaskGroup() as sides:
            a, b = (sides.create_task(_side(runtime, battle, side)) for side in range(2))
        last = Turn(battle.turns[-1].prompt, (a.result(), b.result()))
        new = battle._replace(state="open", turns=[*battle.turns[:-1], last])
    except* CallFailed as failures:
        cause = str(failures.exceptions[0])
    async with runtime.database.connection() as db:
        await battles.move_on(db, battle, new, cause)


def conversation_of(turns: list[Turn], side: int) -> Conversation:
    """What one side's last answer replies to: the voter's turns, and its own earlier answers without reasoning."""
    messages = []
    for turn in turns[:-1]:
        assert turn.answers
        messages += [Message("user", turn.prompt), Message("assistant", answer_of(turn.answers[side].text).text)]
    return (*messages, Message("user", turns[-1].prompt))


async def _side(runtime: Runtime, battle: battles.Stored, side: int) -> Completion:
    async with runtime.database.connection() as db:
        recipe = found(await recipes.find(db, battle.variants[side]), "such variant")
        endpoint = await endpoints.named(db, recipe.endpoint)
    try:
        async with Chat.at(endpoint, runtime.settings) as chat:
            return await generating.answer(chat, recipe, conversation_of(battle.turns, side))
    except CallFailed as failure:
        raise CallFailed(f"{recipe.variant}: {failure}") from None
