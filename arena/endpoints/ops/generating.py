"""Fill in a variant's missing outputs."""

import asyncio
from functools import partial

from msgspec.structs import asdict, replace

from arena.arenas.ops.access import found
from arena.arenas.ops.outputs import new_output, part_for_a_model
from arena.arenas.queries import outputs, prompts, variants
from arena.arenas.queries.outputs import Key, NewOutput
from arena.base.wording import numbered
from arena.db.connection import Connection
from arena.endpoints.chat import Chat
from arena.endpoints.ops.runs import Step, storing
from arena.endpoints.queries import recipes, runs
from arena.endpoints.structs import Completion, Recipe
from arena.errors import CallFailed
from arena.media.text.masking import Masker
from arena.media.text.medium import TEXT
from arena.records import Conversation, Message
from arena.runtime import Runtime


async def steps(db: Connection, runtime: Runtime, run: runs.Held) -> list[Step]:
    naming = next(each for each in await variants.namings(db, run.arena_id) if each.id == run.variant_id)
    recipe = found(await recipes.find(db, naming.id), "such variant")
    masker = Masker(naming.every_name, naming.aliases)

    async def generate(prompt_id: int, sample: int, chat: Chat, calling: asyncio.Semaphore) -> CallFailed | None:
        async with calling:
            async with runtime.database.connection() as db:
                if (task := await prompts.task(db, prompt_id)) is None:
                    return None
                image = await part_for_a_model(db, task[1])
                passages = await outputs.shared_contexts(db, prompt_id)
            asked = _with_passages(task[0] or (Message("user", ""),), passages)
            try:
                completion = await answer(chat, recipe, asked, sample, image)
            except CallFailed as failure:
                async with storing(runtime, run) as db:
                    await runs.note_failure(db, run.id, prompt_id, sample, str(failure))
                return failure
        output = await asyncio.to_thread(generated_output, (naming.id, prompt_id, sample), completion, masker)
        async with storing(runtime, run) as db:
            if await prompts.task(db, prompt_id) and await outputs.add_one(
                db, output._replace(contexts=passages or None)
            ):
                await runs.note_done(db, run.id)
        return None

    missing = await recipes.missing(db, naming.id, run.samples, run.id)
    return [partial(generate, *place) for place in missing]


async def answer(
    chat: Chat, recipe: Recipe, conversation: Conversation, sample: int = 0, image: object = None
) -> Completion:
    """`image` is a part of a message, and goes before the user's first words."""
    sampling = recipe.sampling
    if sampling.seed is not None:  # With one seed, all samples would be the same.
        sampling = replace(sampling, seed=sampling.seed + sample)
    messages: list[dict[str, object]] = [asdict(each) for each in _instructed(conversation, recipe.system_prompt)]
    if image:
        first = next((each for each in messages if each["role"] == "user"), messages[-1])
        first["content"] = [image, *([{"type": "text", "text": first["content"]}] if first["content"] else [])]
    return await chat.complete(recipe.model, messages, sampling)


def _with_passages(conversation: Conversation, passages: tuple[str, ...]) -> Conversation:
    *earlier, last = conversation
    return (*earlier, Message(last.role, f"{numbered(passages)}\n\n{last.content}")) if passages else conversation


def _instructed(conversation: Conversation, system_prompt: str) -> Conversation:
    """Many chat templates take one system message only, so a prompt's own follows the variant's within it."""
    if not system_prompt.strip():
        return conversation
    if conversation[0].role == "system":
        return (Message("system", f"{system_prompt}\n\n{conversation[0].content}"), *conversation[1:])
    return (Message("system", system_prompt), *conversation)


def generated_output(
    key: Key, completion: Completion, masker: Masker, later_turns: Conversation | None = None
) -> NewOutput:
    return new_output(key, TEXT, completion.text, masker, later_turns, cut_off=completion.cut_off)._replace(
        latency_ms=completion.latency_ms,
        prompt_tokens=completion.prompt_tokens,
        completion_tokens=completion.completion_tokens,
    )
