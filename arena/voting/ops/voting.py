"""Dealing, voting, skipping and undoing, each in one transaction. `sampling.py` chooses the pair."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import datetime
from typing import Literal
from uuid import UUID

from msgspec.structs import replace

from arena.arenas.ops.access import admit, found, transaction, writing
from arena.arenas.ops.outputs import Served, image_and_audio, masker_of, served, shown_messages, shown_output
from arena.arenas.queries import arenas, criteria, files, outputs, voters
from arena.arenas.structs import Arena
from arena.base.names import check_known
from arena.base.wording import listed
from arena.db import locks
from arena.db.connection import Connection
from arena.errors import Conflict, InvalidInput
from arena.records import Message, Winner, transcript
from arena.runtime import Caller
from arena.voting.ops import links, sampling
from arena.voting.queries import pairs, rounds
from arena.voting.structs import Answers, Names, Pair, Receipt, Round, VotingPage

Part = Literal["a", "b", "prompt"]


async def deal(caller: Caller, name: str, only: str | None = None) -> Pair | None:
    """A pair that this voter has never had. `only` comes from a link for two variants."""
    async with _as_voter(caller, name) as (db, arena, voter_id):
        asked = await criteria.asked(db, arena.id)
        two = await links.variants_in(db, arena.id, only) if only else None
        pair = await sampling.add_pair(db, arena.id, voter_id, [each.id for each in asked], two)
        return await _shown(db, arena, asked, pair) if pair else None


async def voting_page(
    caller: Caller, name: str, today: datetime, only: str | None = None, voted: UUID | None = None
) -> VotingPage:
    """Like `deal`, but an open pair comes back, so that reloading the page loses nothing.

    `voted` is the pair that has just been voted on.
    """
    async with _as_voter(caller, name) as (db, arena, voter_id):
        asked = await criteria.asked(db, arena.id)
        two = await links.variants_in(db, arena.id, only) if only else None
        pair = await pairs.still_open(db, voter_id, two)
        comment = await pairs.undone_comment(db, pair.id) if pair else ""
        reason, _, rest = comment.partition("\n")
        pair = pair or await sampling.add_pair(db, arena.id, voter_id, [each.id for each in asked], two)
        own = await rounds.of_voter(db, voter_id)
        return VotingPage(
            pair=await _shown(db, arena, asked, pair) if pair else None,
            votes_today=await pairs.voted_since(db, voter_id, today),
            round=Round(votes=own.waiting, rounds=own.completed),
            ends_round=not own.waiting and await rounds.has_vote_on(db, own.last_votes, voted),
            undoable=await pairs.last_undoable(db, voter_id),
            comment=rest if reason in arena.reasons else comment,
            reason=reason if reason in arena.reasons else "",
        )


async def vote(caller: Caller, pair_id: UUID, answers: Answers) -> Receipt:
    async with _locked_pair(caller, pair_id) as (db, arena, pair):
        if pair.state == "skipped":
            raise Conflict("This pair was skipped, or withdrawn because its names were seen or the criteria changed.")
        if pair.state != "voted":
            winners = await cast(db, caller, arena, pair_id, answers)
        elif not (winners := await repeats(db, pair_id, answers)):
            raise Conflict("You have already voted differently on this pair. Undo that vote first.")
        if not arena.reveal:
            return Receipt(pair_id, arena.name, winners)
        await voters.add_sightings(db, pair.voter_id, [pair.output_a, pair.output_b])
        return Receipt(pair_id, arena.name, winners, Names(pair.variant_a, pair.variant_b))


async def cast(db: Connection, caller: Caller, arena: Arena, pair_id: UUID, answers: Answers) -> dict[str, Winner]:
    """Call with the voter's lock held, on an open pair that is locked too."""
    asked = {stored.criterion.name: stored.id for stored in await criteria.asked(db, arena.id)}
    winners, comment = _by_criterion(answers, list(asked)), (answers.comment or "").strip()
    if answers.reason:
        check_known("reason", answers.reason, arena.reasons)
        comment = f"{answers.reason}\n{comment}".strip()
    caller.settings.check("max_text_bytes", len(comment.encode()), "The comment")
    await pairs.set_state(db, pair_id, "voted")
    await pairs.add_votes(db, [pair_id], {asked[name]: winners[name] for name in asked}, comment or None)
    return winners


async def repeats(db: Connection, pair_id: UUID, answers: Answers) -> dict[str, Winner]:
    """The pair's vote if these answers are the same, and else nothing."""
    winners = await pairs.winners(db, pair_id)
    return winners if _by_criterion(answers, list(winners)) == winners else {}


