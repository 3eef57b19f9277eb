"""Fill in a variant's missing outputs."""

import asyncio
from functools import partial

from msgspec.structs import replace

from arena.content.masking import Masker
from arena.db import outputs, prompts, recipes, runs, variants
from arena.db.connection import Connection
from arena.errors import CallFailed
from arena.model.endpoints import Completion, Recipe
from arena.model.records import Conversation, Message
from arena.ops.access import found
from arena.ops.measuring import generated_output
from arena.ops.runs.work import Work
from arena.ops.runtime import Runtime
from arena.outbound.chat import Chat


async def work(db: Connection, runtime: Runtime, run: runs.Held) -> Work:
    naming = next(each for each in await variants.namings(db, run.arena_id) if each.id == run.variant_id)
    recipe, masker = found(await recipes.find(db, naming.id), "such variant"), Masker(naming.every_name)

    async def generate(prompt_id: int, sample: int, chat: Chat) -> CallFailed | None:
        async with runtime.database.connection() as db:
            prompt = await prompts.find(db, run.arena_id, prompt_id)
        if not (prompt and prompt.messages):
            return None
        try:
            completion = await answer(chat, recipe, prompt.messages, sample)
        except CallFailed as failure:
            async with runtime.database.connection() as db:
                await runs.note_failure(db, run.id, prompt_id, sample, str(failure))
            return failure
        output = await asyncio.to_thread(generated_output, (naming.id, prompt_id, sample), completion, masker)
        async with runtime.database.transaction() as db:
            if await outputs.add_one(db, output):
                await runs.note_done(db, run.id)
        return None

    missing = await recipes.missing(db, naming.id, run.samples, run.id)
    return Work(recipe.endpoint, [partial(generate, *place) for place in missing])


async def answer(chat: Chat, recipe: Recipe, conversation: Conversation, sample: int = 0) -> Completion:
    sampling = recipe.sampling
    if sampling.seed is not None:  # With one seed, all samples would be the same.
        sampling = replace(sampling, seed=sampling.seed + sample)
    messages = [
        {"role": each.role, "content": each.content} for each in _instructed(conversation, recipe.system_prompt)
    ]
    return await chat.complete(recipe.model, messages, sampling)


def _instructed(conversation: Conversation, system_prompt: str) -> Conversation:
    """Many chat templates take one system message only, so a prompt's own follows the variant's within it."""
    if not system_prompt.strip():
        return conversation
    if conversation[0].role == "system":
        return (Message("system", f"{system_prompt}\n\n{conversation[0].content}"), *conversation[1:])
    return (Message("system", system_prompt), *conversation)
