"""Read all that a report is made from. One that is stored reads a snapshot, which it takes first."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from itertools import chain, count
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from arena.arenas.dataset import Dataset, Filters
from arena.arenas.ops import snapshots
from arena.arenas.ops.access import admit, as_of, found, reading
from arena.arenas.queries import criteria, prompts, variants, voters
from arena.arenas.queries import snapshots as stored_snapshots
from arena.audit.queries import audits
from arena.db.connection import Connection
from arena.errors import Conflict
from arena.evaluator.queries import forecasts
from arena.explanations import ops as explanations
from arena.explanations.plain_words import in_brief
from arena.ratings.leaderboard import board_of
from arena.ratings.ops.analyses import criterion_of, dataset_of
from arena.ratings.queries import own_votes
from arena.ratings.queries.own_votes import Withheld
from arena.ratings.structs import Standings
from arena.reports import changes
from arena.reports.ops import contenders
from arena.reports.queries import archive, contents
from arena.reports.structs import Report, ReportedVotes, Section
from arena.reports.writing import Boards, Facts, Occasion, report_of
from arena.runtime import Caller
from arena.verdicts.queries import rule_margins


class Made(NamedTuple):
    report: Report
    votes: ReportedVotes  # For the next report to be set against.
    variant_ids: dict[str, int]


async def fresh(caller: Caller, name: str, until: datetime, week: str | None = None, *, stored: bool = True) -> Made:
    """All members can read a report, so it has everybody's votes in complete batches only."""
    snapshot = await _take_snapshot(caller, name, until, week) if stored else None
    occasion = await _occasion(caller, name, until, week, snapshot)
    facts = await _facts(caller, name, occasion)
    decided = occasion.before.decision if occasion.before else None
    shipped = decided.candidate if decided and decided.action == "ship" else None
    compared = await contenders.compare(caller, name, Filters(snapshot=snapshot), facts, shipped)
    report = await asyncio.to_thread(report_of, occasion, facts, compared)
    report = replace(report, sections=[*await _why(caller, name, report), *report.sections])
    return Made(report, changes.reported(facts.votes, facts.datasets[0]), facts.variant_ids)


async def _why(caller: Caller, name: str, report: Report) -> list[Section]:
    """For the contender that the report opens with, unless it is broken."""
    if not report.contenders or (first := report.contenders[0]).source == "checks":
        return []
    filters = Filters(criterion=first.criterion, snapshot=report.snapshot)
    found = await explanations.explain(caller, name, first.variant, first.baseline, filters, quotes=False, shared=True)
    sentences = in_brief(found)
    return [Section(f"Why: {first.variant} against {first.baseline}", sentences)] if sentences else []


async def votes_of(caller: Caller, name: str, report: Report) -> ReportedVotes | None:
    """None where the report's snapshot has been purged, or it never had one."""
    async with reading(caller, name, "viewer") as (db, arena):
        if not (report.snapshot and await stored_snapshots.find(db, arena.id, report.snapshot)):
            return None
    async with as_of(caller, name, report.snapshot) as db:
        criterion, withheld = report.standings.criterion, await own_votes.of_everyone(db, arena.id)
        votes = await contents.stored_votes(db, await criteria.id_of(db, arena.id, criterion), withheld)
        return changes.reported(votes, await dataset_of(db, arena.id, Filters(criterion=criterion), withheld))


async def _take_snapshot(caller: Caller, name: str, until: datetime, week: str | None) -> str:
    """A weekly one leaves votes after its time to the next, unless a report has told of them already."""
    async with reading(caller, name, "owner") as (db, arena):
        cited = await archive.cited_snapshots(db, arena.id)  # Also those that were purged.

    async def omit(db: Connection) -> Withheld:
        withheld = await own_votes.of_everyone(db, arena.id)
        later = await contents.unreported_after(db, arena.id, until) if week else []
        return withheld._replace(cast=[*withheld.cast, *later])

    stem = f"report-{week or until.date()}"
    names = (each for each in chain([stem], (f"{stem}-{number}" for number in count(2))) if each not in cited)
    while True:
        with suppress(Conflict):  # Taken by an earlier report of that day, by an owner, or before a crash.
            return (await snapshots.take(caller, name, next(names), omit)).name


