"""Gather all that an audit reads, from one snapshot of the database."""

import asyncio

from arena.arenas.ops.access import admit
from arena.arenas.queries import criteria, variants, voters
from arena.arenas.snapshot import Filters, Snapshot
from arena.arenas.structs import Arena
from arena.audit.queries import inputs, scans
from arena.audit.structs import AuditInputs
from arena.db.connection import Connection
from arena.evaluator.forecasts import track_record
from arena.evaluator.queries import corpora, evaluators, forecasts
from arena.imports.queries import imports
from arena.judges.judgments import votes_of
from arena.judges.ops.cards import all_judgments
from arena.ratings.held_out import held_out
from arena.ratings.leaderboard import board_of
from arena.ratings.ops.analyses import snapshot_of
from arena.ratings.queries import own_votes
from arena.ratings.structs import Standings
from arena.runtime import Runtime


async def audit_inputs_of(db: Connection, runtime: Runtime, name: str, criterion: str) -> AuditInputs:
    arena = await admit(db, runtime.operator, name, "owner")
    withheld = await own_votes.of_everyone(db, arena.id)
    snapshot = await snapshot_of(db, arena.id, Filters(criterion=criterion, all_prompts=True), withheld)
    criterion_id = await criteria.id_of(db, arena.id, criterion)
    prompts, evaluator = await inputs.prompts(db, arena.id), await evaluators.current(db, criterion_id)
    judged = await all_judgments(db, arena.id, criterion, feeding=False)
    recorded = await forecasts.recorded(db, criterion_id)
    outside: dict[str, dict[str, float]] = {}
    for (benchmark, variant), score in (await imports.benchmark_scores(db, arena.id)).items():
        outside.setdefault(benchmark, {})[variant] = score
    return AuditInputs(
        corpus=await corpora.read(db, arena.id, snapshot),
        voter_names=await voters.by_id(db, arena.id),
        seconds=await inputs.seconds(db, criterion_id, withheld),
        open_prompts=snapshot.open_prompts,
        retired_prompts=frozenset(each.id for each in prompts if each.is_resting),
        categories={each.id: each.category for each in prompts if each.category},
        dealt={each.id: each.dealt for each in prompts},
        authors=await inputs.authors(db, arena.id),
        names={each.name: each.every_name for each in await variants.namings(db, arena.id)},
        judges=await asyncio.to_thread(
            lambda: {name: votes_of(each, snapshot.outputs) for name, each in judged.items()}
        ),
        predictions=track_record(await _board(snapshot), recorded) if recorded else [],
        card=evaluator.card if evaluator else None,
        tries=await forecasts.tries(db, arena.id),
        benchmarks=outside,
        scans=await scans.of_arena(db, arena.id),
        other_arenas={
            other: await _board_of_other(db, await admit(db, runtime.operator, other, "owner"))
            for other in await inputs.related_arenas(db, arena.id)
        },
    )


async def _board_of_other(db: Connection, arena: Arena) -> Standings:
    return await _board(await snapshot_of(db, arena.id, Filters(), await own_votes.of_everyone(db, arena.id)))


async def _board(snapshot: Snapshot) -> Standings:
    return await asyncio.to_thread(lambda: board_of(held_out(snapshot)).standings)
