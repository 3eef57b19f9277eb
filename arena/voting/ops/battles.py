"""What a voter does in a battle."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from uuid import UUID

import numpy as np

from arena.arenas.ops.access import admit, found, reading, transaction, writing
from arena.arenas.ops.outputs import masker_of, shown_output
from arena.arenas.queries import criteria, voters
from arena.arenas.structs import Arena
from arena.base.paging import Page
from arena.db import locks
from arena.db.connection import Connection
from arena.endpoints.queries import recipes
from arena.errors import Conflict, InvalidInput
from arena.media.text.masking import Masker
from arena.media.text.medium import TEXT
from arena.media.text.rendering import render
from arena.records import Message
from arena.runtime import Caller
from arena.voting.ops import voting
from arena.voting.ops.battle_records import is_identical, record
from arena.voting.queries import battles, pairs, sampling
from arena.voting.sampler import PairSampler
from arena.voting.structs import VOID, Answers, Battle, Names, ShownTurn, Turn, VoidBattle

_UNDER_WAY = ("answering", "open")
_IDENTICAL = "Both sides have said the same, so any vote counts as a tie."
_NOT_OPEN = {
    "answering": "The answers have not come yet.",
    "voted": "You have voted in this battle, so it is over.",
    "void": VOID,
    "skipped": "You have left this battle.",
}


async def is_possible(caller: Caller, name: str) -> bool:
    async with reading(caller, name, "voter") as (db, arena):
        return len(await recipes.in_battles(db, arena.id)) > 1


async def start(caller: Caller, name: str, prompt: str) -> Battle:
    """A voter has one battle at a time. Sending its prompt again, as a retry does, returns it."""
    async with writing(caller, name, "voter") as (db, arena):
        prompt = _checked(caller, prompt)
        await locks.voter(db, arena.id, caller.user.id)
        last = await battles.latest(db, arena.id, caller.user.id)
        if last is None or last.state not in _UNDER_WAY:
            sides, probability = await _drawn(db, arena.id)
            battle_id = await battles.add(
                db, await voters.of_user(db, arena.id, caller.user.id), sides, probability, prompt
            )
        elif [turn.prompt for turn in last.turns] == [prompt]:
            battle_id = last.id
        else:
            raise Conflict(f"You are in the battle {last.id}. Vote in it, or skip it, before you start another.")
    return await get(caller, battle_id)


async def current(caller: Caller, name: str) -> Battle | None:
    """The voter's last battle, unless they skipped it."""
    async with reading(caller, name, "voter") as (db, arena):
        last = await battles.latest(db, arena.id, caller.user.id)
    return await get(caller, last.id) if last and last.state != "skipped" else None


async def get(caller: Caller, battle_id: UUID) -> Battle:
    async with caller.database.connection() as db:
        arena, battle = await _theirs(db, caller, battle_id)
        pair = await pairs.find(db, battle.pair_id) if battle.pair_id else None
        masker = None if pair else await masker_of(db, arena.id)
        asked = [stored.criterion for stored in await criteria.asked(db, arena.id)]
        winners = await pairs.winners(db, pair.id) if pair else None
    return Battle(
        id=battle.id,
        state=battle.state,
        turns=await asyncio.to_thread(_shown_turns, battle.turns, masker),
        criteria=asked,
        reasons=arena.reasons,
        message=VOID if battle.state == "void" else _IDENTICAL if is_identical(battle) else None,
        winners=winners,
        revealed=Names(pair.variant_a, pair.variant_b) if pair else None,
    )


async def go_on(caller: Caller, battle_id: UUID, prompt: str) -> Battle:
    async with _locked_battle(caller, battle_id) as (db, _, battle):
        prompt = _checked(caller, prompt)
        if not (battle.state == "answering" and battle.turns[-1].prompt == prompt):  # Else it is a retry.
            _require_open(battle)
            caller.settings.check("max_battle_turns", len(battle.turns) + 1, "The number of turns")
            await battles.move_on(db, battle, battle._replace(state="answering", turns=[*battle.turns, Turn(prompt)]))
    return await get(caller, battle_id)