async def _occasion(caller: Caller, name: str, until: datetime, week: str | None, snapshot: str | None) -> Occasion:
    async with as_of(caller, name, None) as db:
        arena = await admit(db, caller, name, "viewer")
        criterion, withheld = await criterion_of(db, arena.id, None), await own_votes.of_everyone(db, arena.id)
        reported = await archive.reported_votes(db, arena.id, criterion)
        of_others = set(withheld.cast) - set((await own_votes.of_user(db, arena.id, caller.account_id)).cast)
        names = {each.id: each.name for each in await variants.namings(db, arena.id)}
        last, ids_then = await archive.last_published(db, arena.id) or (None, {})
        today = {old: names[id] for old, id in ids_then.items() if id in names}
        return Occasion(
            week=week,
            until=until,
            zone=found(await archive.planned(db, arena.id), "such arena").schedule.zone,
            snapshot=snapshot,
            waiting=await contents.people_cast(db, await criteria.id_of(db, arena.id, criterion), list(of_others)),
            before=changes.renamed(last, today) if last else None,
            today=today,
            gone=[old for old in ids_then if old not in today],
            # An older release reported votes before their batch was complete.
            reported=ReportedVotes(*(ids[~np.isin(ids, withheld.cast)] for ids in reported)),
            findings=await audits.findings(db, arena.id, until, criterion=criterion),
        )


async def _facts(caller: Caller, name: str, occasion: Occasion) -> Facts:
    async with as_of(caller, name, occasion.snapshot) as db:
        arena = await admit(db, caller, name, "viewer")
        withheld = await own_votes.of_everyone(db, arena.id)

        async def read(criterion: str, without: Sequence[int] = ()) -> Dataset:
            hidden = withheld._replace(cast=[*withheld.cast, *without])
            return await dataset_of(db, arena.id, Filters(criterion=criterion, snapshot=occasion.snapshot), hidden)

        async def fit(dataset: Dataset) -> Standings:
            return (await asyncio.to_thread(board_of, dataset, baseline=arena.baseline)).standings

        main, rule = await criterion_of(db, arena.id, None), await rule_margins(db, arena.id)
        voted_on = [each.criterion.name for each in await criteria.of_arena(db, arena.id) if each.has_votes]
        read_all = [await read(each) for each in dict.fromkeys([main, *rule, *voted_on])]
        in_report = [each for each in read_all if each.votes or each.criterion in (main, *rule)]
        boards = Boards({each.criterion: await fit(each) for each in in_report}, [])
        criterion_id, before = await criteria.id_of(db, arena.id, main), occasion.before
        votes, earlier_prompts = (
            await contents.stored_votes(db, criterion_id, withheld),
            before.prompts if before else None,
        )
        is_new = changes.are_new(votes, occasion.reported)
        on_new_prompt = votes.prompt > (earlier_prompts.last_id if earlier_prompts else np.inf)
        for without in (is_new, is_new & on_new_prompt) if before else ():
            boards.between.append(
                await fit(await read(main, votes.id[without].tolist())) if without.any() else boards.main
            )
        return Facts(
            arena=arena,
            lineup=await contents.lineup(db, arena),
            variant_ids={each.name: each.id for each in await variants.namings(db, arena.id)},
            rule=rule,
            datasets=in_report,
            boards=boards,
            votes=votes,
            prompts=await contents.prompt_set(db, arena.id, earlier_prompts),
            categories=await prompts.by_category(db, arena.id),
            voters=await voters.by_id(db, arena.id),
            record=await forecasts.on_record(db, criterion_id),
        )
