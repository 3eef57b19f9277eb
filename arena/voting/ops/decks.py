"""What all of an arena's voters are dealt from. A process keeps it for a short while, and never past an edit.

Only the counts of votes can be out of date, and they decide no more than how useful a pair is. The probability that is
recorded is that of the lottery which drew it.
"""

import asyncio
from dataclasses import dataclass, field

import numpy as np

from arena.arenas.ops.showing import masker_of
from arena.arenas.queries import criteria, prompts
from arena.db import locks
from arena.db.connection import Database
from arena.db.pool import Connection
from arena.media.text.masking import Masker
from arena.runtime import Caller
from arena.voting.queries import dealing, questions
from arena.voting.sampler import Lottery
from arena.voting.structs import Question

_SECONDS_KEPT = 10
_SECONDS_FOR_EXPOSURES = 120  # They cost more to read, and each process adds its own deals to them meanwhile.


@dataclass
class _Costly:
    """What outlasts a deck."""

    exposures: dict[int, dealing.Exposure] = field(default_factory=dict)
    uncounted_prompts: list[int] | None = None
    uncounted_wins: dict[tuple[int, int], float] = field(default_factory=dict)


@dataclass(frozen=True)
class Deck:
    asked: list[criteria.Stored]
    masker: Masker
    question: Question | None
    is_focused: bool  # Whether the lottery serves the question's two variants.
    variant_ids: list[int]  # By their places in the lottery.
    dealable: list[int]
    lottery: Lottery
    uncounted_prompts: list[int]  # Open and leaked ones, where there are others.
    exposures: dict[int, dealing.Exposure]  # Of the variants that have been drawn.

    async def exposure(self, database: Database, variant_id: int) -> dealing.Exposure:
        if variant_id not in self.exposures:
            self.exposures.setdefault(variant_id, await database.look_up(dealing.exposures, variant_id))
        return self.exposures[variant_id]


async def deck_of(caller: Caller, arena_id: int, edits: int) -> Deck:
    keeper = caller.runtime.keeper

    async def none_yet() -> _Costly:
        return _Costly()

    async def read() -> Deck:
        costly = await keeper.briefly(("exposures", arena_id), edits, _SECONDS_FOR_EXPOSURES, none_yet)
        async with caller.database.transaction() as db:
            await locks.voter(db, arena_id, caller.user.id)  # An arena's first deal may store its criterion.
            return await _read(db, arena_id, costly)

    return await keeper.briefly(("deck", arena_id), edits, _SECONDS_KEPT, read)


async def _read(db: Connection, arena_id: int, costly: _Costly) -> Deck:
    asked = await criteria.asked(db, arena_id)
    if costly.uncounted_prompts is None:
        exposed = await prompts.exposed_ids(db, arena_id)
        if exposed and await dealing.has_held_out_prompts(db, arena_id):
            costly.uncounted_wins = await dealing.exposed_wins(db, asked[0].id, exposed)
            costly.uncounted_prompts = exposed
        else:
            costly.uncounted_prompts = []
    variants = await dealing.field(db, arena_id, asked[0].id)
    place = {variant_id: number for number, variant_id in enumerate(variants.ids.tolist())}
    for (winner, loser), wins in costly.uncounted_wins.items():
        if winner in place and loser in place:  # Unless one was purged just now.
            variants.wins[place[winner], place[loser]] -= wins
    question = await questions.find(db, arena_id)
    focus = _places(variants, question.variant_ids) if question and question.variant_ids else None
    return Deck(
        asked=asked,
        masker=await masker_of(db, arena_id),  # Read after the variants, so that it knows them all.
        question=question.question if question else None,
        is_focused=focus is not None,
        variant_ids=variants.ids.tolist(),
        dealable=variants.ids[variants.dealable].tolist(),
        lottery=await asyncio.to_thread(Lottery, variants.wins.clip(0), variants.dealable, focus),
        uncounted_prompts=costly.uncounted_prompts,
        exposures=costly.exposures,
    )


def _places(variants: dealing.Field, variant_ids: tuple[int, int]) -> tuple[int, int] | None:
    """None if either variant can no longer be dealt."""
    first, second = np.searchsorted(variants.ids, variant_ids).tolist()
    return (first, second) if variants.dealable[first] and variants.dealable[second] else None
