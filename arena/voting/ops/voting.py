"""Dealing, voting, skipping and undoing."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import datetime
from typing import Literal
from uuid import UUID

from arena.arenas.ops.access import admit, found, require_role, require_writing, transaction, visit
from arena.arenas.ops.showing import shown_messages, shown_output
from arena.arenas.queries import arenas, criteria, images, outputs, voters
from arena.arenas.structs import Arena
from arena.base.wording import listed
from arena.db import locks
from arena.db.pool import Connection
from arena.errors import Conflict, InvalidInput
from arena.media.image import pixels
from arena.records import Winner, transcript
from arena.runtime import Caller
from arena.voting.ops import dealing
from arena.voting.ops.decks import Deck, deck_of
from arena.voting.queries import pairs, votes
from arena.voting.structs import Answers, Desk, Names, Pair, Receipt

_WORTH_A_THREAD = 5000  # Characters. Fewer are rendered before a thread would give way to anyone else.
Part = Literal["a", "b", "prompt"]


async def deal(caller: Caller, name: str) -> Pair | None:
    """A pair that this voter has never had."""
    while True:
        deck, seat = await _sit_down(caller, name)
        try:
            dealt = await dealing.deal(caller.database, deck, seat)
        except dealing.Overtaken:
            await caller.database.ask(locks.voter, seat.arena_id, seat.user_id)  # Only waits for whoever has it.
        else:
            return await _shown(deck, dealt) if dealt else None


async def desk(caller: Caller, name: str, today: datetime) -> Desk:
    """Like `deal`, but an open pair comes back, so that reloading the page loses nothing."""
    deck, seat = await _sit_down(caller, name)
    async with caller.database.connection() as db:
        waiting = await pairs.still_open(db, seat.voter_id)
        votes_today = await pairs.voted_since(db, seat.voter_id, today)
        undoable = await pairs.last_undoable(db, seat.voter_id)
        comment = await votes.undone_comment(db, waiting.id) if waiting else ""
    pair = await (_shown(deck, waiting) if waiting else deal(caller, name))
    return Desk(pair, votes_today, undoable, comment)


async def vote(caller: Caller, pair_id: UUID, answers: Answers) -> Receipt:
    if receipt := await _plain_vote(caller, pair_id, answers):
        return receipt
    async with _holding(caller, pair_id) as (db, arena, pair):
        if pair.state == "skipped":
            raise Conflict("This pair was skipped, or withdrawn because its names were seen or the criteria changed.")
        if pair.state != "voted":
            winners = await cast(db, caller, arena.id, pair_id, answers)
        elif not (winners := await repeats(db, pair_id, answers)):
            raise Conflict("You have already voted differently on this pair. Undo that vote first.")
        if not arena.reveal:
            return Receipt(pair_id, arena.name, winners)
        await voters.add_sightings(db, pair.voter_id, [pair.output_a, pair.output_b])
        return Receipt(pair_id, arena.name, winners, Names(pair.variant_a, pair.variant_b))


async def cast(db: Connection, caller: Caller, arena_id: int, pair_id: UUID, answers: Answers) -> dict[str, Winner]:
    """Call with the voter's lock held, on an open pair that is held too."""
    asked = {stored.criterion.name: stored.id for stored in await criteria.asked(db, arena_id)}
    winners, row = _checked(caller, arena_id, pair_id, answers, asked)
    [is_stored] = await votes.add(db, [row])
    assert is_stored
    return winners


async def repeats(db: Connection, pair_id: UUID, answers: Answers) -> dict[str, Winner]:
    """The pair's vote if these answers are the same, and else nothing."""
    winners = await votes.winners(db, pair_id)
    return winners if _by_criterion(answers, list(winners)) == winners else {}


async def skip(caller: Caller, pair_id: UUID) -> None:
    async with _holding(caller, pair_id) as (db, _, pair):
        if pair.state == "voted":
            raise Conflict("You have already voted on this pair. Undo that vote first.")
        await pairs.set_state(db, pair_id, "skipped")


async def undo(caller: Caller, pair_id: UUID) -> None:
    """The vote is kept and no longer counted, and the pair is open again. Repeating this changes nothing."""
    async with _holding(caller, pair_id) as (db, arena, pair):
        if pair.state != "voted":
            return
        if pair.names_seen:
            raise Conflict("You have seen this pair's names, so its vote can no longer be undone.")
        await votes.undo(db, pair_id)
        await pairs.set_state(db, pair_id, "open")
        await arenas.revise(db, arena.id)