async def skip(caller: Caller, pair_id: UUID) -> None:
    async with _locked_pair(caller, pair_id) as (db, _, pair):
        if pair.state == "voted":
            raise Conflict("You have already voted on this pair. Undo that vote first.")
        await pairs.set_state(db, pair_id, "skipped")


async def undo(caller: Caller, pair_id: UUID) -> None:
    """The vote is kept and no longer counted, and the pair is open again. Repeating this changes nothing."""
    async with _locked_pair(caller, pair_id) as (db, arena, pair):
        if pair.state != "voted":
            return
        if pair.names_seen:
            raise Conflict("You have seen this pair's names, so its vote can no longer be undone.")
        await pairs.undo_votes(db, pair_id)
        await pairs.set_state(db, pair_id, "open")
        await arenas.revise(db, arena.id)


@asynccontextmanager
async def _as_voter(caller: Caller, name: str) -> AsyncIterator[tuple[Connection, Arena, int]]:
    async with writing(caller, name, "voter") as (db, arena):
        await locks.voter(db, arena.id, caller.user.id)
        yield db, arena, await voters.of_user(db, arena.id, caller.user.id)


@asynccontextmanager
async def _locked_pair(caller: Caller, pair_id: UUID) -> AsyncIterator[tuple[Connection, Arena, pairs.Dealt]]:
    async with transaction(caller) as db:
        name = found(await pairs.arena_of(db, pair_id, caller.user.id), "such pair of yours")
        arena = await admit(db, caller, name, "voter")
        await locks.voter(db, arena.id, caller.user.id)
        yield db, arena, found(await pairs.find(db, pair_id, lock=True), "such pair of yours")


async def _shown(db: Connection, arena: Arena, asked: list[criteria.Stored], dealt: pairs.Open) -> Pair:
    pair_id, pair = dealt.id, found(await outputs.side_by_side(db, dealt.output_a, dealt.output_b), "such pair")
    arena_masker = await masker_of(db, arena.id)  # Read after the choice, so that it knows both variants.

    def address(part: str, file_id: int | None) -> str | None:
        return f"/api/v1/pairs/{pair_id}/{{}}/{part}" if file_id else None

    def render() -> Pair:
        masker = arena_masker.for_answers_to(pair.conversation)
        messages = shown_messages(pair.conversation, masker)
        a, b = (
            shown_output(
                pair.medium,
                side.text,
                masker,
                cut_off=side.cut_off,
                address=address(part, side.file_id),
                steps=side.steps,
                contexts=side.contexts,
            )
            for part, side in zip("ab", (pair.a, pair.b), strict=True)
        )
        shared = a.contexts if pair.a.contexts == pair.b.contexts else []
        a, b = (replace(side, contexts=[]) if shared else side for side in (a, b))
        reference = (Message("assistant", pair.reference),) if arena.show_reference and pair.reference else ()
        attachment = image_and_audio(pair.attachment_medium, address("prompt", pair.attachment_id))
        questions = [each.criterion for each in asked]
        shown = Pair(
            pair_id, transcript(tuple(messages)), messages, a, b, questions, *attachment, arena.reasons, shared
        )
        return replace(shown, reference=next(iter(shown_messages(reference, masker)), None))

    return await asyncio.to_thread(render)


def _by_criterion(answers: Answers, asked: list[str]) -> dict[str, Winner]:
    if answers.winner and answers.winners is None and len(asked) == 1:
        return {asked[0]: answers.winner}
    if not answers.winner and answers.winners and answers.winners.keys() == set(asked):
        return answers.winners
    single = "`winner`, or " if len(asked) == 1 else ""
    raise InvalidInput(f"Give {single}`winners` with one answer for each of: {listed(asked, 20)}.")


async def file_of_pair(caller: Caller, pair_id: UUID, route: str, part: Part) -> Served:
    async with caller.database.connection() as db:
        await admit(db, caller, found(await pairs.arena_of(db, pair_id, caller.user.id), "such pair of yours"), "voter")
        dealt = found(await pairs.find(db, pair_id), "such pair any more")
        pair = found(await outputs.side_by_side(db, dealt.output_a, dealt.output_b), "such pair any more")
        file_id = {"a": pair.a.file_id, "b": pair.b.file_id, "prompt": pair.attachment_id}[part]
        file = found(await files.find(db, file_id), "such file")
    return await served(file, route)
