"""Choose the next pair for a voter: two variants by lot, then their least seen outputs."""

import secrets
from collections.abc import AsyncIterator
from typing import NamedTuple
from uuid import UUID

import numpy as np

from arena.db.connection import Database
from arena.voting.ops.decks import Deck
from arena.voting.queries import dealing, pairs, votes
from arena.voting.sampler import shortlist

_MOST_MISSES = 20  # Draws of variants that have nothing left for this voter, before any pair will do.
_SECOND_OPINIONS = 0.08  # The share of pairs that go to a second voter, so that agreement can be measured.
_MOST_TIES = 50  # Bounds the work of one deal where two variants are copies of each other.
_SHORTLIST = 4  # Prompts that the database looks at first. It looks at all only if the voter has had these.

_generator = np.random.default_rng()


class _Choice(NamedTuple):
    candidate: dealing.Candidate
    reason: str
    probability: float | None


class Overtaken(Exception):
    """An edit, a look at names or another deal came between the choice of a pair and its storing. Deal again."""


async def deal(database: Database, deck: Deck, seat: pairs.Seat) -> pairs.Stored | None:
    """None if the voter has had every pair.

    Identical outputs are not shown. They count as a tie, since leaving them out would stretch the gap
    between close variants.
    """
    if len(deck.dealable) < 2:
        return None
    ties: list[UUID] = []
    async for choice in _choices(database, deck, seat.voter_id, ties):
        if not choice.candidate.identical:
            return _stored(await database.store(pairs.add_drawn, _shuffled(seat, choice, "open"), seat.arena_id))
        async with database.transaction() as db:
            ties.append(_stored(*await pairs.add_drawn(db, [_shuffled(seat, choice, "identical")])).id)
            await votes.add_ties(db, ties[-1], [criterion.id for criterion in deck.asked])
    return None


def _shuffled(seat: pairs.Seat, choice: _Choice, state: pairs.State) -> pairs.Drawn:
    candidate, reason, probability = choice
    sides = (candidate.first, candidate.second) if secrets.randbits(1) else (candidate.second, candidate.first)
    return pairs.Drawn(seat, sides, state, reason, probability, candidate.alternatives)


def _stored(pair: pairs.Stored | None) -> pairs.Stored:
    if pair is None:
        raise Overtaken
    return pair


async def _choices(database: Database, deck: Deck, voter_id: int, ties: list[UUID]) -> AsyncIterator[_Choice]:
    category = deck.question.category if deck.question else None
    wants_second = deck.question is None and _generator.random() < _SECOND_OPINIONS
    if wants_second and (candidate := await database.ask(dealing.voted_once, voter_id, deck.dealable)):
        yield _Choice(candidate, "second", None)
    lottery, misses = deck.lottery, 0
    while misses < _MOST_MISSES:
        if (draw := lottery.draw(_generator)) is None:
            return
        variants, may_tie = (deck.variant_ids[draw.first], deck.variant_ids[draw.second]), len(ties) < _MOST_TIES
        in_category = category if draw.informative else None
        # The random draws still reach open prompts, for the tuning export and the audit's check on overfitting.
        avoided = deck.uncounted_prompts if draw.informative else []
        if in_category and (
            candidate := await database.ask(
                dealing.least_seen, voter_id, variants, ties=may_tie, category=in_category, avoided=avoided
            )
        ):
            yield _Choice(candidate, "question", draw.probability)
        elif candidate := await _least_seen(database, deck, voter_id, variants, avoided, ties=may_tie):
            purpose = "question" if deck.is_focused and not category else "informative"
            yield _Choice(candidate, purpose if draw.informative else "random", draw.probability)
        else:
            lottery = lottery.without(draw)
            misses += 1

    while candidate := await database.ask(dealing.leftover, voter_id, deck.dealable, ties=len(ties) < _MOST_TIES):
        yield _Choice(candidate, "leftover", None)


async def _least_seen(
    database: Database, deck: Deck, voter_id: int, variants: tuple[int, int], avoided: list[int], *, ties: bool
) -> dealing.Candidate | None:
    """The deck only proposes prompts. The database decides what this voter may be dealt."""
    first, second = await deck.exposure(database, variants[0]), await deck.exposure(database, variants[1])
    shared, in_first, in_second = np.intersect1d(
        first.prompt_ids, second.prompt_ids, assume_unique=True, return_indices=True
    )
    if avoided and (wanted := ~np.isin(shared, avoided)).any():
        shared, in_first, in_second = shared[wanted], in_first[wanted], in_second[wanted]
    places, thinning = shortlist(first.votes[in_first] + second.votes[in_second], _SHORTLIST, _generator)
    proposed = dealing.Shortlist(voter_id, ties, variants, shared[places].tolist())
    if (candidate := await database.look_up(dealing.least_seen_among, proposed)) is None:
        return await database.ask(dealing.least_seen, voter_id, variants, ties=ties, avoided=avoided)
    for exposure in (first, second):  # Its vote is expected, so that the next voter gets another prompt.
        exposure.votes[exposure.prompt_ids.searchsorted(candidate.prompt_id)] += 1
    return candidate._replace(alternatives=round(candidate.alternatives * thinning))
