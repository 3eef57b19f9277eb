"""What an owner sees of the audit, and sets for it."""

from collections.abc import Callable

from arena.arenas.dataset import Dataset, Filters
from arena.arenas.ops.access import found, managing, reading, writing
from arena.arenas.queries import log, outputs, voters
from arena.arenas.structs import Arena
from arena.audit import consensus
from arena.audit.findings import ABOUT_OUTPUTS, Audit, Dismissal, KnownFinding
from arena.audit.ops import running
from arena.audit.queries import audits, inputs, scans
from arena.audit.scan.structs import Scan, Secrets
from arena.audit.structs import Agreement, CrossView, Thresholds
from arena.base.names import checked_name
from arena.base.wording import counted, listed
from arena.db import locks
from arena.db.connection import Connection
from arena.ratings.ops.analyses import criterion_of, planned
from arena.runtime import Caller


async def audit(caller: Caller, name: str, criterion: str | None = None, *, fresh: bool = True) -> Audit:
    """Unless `fresh`, the last one will do."""
    arena, criterion, last = await _last(caller, name, criterion, fresh)
    async with caller.database.transaction() as db:
        findings = await audits.findings(db, arena.id, caller.runtime.clock(), criterion=criterion)
        await _note_examples(db, caller, arena, findings)
    return Audit(
        criterion=criterion,
        made_at=last.made_at,
        findings=[each for each in findings if not each.dismissal],
        dismissed=[each for each in findings if each.dismissal],
        skipped=last.skipped,
    )


async def cross_view(caller: Caller, name: str, criterion: str | None = None) -> CrossView:
    return (await _last(caller, name, criterion, fresh=True))[2].cross_view


async def agreement(caller: Caller, name: str, criterion: str | None = None) -> Agreement:
    async def plan(db: Connection, arena: Arena, dataset: Dataset) -> Callable[[], Agreement]:
        categories = {each.id: each.category for each in await inputs.prompts(db, arena.id) if each.category}
        return lambda: consensus.agreement(dataset, categories)

    filters = Filters(criterion=criterion, all_prompts=True)
    return (await planned(caller, name, filters, "agreement", plan, may_be_stale=True)).value


async def finding(caller: Caller, name: str, finding_id: int) -> KnownFinding:
    async with reading(caller, name, "owner") as (db, arena):
        return await _finding(db, caller, arena, finding_id)


async def dismiss(caller: Caller, name: str, finding_id: int, reason: str | None) -> None:
    """With no reason, a dismissed finding is brought back."""
    async with writing(caller, name, "owner") as (db, arena):
        known, dismissal = await _finding(db, caller, arena, finding_id), None
        subject = known.subject
        about = f"{known.kind} {listed([*subject.variants, *subject.voters, *subject.categories])}".strip()
        if reason is not None:
            dismissal = Dismissal(
                reason=checked_name(reason, "The reason"),
                actor=caller.user.email,
                at=caller.runtime.clock(),
                severity=known.severity,
                prompts=known.subject.prompts,
            )
            about += f": {dismissal.reason}"
        await audits.set_dismissal(db, known.id, dismissal)
        await log.add(db, arena.id, caller.user, f"{'dismissed' if dismissal else 'brought back'} the finding", about)


async def thresholds(caller: Caller, name: str) -> Thresholds:
    async with reading(caller, name, "owner") as (db, arena):
        return await audits.thresholds(db, arena.id)


async def set_thresholds(caller: Caller, name: str, chosen: Thresholds) -> Thresholds:
    async with managing(caller, name) as (db, arena):
        if chosen != await audits.thresholds(db, arena.id):
            await audits.set_thresholds(db, arena.id, chosen)
            await log.add(db, arena.id, caller.user, "changed the thresholds of", "the audit")
        return chosen


async def secrets(caller: Caller, name: str) -> Secrets:
    async with reading(caller, name, "owner") as (db, arena):
        await log.add(db, arena.id, caller.user, "fetched, for a scan,", "the sealed prompts")
        return await scans.secrets(db, arena.id)


async def add_scan(caller: Caller, name: str, scan: Scan) -> None:
    async with managing(caller, name) as (db, arena):
        await scans.add(db, arena.id, scan)
        await log.add(
            db, arena.id, caller.user, "scanned", f"{listed(scan.files, 3)} ({counted(scan.hit_count, 'hit')})"
        )


async def _last(caller: Caller, name: str, asked: str | None, fresh: bool) -> tuple[Arena, str, audits.Last]:
    async with reading(caller, name, "owner") as (db, arena):
        criterion = await criterion_of(db, arena.id, asked)
        last, others = await audits.last(db, arena.id, criterion), await inputs.related_arenas(db, arena.id)
    # An audit that was set beside an arena which a new owner may not read must not be shown to them.
    if fresh or last is None or last.stamp.revision == audits.OUTDATED or last.stamp.others.keys() != others.keys():
        await running.refresh(caller.runtime, arena.id, name, criterion)
        async with caller.database.connection() as db:
            last = await audits.last(db, arena.id, criterion)
    return arena, criterion, found(last, "audit, as the arena has just been purged. Ask again")


async def _finding(db: Connection, caller: Caller, arena: Arena, finding_id: int) -> KnownFinding:
    return found(await audits.findings(db, arena.id, caller.runtime.clock(), finding_id=finding_id), "such finding")[0]


async def _note_examples(db: Connection, caller: Caller, arena: Arena, findings: list[KnownFinding]) -> None:
    """Examples are logged like any other look, and those of outputs come with their variants' names."""
    if any(each.evidence.examples for each in findings):
        await log.add_look(db, arena.id, caller.user, "read", "the audit's examples")
    named = [
        (variant, example.prompt_id)
        for each in findings
        if each.kind in ABOUT_OUTPUTS
        for variant in each.subject.variants
        for example in each.evidence.examples
    ]
    if named and caller.account_id:
        await locks.voter(db, arena.id, caller.account_id)
        voter_id = await voters.of_user(db, arena.id, caller.account_id)
        await voters.add_sightings(db, voter_id, await outputs.ids_by_names(db, arena.id, named))
