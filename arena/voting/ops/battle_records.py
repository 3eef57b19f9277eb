"""Turn a battle into a prompt, outputs and a pair, which are then like any others."""

import asyncio
from uuid import UUID

from arena.arenas.queries import outputs, prompts, variants
from arena.db.connection import Connection
from arena.endpoints.ops.generating import generated_output
from arena.media.text.answers import answer_of, conversation_fingerprint, fingerprint
from arena.media.text.masking import Masker
from arena.voting.ops.battle_answers import conversation_of
from arena.voting.queries import battles, pairs
from arena.voting.structs import Turn


async def record(db: Connection, arena_id: int, battle: battles.Stored) -> tuple[UUID, list[int]]:
    """The pair's id, and those of all the new outputs.

    The pair holds each side's last answer. After several turns, the first answers are kept too: only they can
    be dealt to others, should the prompt be promoted.
    """
    await outputs.make_checks_due(db, arena_id)
    opening = conversation_of(battle.turns[:1], 0)
    prompt_id = await prompts.for_battle(db, arena_id, opening, conversation_fingerprint(opening))
    namings = await variants.namings(db, arena_id)
    maskers = {each.id: Masker(each.every_name, each.aliases) for each in namings if each.id in battle.variants}

    async def store(turns: list[Turn], side: int) -> int:
        variant_id, answers = battle.variants[side], turns[-1].answers
        assert answers
        key = (variant_id, prompt_id, await outputs.free_sample(db, variant_id, prompt_id))
        later_turns = conversation_of(turns, side)[1:] or None
        output = await asyncio.to_thread(generated_output, key, answers[side], maskers[variant_id], later_turns)
        output_id = await outputs.add_one(db, output)
        assert output_id
        return output_id

    stages = [battle.turns[:1], battle.turns] if len(battle.turns) > 1 else [battle.turns]
    output_ids = [await store(turns, side) for turns in stages for side in range(2)]
    sides = output_ids[-2], output_ids[-1]
    state: pairs.State = "identical" if is_identical(battle) else "open"
    return await pairs.add(db, battle.voter_id, sides, state, "live", battle.probability, 1), output_ids


def is_identical(battle: battles.Stored) -> bool:
    """Whether both sides have said the same in every turn, by the fingerprints that tell stored answers apart."""
    return all(
        turn.answers and len({fingerprint(answer_of(side.text).text.strip()) for side in turn.answers}) == 1
        for turn in battle.turns
    )