async def _sit_down(caller: Caller, name: str) -> tuple[Deck, pairs.Seat]:
    require_writing(caller)
    arena, _, edits, voter_id = await visit(caller, name, "voter")
    if voter_id is None:
        async with transaction(caller) as db:
            await locks.voter(db, arena.id, caller.user.id)
            voter_id = await voters.of_user(db, arena.id, caller.user.id)
    return await deck_of(caller, arena.id, edits), pairs.Seat(arena.id, edits, caller.user.id, voter_id)


async def _plain_vote(caller: Caller, pair_id: UUID, answers: Answers) -> Receipt | None:
    """The usual vote, on an open pair and with no reveal, shares its statements with others. None for any other."""
    require_writing(caller)
    if (ballot := await caller.database.look_up(votes.open_ballots, (caller.user, pair_id))) is None:
        return None
    arena, asked = ballot
    require_role(arena, "voter")
    if arena.reveal:
        return None
    winners, row = _checked(caller, arena.id, pair_id, answers, asked)
    return Receipt(pair_id, arena.name, winners) if await caller.database.store(votes.add, row, arena.id) else None


def _checked(
    caller: Caller, arena_id: int, pair_id: UUID, answers: Answers, asked: dict[str, int]
) -> tuple[dict[str, Winner], votes.Cast]:
    """The winners for the receipt, and what is to be stored."""
    winners, comment = _by_criterion(answers, list(asked)), (answers.comment or "").strip()
    caller.settings.check("max_text_bytes", len(comment.encode()), "The comment")
    by_id = {asked[name]: winners[name] for name in asked}
    return winners, votes.Cast(arena_id, caller.user.id, pair_id, by_id, comment or None)


@asynccontextmanager
async def _holding(caller: Caller, pair_id: UUID) -> AsyncIterator[tuple[Connection, Arena, pairs.Dealt]]:
    async with transaction(caller) as db:
        name = found(await pairs.arena_of(db, pair_id, caller.user.id), "such pair of yours")
        arena = await admit(db, caller, name, "voter")
        await locks.voter(db, arena.id, caller.user.id)
        yield db, arena, found(await pairs.find(db, pair_id, hold=True), "such pair of yours")


async def _shown(deck: Deck, stored: pairs.Stored) -> Pair:
    pair_id, pair = stored
    asked = [stored.criterion for stored in deck.asked]

    def address(part: str, image_id: int | None) -> str | None:
        return f"/api/v1/pairs/{pair_id}/images/{part}" if image_id else None

    def render() -> Pair:
        masker = deck.masker.for_answers_to(pair.conversation)
        messages = shown_messages(pair.conversation, masker)
        a, b = (
            shown_output(side.text, masker, cut_off=side.cut_off, image=address(part, side.image_id))
            for part, side in zip("ab", (pair.a, pair.b), strict=True)
        )
        prompt_image = address("prompt", pair.prompt_image_id)
        return Pair(pair_id, transcript(tuple(messages)), messages, a, b, asked, prompt_image)

    length = len(pair.a.text) + len(pair.b.text) + sum(len(message.content) for message in pair.conversation)
    return await asyncio.to_thread(render) if length >= _WORTH_A_THREAD else render()


def _by_criterion(answers: Answers, asked: list[str]) -> dict[str, Winner]:
    if answers.winner and answers.winners is None and len(asked) == 1:
        return {asked[0]: answers.winner}
    if not answers.winner and answers.winners and answers.winners.keys() == set(asked):
        return answers.winners
    single = "`winner`, or " if len(asked) == 1 else ""
    raise InvalidInput(f"Give {single}`winners` with one answer for each of: {listed(asked, 20)}.")


async def image_of_pair(caller: Caller, pair_id: UUID, part: Part) -> bytes:
    async with caller.database.connection() as db:
        await admit(db, caller, found(await pairs.arena_of(db, pair_id, caller.user.id), "such pair of yours"), "voter")
        sides = found(await pairs.sides(db, pair_id), "such pair any more")
        pair = found(await outputs.side_by_side(db, *sides), "such pair any more")
        image_id = {"a": pair.a.image_id, "b": pair.b.image_id, "prompt": pair.prompt_image_id}[part]
        image = found(await images.find(db, image_id), "such image")
    return await asyncio.to_thread(pixels.served, image.content)
