"""Choose the next pair for a voter: two variants by lot, then their least seen outputs."""

import asyncio
import secrets
from collections.abc import AsyncIterator
from functools import partial
from typing import NamedTuple
from uuid import UUID

import numpy as np

from arena.db import criteria, dealing, pairs, questions
from arena.db.connection import Connection
from arena.stats.pairing import Lottery

_MOST_MISSES = 20  # Draws of variants that have nothing left for this voter, before any pair will do.
_SECOND_OPINIONS = 0.08  # The share of pairs that go to a second voter, so that agreement can be measured.
_MOST_TIES = 50  # Bounds the work of one deal where two variants are copies of each other.


class _Drawn(NamedTuple):
    candidate: dealing.Candidate
    reason: str
    probability: float | None


async def deal(db: Connection, arena_id: int, voter_id: int) -> UUID | None:
    """Call with the voter's lock held. None if the voter has had every pair.

    Identical outputs are not shown. They count as a tie, since leaving them out would stretch the gap
    between close variants.
    """
    asked = await criteria.asked(db, arena_id)
    field = await dealing.field(db, arena_id, asked[0].id)
    if field.dealable.sum() < 2:
        return None

    question = await questions.find(db, arena_id)
    ties: list[UUID] = []
    shown = None
    async for candidate, reason, probability in _draws(db, voter_id, field, question, ties):
        sides = (candidate.first, candidate.second)
        sides = sides[::-1] if secrets.randbits(1) else sides
        state: pairs.State = "identical" if candidate.identical else "open"
        pair_id = await pairs.add(db, voter_id, sides, state, reason, probability, candidate.alternatives)
        if not candidate.identical:
            shown = pair_id
            break
        ties.append(pair_id)
    if ties:
        await pairs.add_votes(db, ties, {criterion.id: "tie" for criterion in asked})
    return shown


async def _draws(
    db: Connection, voter_id: int, field: dealing.Field, question: questions.Asked | None, ties: list[UUID]
) -> AsyncIterator[_Drawn]:
    focus = _positions(field, question.variant_ids) if question and question.variant_ids else None
    category = question.question.category if question else None
    generator, dealable = np.random.default_rng(), field.ids[field.dealable].tolist()
    wants_second = question is None and generator.random() < _SECOND_OPINIONS
    if wants_second and (candidate := await dealing.voted_once(db, voter_id, dealable)):
        yield _Drawn(candidate, "second", None)
    lottery = await asyncio.to_thread(Lottery, field.wins, field.dealable, focus)
    misses = 0
    while misses < _MOST_MISSES:
        if (draw := lottery.draw(generator)) is None:
            return
        variants = (int(field.ids[draw.first]), int(field.ids[draw.second]))
        least_seen = partial(dealing.least_seen, db, voter_id, variants, ties=len(ties) < _MOST_TIES)
        if draw.informative and category and (candidate := await least_seen(category=category)):
            yield _Drawn(candidate, "question", draw.probability)
        elif candidate := await least_seen():
            purpose = "question" if focus and not category else "informative"
            yield _Drawn(candidate, purpose if draw.informative else "random", draw.probability)
        else:
            lottery.strike_out(draw)
            misses += 1

    while candidate := await dealing.leftover(db, voter_id, dealable, ties=len(ties) < _MOST_TIES):
        yield _Drawn(candidate, "leftover", None)


def _positions(field: dealing.Field, variant_ids: tuple[int, int]) -> tuple[int, int] | None:
    """None if either variant can no longer be dealt."""
    first, second = np.searchsorted(field.ids, variant_ids).tolist()
    return (first, second) if field.dealable[first] and field.dealable[second] else None
