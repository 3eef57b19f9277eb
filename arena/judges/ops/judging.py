"""Ask a language model for its judgments."""

import asyncio
from collections.abc import Mapping
from functools import partial

import numpy as np

from arena.arenas.ops.access import found, managing, reading
from arena.arenas.ops.outputs import (
    masked_messages,
    masker_of,
    part_for_a_model,
    shown_passages,
    shown_steps,
    without_margins,
)
from arena.arenas.queries import criteria, outputs, prompts
from arena.base.arrays import Ints
from arena.base.wording import numbered, quoted
from arena.db import locks
from arena.db.connection import Connection
from arena.endpoints.chat import Chat, Messages
from arena.endpoints.ops.endpoints import checked_use
from arena.endpoints.ops.runs import Step, existing, log_sending, storing
from arena.endpoints.queries import runs
from arena.endpoints.structs import JudgingOrder, JudgingPlan, Run
from arena.errors import CallFailed, Conflict
from arena.judges import instructions
from arena.judges.pairings import Call, calls_wanted, cycle_pairs
from arena.judges.queries import judges, judgments
from arena.judges.structs import Judge, ModelRule
from arena.media.text.answers import answer_of
from arena.media.text.masking import Masker
from arena.records import Winner, as_messages, transcript
from arena.runtime import Caller, Runtime


async def model_judge(db: Connection, arena_id: int, judge_id: int) -> tuple[Judge, ModelRule]:
    judge = found(await judges.find(db, arena_id, judge_id), "such judge")
    if not isinstance(judge.rule, ModelRule):
        raise Conflict(f"{quoted(judge.name)} is not a language model, so it needs no run.")
    return judge, judge.rule


async def plan(db: Connection, arena_id: int, judge_id: int, cap: int) -> JudgingPlan:
    _, rule = await model_judge(db, arena_id, judge_id)
    asked = await judgments.asked(db, judge_id, 0)
    wanted = await _calls(db, arena_id, rule, asked)
    calls = min(len(wanted), cap)
    if 0 < calls < len(wanted) and wanted[calls] == wanted[calls - 1][::-1]:  # One order alone is no judgment.
        calls -= 1
    return JudgingPlan(calls, len(wanted) - calls, len(asked))


async def steps(db: Connection, runtime: Runtime, run: runs.Held) -> list[Step]:
    judge, rule = await model_judge(db, run.arena_id, run.judge_id or 0)
    masker = await masker_of(db, run.arena_id)

    async def store(call: Call, prompt_id: int, winner: Winner | None, cause: str, failed_in: int | None) -> None:
        async with storing(runtime, run) as db:
            await judgments.save(db, judge.id, rule.criterion, call, winner, failed_in)
            await (runs.note_done(db, run.id) if winner else runs.note_failure(db, run.id, prompt_id, 0, cause))

    async def ask(call: Call, chat: Chat, calling: asyncio.Semaphore) -> CallFailed | None:
        async with calling:
            async with runtime.database.connection() as db:
                pair = await outputs.side_by_side(db, *call)
                if pair is None or await prompts.is_resting(db, pair.prompt_id):
                    return None
                ids = {"task": pair.attachment_id, "output-A": pair.a.file_id, "output-B": pair.b.file_id}
                files = {name: await part_for_a_model(db, file_id) for name, file_id in ids.items() if file_id}
            messages = await asyncio.to_thread(_messages, rule, pair, files, masker)
            winner: Winner | None
            try:
                winner, cause = ("tie", "") if pair.identical else await _judgment(chat, rule, messages)
            except CallFailed as failure:
                await store(call, pair.prompt_id, None, str(failure), failed_in=run.id)
                return failure
        await store(call, pair.prompt_id, winner, cause, failed_in=None)
        return None

    calls = await _calls(db, run.arena_id, rule, await judgments.asked(db, judge.id, run.id))
    return [partial(ask, call) for call in calls[: run.calls_left]]


async def _calls(db: Connection, arena_id: int, rule: ModelRule, asked: set[Call]) -> list[Call]:
    field = await judgments.judgeable(db, arena_id)
    voted = await judgments.voted_pairs(db, await criteria.id_of(db, arena_id, rule.criterion))

    def choose() -> list[Call]:
        ids, variant, prompt = (column[field.superseded == 0] for column in (field.ids, field.variant, field.prompt))
        others = ids[np.column_stack(cycle_pairs(prompt, variant, ids))]
        return calls_wanted(_as_calls(voted[np.isin(voted, field.ids).all(axis=1)]), _as_calls(others), asked)

    return await asyncio.to_thread(choose)


