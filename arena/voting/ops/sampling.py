"""Where a voter's next pair is chosen: two variants from the `PairSampler`, then their least seen outputs."""

import asyncio
import secrets
from collections.abc import AsyncIterator
from typing import NamedTuple
from uuid import UUID

import numpy as np

from arena.arenas.queries import prompts
from arena.db.connection import Connection
from arena.voting.queries import pairs, questions, sampling
from arena.voting.sampler import PairSampler

MAX_MISSES = 20  # Draws of variants that have nothing left for this voter, before any pair will do.
MAX_TIES = 50  # Bounds the work of one deal where two variants are copies of each other.
SECOND_OPINION_SHARE = 0.08  # Of pairs that go to a second voter, so that agreement can be measured.

_generator = np.random.default_rng()


class _State(NamedTuple):
    sampler: PairSampler
    variant_ids: list[int]  # In the sampler's order.
    active_ids: list[int]
    uncounted_prompts: list[int]  # Open and leaked ones, where there are others.
    has_question: bool
    is_focused: bool  # Whether the sampler serves the question's two variants.
    category: str | None  # The question's.


class _Choice(NamedTuple):
    candidate: sampling.Candidate
    reason: str
    probability: float | None


async def add_pair(
    db: Connection, arena_id: int, voter_id: int, criterion_ids: list[int], only: tuple[int, int] | None = None
) -> pairs.Open | None:
    """Chooses and stores a pair, unless the voter has had them all. Call with the voter's lock held.

    Identical outputs are not shown. They count as a tie, since leaving them out would stretch the gap
    between close variants.
    """
    state = await _read_state(db, arena_id, criterion_ids[0])
    ties: list[UUID] = []
    dealt = None
    choices = _choices_of_two(db, state, voter_id, ties, only) if only else _choices(db, state, voter_id, ties)
    async for candidate, reason, probability in choices:
        sides = (candidate.first, candidate.second) if secrets.randbits(1) else (candidate.second, candidate.first)
        kind: pairs.State = "identical" if candidate.identical else "open"
        pair_id = await pairs.add(db, voter_id, sides, kind, reason, probability, candidate.alternatives)
        if not candidate.identical:
            dealt = pairs.Open(pair_id, *sides)
            break
        ties.append(pair_id)
    if ties:  # In one statement, which locks the running totals in order. Several could deadlock with a vote.
        await pairs.add_ties(db, ties, criterion_ids)
    return dealt


async def _read_state(db: Connection, arena_id: int, criterion_id: int) -> _State:
    uncounted = await prompts.exposed_ids(db, arena_id)
    if uncounted and not await sampling.has_held_out_prompts(db, arena_id):
        uncounted = []
    ids, active, wins = await sampling.tallies(db, arena_id, criterion_id, uncounted)
    variant_ids, asked, focus = ids.tolist(), await questions.find(db, arena_id), None
    asked = None if asked is None or asked.settled else asked
    if asked and asked.variant_ids and asked.can_be_dealt:
        focus = variant_ids.index(asked.variant_ids[0]), variant_ids.index(asked.variant_ids[1])
        active[list(focus)] = True  # Asking about a waiting variant deals it for as long as the question is open.
    active_ids = ids[active].tolist()
    return _State(
        sampler=await asyncio.to_thread(PairSampler, wins, active, focus),
        variant_ids=variant_ids,
        active_ids=active_ids,
        uncounted_prompts=uncounted,
        has_question=asked is not None,
        is_focused=focus is not None,
        category=asked.question.category if asked else None,
    )


async def _choices(db: Connection, state: _State, voter_id: int, ties: list[UUID]) -> AsyncIterator[_Choice]:
    """Best first. `ties` holds the identical pairs that the caller has stored so far."""
    wants_second = not state.has_question and _generator.random() < SECOND_OPINION_SHARE
    if wants_second and (candidate := await sampling.voted_once(db, voter_id, state.active_ids)):
        yield _Choice(candidate, "second", None)

    sampler, misses = state.sampler, 0
    while misses < MAX_MISSES:
        if (draw := sampler.draw(_generator)) is None:
            return
        variants, may_tie = (state.variant_ids[draw.first], state.variant_ids[draw.second]), len(ties) < MAX_TIES
        # The random draws still reach open prompts, for the tuning export and the audit's check on overfitting.
        category, avoided = (state.category, state.uncounted_prompts) if draw.informative else (None, [])
        if category and (candidate := await sampling.least_seen(db, voter_id, may_tie, variants, avoided, category)):
            yield _Choice(candidate, "question", draw.probability)
        elif candidate := await sampling.least_seen(db, voter_id, may_tie, variants, avoided):
            purpose = "question" if state.is_focused and not state.category else "informative"
            yield _Choice(candidate, purpose if draw.informative else "random", draw.probability)
        else:
            sampler = sampler.without(draw)
            misses += 1

    while candidate := await sampling.leftover(db, voter_id, len(ties) < MAX_TIES, state.active_ids):
        yield _Choice(candidate, "leftover", None)


async def _choices_of_two(
    db: Connection, state: _State, voter_id: int, ties: list[UUID], two: tuple[int, int]
) -> AsyncIterator[_Choice]:
    """Every prompt has the same chance. Those on which the two differ most would overstate the gap."""
    while candidate := await sampling.least_seen(db, voter_id, len(ties) < MAX_TIES, two, state.uncounted_prompts):
        yield _Choice(candidate, "question", 1.0)
