"""Adding, listing and changing judges."""

import asyncio

from msgspec.structs import replace

from arena.arenas.ops.access import found, managing, reading
from arena.arenas.queries import criteria
from arena.arenas.queries import outputs as images
from arena.arenas.structs import Arena
from arena.base.names import checked_name
from arena.base.wording import quoted
from arena.db.connection import Connection
from arena.endpoints.ops.endpoints import checked_use
from arena.errors import Conflict, InvalidInput
from arena.judges.checks import checker_of
from arena.judges.queries import judges
from arena.judges.structs import Judge, JudgeChanges, ModelRule, NewJudge
from arena.ratings.ops.analyses import criterion_of
from arena.runtime import Caller

_ONLY_MODELS = "Only a judge that is a language model has an endpoint."


async def every(caller: Caller, name: str) -> list[Judge]:
    async with reading(caller, name, "viewer") as (db, arena):
        return [_as_seen(judge, arena) for judge in await judges.of_arena(db, arena.id)]


async def get(caller: Caller, name: str, judge_id: int) -> Judge:
    async with reading(caller, name, "viewer") as (db, arena):
        return _as_seen(await _judge(db, arena, judge_id), arena)


async def add(caller: Caller, name: str, new: NewJudge) -> Judge:
    async with managing(caller, name) as (db, arena):
        judge_name, rule = checked_name(new.name, "The judge's name"), new.rule
        if await judges.named(db, arena.id, judge_name):
            raise Conflict(f"There is already a judge named {quoted(judge_name)}. A changed rule needs a new name.")
        if isinstance(rule, ModelRule):
            caller.settings.check("max_text_bytes", len(rule.rubric.encode()), "The rubric")
            await checked_use(db, new.endpoint, rule.sampling)
            rule = await _settled(db, arena.id, rule)
        elif new.endpoint:
            raise InvalidInput(_ONLY_MODELS)
        elif (medium := await images.medium_of(db, arena.id)) and not medium.is_prose:
            raise Conflict(f"Program checks read text. For {medium.many}, import a result for each output.")
        else:
            await asyncio.to_thread(checker_of, rule)
        return await _judge(
            db,
            arena,
            await judges.add(db, arena.id, judge_name, rule, new.endpoint, feeds=new.feeds, budget=new.budget),
        )


async def change(caller: Caller, name: str, judge_id: int, changes: JudgeChanges) -> Judge:
    async with managing(caller, name) as (db, arena):
        judge = replace(await _judge(db, arena, judge_id), **changes.given())
        if "endpoint" in changes.given():
            if not isinstance(judge.rule, ModelRule):
                raise InvalidInput(_ONLY_MODELS)
            await checked_use(db, judge.endpoint, judge.rule.sampling)
        await judges.save(db, judge)
        return judge


async def _settled(db: Connection, arena_id: int, rule: ModelRule) -> ModelRule:
    """The question is fixed now, so that all of a judge's judgments answer the same one."""
    name = await criterion_of(db, arena_id, rule.criterion)
    asked = {each.criterion.name: each.criterion.question for each in await criteria.of_arena(db, arena_id)}
    question = checked_name(rule.question or asked.get(name) or f"Which output is better for {name}?", "The question")
    return replace(rule, model=checked_name(rule.model, "The model"), criterion=name, question=question)


async def _judge(db: Connection, arena: Arena, judge_id: int) -> Judge:
    return found(await judges.find(db, arena.id, judge_id), "such judge")


def _as_seen(judge: Judge, arena: Arena) -> Judge:
    return judge if arena.role == "owner" else replace(judge, rule=None, endpoint=None)