def _as_calls(pairs: Ints) -> list[Call]:
    return [(first, second) for first, second in pairs.tolist()]


async def _judgment(chat: Chat, rule: ModelRule, messages: Messages) -> tuple[Winner | None, str]:
    """The judgment, or else why there is none."""
    optional = ["temperature"] if rule.sampling.temperature == 0 else []  # Reasoning models refuse this default.
    reply = await chat.complete(rule.model, messages, rule.sampling, optional=optional)
    if reply.cut_off:
        return None, "The reply was cut off. A judge with a higher max_tokens may finish."
    winner = instructions.judgment_in(answer_of(reply.text).text, material=str(messages[-1]["content"]))
    return winner, "The reply gives no clear judgment."


def _messages(rule: ModelRule, pair: outputs.SideBySide, files: Mapping[str, object], masker: Masker) -> Messages:
    """A judge sees what a voter would, and the reference too."""
    masker = masker.for_answers_to(pair.conversation)
    quoted = {"task": transcript(masked_messages(pair.conversation, masker))}
    if pair.reference:
        quoted["reference"] = masker.mask(pair.reference)
    are_shared = pair.a.contexts == pair.b.contexts
    if are_shared and pair.a.contexts:
        quoted["passages"] = numbered(shown_passages(pair.a.contexts, masker))
    for letter, side in (("A", pair.a), ("B", pair.b)):
        if side.contexts and not are_shared:
            quoted[f"passages-of-{letter}"] = numbered(shown_passages(side.contexts, masker))
        if steps := shown_steps(side.steps, masker):
            quoted[f"steps-before-{letter}"] = transcript(as_messages(steps))
        quoted[f"output-{letter}"] = masker.mask(without_margins(pair.medium.answer_in(side.text).text))
    mark = instructions.mark_for(*quoted.values())
    parts: list[object] = []
    for name, text in quoted.items():
        opening, closing = instructions.tags(name, mark)
        parts += [opening, *([files[name]] if name in files else []), text + closing]
    # Only a model that takes files takes a list of parts.
    material = [{"type": "text", "text": each} if isinstance(each, str) else each for each in parts]
    return [
        {"role": "system", "content": instructions.instructions(rule.question, rule.rubric, mark)},
        {"role": "user", "content": material if files else "".join(map(str, parts))},
    ]


async def plan_judging(caller: Caller, name: str, judge_id: int, order: JudgingOrder) -> JudgingPlan:
    async with reading(caller, name, "owner") as (db, arena):
        return await plan(db, arena.id, judge_id, order.max_calls)


async def start(caller: Caller, name: str, judge_id: int, order: JudgingOrder) -> Run:
    """While the judge has a run going, that one is returned."""
    async with managing(caller, name) as (db, arena):
        stored, rule = await model_judge(db, arena.id, judge_id)
        await checked_use(db, stored.endpoint, rule.sampling)
        if running := await runs.under_way(db, judge_id=judge_id):
            return await existing(db, arena.id, running.id)
        calls = (await plan(db, arena.id, judge_id, order.max_calls)).calls
        await log_sending(db, caller, arena.id, stored.endpoint, f"the judge {stored.name}", calls)
        return await existing(db, arena.id, await runs.add(db, arena.id, calls, order.concurrency, judge_id=judge_id))


async def due(runtime: Runtime) -> list[int]:
    async with runtime.database.connection() as db:
        return sorted({arena_id for _, arena_id in await judges.with_new_outputs(db)})


async def start_on_new_outputs(runtime: Runtime, arena_id: int) -> None:
    """The background job: each model judge takes on the arena's new variants, within its budget."""
    async with runtime.database.transaction() as db:
        await locks.contents(db, arena_id)  # No import is then half stored.
        for judge_id, _ in await judges.with_new_outputs(db, arena_id):
            judge, _rule = await model_judge(db, arena_id, judge_id)
            if calls := (await plan(db, arena_id, judge_id, await judges.take_budget(db, judge_id))).calls:
                await log_sending(db, runtime.operator, arena_id, judge.endpoint, f"the judge {judge.name}", calls)
                await runs.add(db, arena_id, calls, JudgingOrder().concurrency, judge_id=judge_id)
