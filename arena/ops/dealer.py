"""Choose the next pair for a voter: two variants by lot, then their least seen outputs."""

import secrets
from collections.abc import AsyncIterator
from copy import copy
from typing import NamedTuple
from uuid import UUID

import numpy as np

from arena.db import dealing, pairs
from arena.db.connection import Connection
from arena.ops.decks import Deck
from arena.stats.pairing import shortlist

_MOST_MISSES = 20  # Draws of variants that have nothing left for this voter, before any pair will do.
_SECOND_OPINIONS = 0.08  # The share of pairs that go to a second voter, so that agreement can be measured.
_MOST_TIES = 50  # Bounds the work of one deal where two variants are copies of each other.
_SHORTLIST = 8  # Prompts that the database looks at first. It looks at all only if the voter has had these.

_generator = np.random.default_rng()


class _Drawn(NamedTuple):
    candidate: dealing.Candidate
    reason: str
    probability: float | None


class Overtaken(Exception):
    """An edit, a look at names or another deal came between the choice of a pair and its storing. Deal again."""


async def deal(db: Connection, deck: Deck, seat: pairs.Seat) -> UUID | None:
    """None if the voter has had every pair.

    Identical outputs are not shown. They count as a tie, since leaving them out would stretch the gap
    between close variants.
    """
    if len(deck.dealable) < 2:
        return None
    ties: list[UUID] = []
    async for drawn in _draws(db, deck, seat.voter_id, ties):
        if not drawn.candidate.identical:
            return await _store(db, seat, drawn, "open")
        async with db.transaction():
            ties.append(await _store(db, seat, drawn, "identical"))
            await pairs.add_ties(db, ties[-1], [criterion.id for criterion in deck.asked])
    return None


async def _store(db: Connection, seat: pairs.Seat, drawn: _Drawn, state: pairs.State) -> UUID:
    candidate, reason, probability = drawn
    sides = (candidate.first, candidate.second) if secrets.randbits(1) else (candidate.second, candidate.first)
    if pair_id := await pairs.add_drawn(db, seat, sides, state, reason, probability, candidate.alternatives):
        return pair_id
    raise Overtaken


async def _draws(db: Connection, deck: Deck, voter_id: int, ties: list[UUID]) -> AsyncIterator[_Drawn]:
    category = deck.question.category if deck.question else None
    wants_second = deck.question is None and _generator.random() < _SECOND_OPINIONS
    if wants_second and (candidate := await dealing.voted_once(db, voter_id, deck.dealable)):
        yield _Drawn(candidate, "second", None)
    lottery, misses = copy(deck.lottery), 0
    while misses < _MOST_MISSES:
        if (draw := lottery.draw(_generator)) is None:
            return
        variants, may_tie = (deck.variant_ids[draw.first], deck.variant_ids[draw.second]), len(ties) < _MOST_TIES
        in_category = category if draw.informative else None
        if in_category and (
            candidate := await dealing.least_seen(db, voter_id, variants, ties=may_tie, category=in_category)
        ):
            yield _Drawn(candidate, "question", draw.probability)
        elif candidate := await _least_seen(db, deck, voter_id, variants, ties=may_tie):
            purpose = "question" if deck.is_focused and not category else "informative"
            yield _Drawn(candidate, purpose if draw.informative else "random", draw.probability)
        else:
            lottery.strike_out(draw)
            misses += 1

    while candidate := await dealing.leftover(db, voter_id, deck.dealable, ties=len(ties) < _MOST_TIES):
        yield _Drawn(candidate, "leftover", None)


async def _least_seen(
    db: Connection, deck: Deck, voter_id: int, variants: tuple[int, int], *, ties: bool
) -> dealing.Candidate | None:
    """The deck only proposes prompts. The database decides what this voter may be dealt."""
    first, second = await deck.exposure(db, variants[0]), await deck.exposure(db, variants[1])
    shared, in_first, in_second = np.intersect1d(
        first.prompt_ids, second.prompt_ids, assume_unique=True, return_indices=True
    )
    places, thinning = shortlist(first.votes[in_first] + second.votes[in_second], _SHORTLIST, _generator)
    candidate = await dealing.least_seen_among(db, voter_id, variants, shared[places].tolist(), ties=ties)
    if candidate is None:
        return await dealing.least_seen(db, voter_id, variants, ties=ties)
    for exposure in (first, second):  # Its vote is expected, so that the next voter gets another prompt.
        exposure.votes[exposure.prompt_ids.searchsorted(candidate.prompt_id)] += 1
    return candidate._replace(alternatives=round(candidate.alternatives * thinning))