async def vote(caller: Caller, battle_id: UUID, answers: Answers) -> Battle:
    """The names are then shown, so it cannot be undone. Repeating it changes nothing."""
    async with _locked_battle(caller, battle_id) as (db, arena, battle):
        if (pair_id := battle.pair_id) is None:
            _require_open(battle)
            pair_id, output_ids = await record(db, arena.id, battle)
            if is_identical(battle):
                await pairs.add_ties(db, [pair_id], [each.id for each in await criteria.asked(db, arena.id)])
            else:
                await voting.cast(db, caller, arena, pair_id, answers)
            await voters.add_sightings(db, battle.voter_id, await battles.twins_of(db, output_ids))
            await battles.move_on(db, battle, battle._replace(state="voted", pair_id=pair_id))
        elif not (is_identical(battle) or await voting.repeats(db, pair_id, answers)):
            raise Conflict("You have already voted differently in this battle, and seen the names.")
    return await get(caller, battle_id)


async def skip(caller: Caller, battle_id: UUID) -> None:
    """The names are never shown."""
    async with _locked_battle(caller, battle_id) as (db, _, battle):
        if battle.state == "voted":
            raise Conflict(_NOT_OPEN["voted"])
        while battle.state in _UNDER_WAY and not await battles.move_on(db, battle, battle._replace(state="skipped")):
            _, battle = await _theirs(db, caller, battle_id)  # The answers have just come.


async def void_page(caller: Caller, name: str, cursor: int = 0) -> Page[VoidBattle]:
    async with reading(caller, name, "owner") as (db, arena):
        return await battles.void_page(db, arena.id, cursor)


async def _theirs(db: Connection, caller: Caller, battle_id: UUID) -> tuple[Arena, battles.Stored]:
    battle = found(await battles.find(db, battle_id, caller.user.id), "such battle of yours")
    return await admit(db, caller, battle.arena, "voter"), battle


@asynccontextmanager
async def _locked_battle(caller: Caller, battle_id: UUID) -> AsyncIterator[tuple[Connection, Arena, battles.Stored]]:
    async with transaction(caller) as db:
        arena, _ = await _theirs(db, caller, battle_id)
        await locks.voter(db, arena.id, caller.user.id)
        yield db, *await _theirs(db, caller, battle_id)


async def _drawn(db: Connection, arena_id: int) -> tuple[tuple[int, int], float]:
    """By the same sampler as stored pairs, with the sides shuffled."""
    ids, _, wins = await sampling.tallies(db, arena_id, (await criteria.asked(db, arena_id))[0].id)
    sampler = await asyncio.to_thread(PairSampler, wins, np.isin(ids, await recipes.in_battles(db, arena_id)))
    if (draw := sampler.draw(np.random.default_rng())) is None:
        raise Conflict("A live battle needs two active variants that are made from endpoints.")
    sides = int(ids[draw.first]), int(ids[draw.second])
    return sides[::-1] if secrets.randbits(1) else sides, draw.probability


def _checked(caller: Caller, prompt: str) -> str:
    if not prompt.strip():
        raise InvalidInput("Type a prompt first.")
    caller.settings.check("max_text_bytes", len(prompt.encode()), "The prompt")
    return prompt.strip().replace("\r\n", "\n")


def _require_open(battle: battles.Stored) -> None:
    if battle.state != "open":
        raise Conflict(_NOT_OPEN[battle.state])


def _shown_turns(turns: Sequence[Turn], masker: Masker | None) -> list[ShownTurn]:
    """Each turn is masked for what had been asked by then, so that typing a name later unmasks nothing."""
    asked = tuple(Message("user", turn.prompt) for turn in turns)
    return [_shown(turn, masker and masker.for_answers_to(asked[:n])) for n, turn in enumerate(turns, start=1)]


def _shown(turn: Turn, masker: Masker | None) -> ShownTurn:
    a, b = [shown_output(TEXT, each.text, masker, cut_off=each.cut_off) for each in turn.answers or ()] or (None, None)
    return ShownTurn(turn.prompt, render(turn.prompt), a, b)
