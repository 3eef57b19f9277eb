"""The audit, and the remedies."""

from litestar import delete, get, post, put
from litestar.params import FromPath, FromQuery, JSONBody

from arena.audit.findings import Audit, Drop, Exclusion, NewExclusion, Reason
from arena.audit.ops import reading, remedies
from arena.audit.scan.structs import Scan, Secrets
from arena.audit.structs import Agreement, Change, CrossView, Thresholds
from arena.web.requests import Calling, Filtering, Number, parsed

_ARENA = "/arenas/{arena:str}"


@get(f"{_ARENA}/audit", summary="Audit an arena")
async def audit(caller: Calling, arena: FromPath[str], criterion: FromQuery[str | None] = None) -> Audit:
    """It is run again first, if the arena has changed since the last one."""
    return await reading.audit(caller, arena, criterion)


@put(f"{_ARENA}/findings/{{id:int}}/dismissal", status_code=204, summary="Dismiss a finding")
async def dismiss(caller: Calling, arena: FromPath[str], id: FromPath[int], data: JSONBody[Reason]) -> None:
    """It comes back if it grows worse, or spreads to other prompts."""
    await reading.dismiss(caller, arena, id, data.reason)


@delete(f"{_ARENA}/findings/{{id:int}}/dismissal", summary="Bring back a finding")
async def bring_back(caller: Calling, arena: FromPath[str], id: FromPath[int]) -> None:
    await reading.dismiss(caller, arena, id, None)


@get(f"{_ARENA}/thresholds")
async def get_thresholds(caller: Calling, arena: FromPath[str]) -> Thresholds:
    return await reading.thresholds(caller, arena)


@put(f"{_ARENA}/thresholds")
async def set_thresholds(caller: Calling, arena: FromPath[str], data: JSONBody[Thresholds]) -> Thresholds:
    """One that is left out returns to its default."""
    return await reading.set_thresholds(caller, arena, data)


@get(f"{_ARENA}/agreement", summary="Get how far the team agrees")
async def agreement(caller: Calling, arena: FromPath[str], criterion: FromQuery[str | None] = None) -> Agreement:
    return await reading.agreement(caller, arena, criterion)


@get(f"{_ARENA}/cross-view", summary="Get places across categories, arenas and benchmarks")
async def cross_view(caller: Calling, arena: FromPath[str], criterion: FromQuery[str | None] = None) -> CrossView:
    return await reading.cross_view(caller, arena, criterion)


@get(f"{_ARENA}/secrets", summary="Get what a scan looks for")
async def secrets(caller: Calling, arena: FromPath[str]) -> Secrets:
    """The sealed prompts, their references and the canary. This is logged."""
    return await reading.secrets(caller, arena)


@post(f"{_ARENA}/scans", status_code=204, summary="Add the result of a scan")
async def add_scan(caller: Calling, arena: FromPath[str], data: JSONBody[Scan]) -> None:
    """It replaces earlier scans of the same files."""
    await reading.add_scan(caller, arena, data)


@get(f"{_ARENA}/what-if", summary="Get what an exclusion or a cap would change")
async def what_if(
    caller: Calling,
    arena: FromPath[str],
    filters: Filtering,
    without_voter: FromQuery[str | None] = None,
    without_prompt: FromQuery[str | None] = None,
    voter_cap: Number = "",
) -> Change:
    cap = parsed("voter_cap", voter_cap, float)
    return await remedies.what_if(caller, arena, filters, without_voter, without_prompt, cap)


@get(f"{_ARENA}/exclusions")
async def list_exclusions(caller: Calling, arena: FromPath[str]) -> list[Exclusion]:
    return await remedies.every(caller, arena)


@post(f"{_ARENA}/exclusions", summary="Exclude a voter's or a prompt's votes")
async def exclude(caller: Calling, arena: FromPath[str], data: JSONBody[NewExclusion]) -> Exclusion:
    return await remedies.exclude(caller, arena, data)


@post(f"{_ARENA}/dropped-prompts", summary="Drop prompts with their votes")
async def drop_prompts(caller: Calling, arena: FromPath[str], data: JSONBody[Drop]) -> list[Exclusion]:
    """Retires them and excludes their votes, all or none. Nothing is deleted. The answer is the new exclusions."""
    return await remedies.drop(caller, arena, data)


@delete(f"{_ARENA}/exclusions/{{id:int}}", status_code=200)
async def lift_exclusion(caller: Calling, arena: FromPath[str], id: FromPath[int]) -> Exclusion:
    """Its record stays."""
    return await remedies.lift(caller, arena, id)


@get(f"{_ARENA}/leaks", summary="List the prompts that scans found leaked")
async def list_leaks(caller: Calling, arena: FromPath[str]) -> list[str]:
    return await remedies.leaks(caller, arena)


@delete(f"{_ARENA}/leaks", summary="Mark prompts as not leaked")
async def forget_leaks(caller: Calling, arena: FromPath[str], prompt_id: FromQuery[str | None] = None) -> None:
    """This prompt, or all of them. Their votes count again."""
    await remedies.forget_leaks(caller, arena, prompt_id)
