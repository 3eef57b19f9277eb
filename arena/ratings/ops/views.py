"""Other ways to look at the standings."""

from msgspec.structs import replace

from arena.arenas.dataset import Dataset, Filters
from arena.arenas.ops.access import found, reading
from arena.arenas.queries import criteria, log, outputs, prompts, snapshots, variants, voters
from arena.errors import InvalidInput
from arena.ratings.ops.analyses import analysed, criterion_of
from arena.ratings.ops.leaderboard import human_standings
from arena.ratings.queries import comments
from arena.ratings.structs import Expenses, FilterChoices, History, Matrix, Profile, PromptResult, Standings
from arena.ratings.views import expenses_of, history_of, matrix_of, surprises
from arena.records import DEFAULT_CRITERION, transcript
from arena.runtime import Caller

_PROMPTS_SHOWN = 5
_EXCERPT = 140


async def by_criterion(caller: Caller, name: str, filters: Filters) -> list[Standings]:
    """A board for each criterion that has votes."""
    async with reading(caller, name, "viewer", filters.snapshot) as (db, arena):
        voted_on = [stored.criterion.name for stored in await criteria.of_arena(db, arena.id) if stored.has_votes]
    boards = [await human_standings(caller, name, replace(filters, criterion=each)) for each in voted_on]
    return [board for board in boards if board.standings]


async def matrix(caller: Caller, name: str, filters: Filters) -> Matrix:
    raw = replace(filters, style=False)
    return (await analysed(caller, name, raw, "matrix", lambda dataset, _: matrix_of(dataset))).value


async def history(caller: Caller, name: str, filters: Filters, *, weekly: bool = False) -> History:
    def refit(dataset: Dataset, baseline: str | None) -> History:
        return history_of(dataset, style=filters.style, baseline=baseline, weekly=weekly)

    # Each moment carries its own time, so an older history is still a true one.
    return (await analysed(caller, name, filters, ("history", weekly), refit, may_be_stale=True)).value


async def expenses(caller: Caller, name: str, filters: Filters) -> Expenses:
    async with reading(caller, name, "viewer", filters.snapshot) as (db, arena):
        amounts = await outputs.mean_amounts(db, arena.id, filters.category)
    board = await human_standings(caller, name, filters)
    return Expenses(**{kind: expenses_of(board, means) for kind, means in amounts.items()}, warnings=board.warnings)


async def filter_choices(caller: Caller, name: str, filters: Filters) -> FilterChoices:
    async with reading(caller, name, "viewer", filters.snapshot) as (db, arena):
        names = [each.criterion.name for each in await criteria.of_arena(db, arena.id)] or [DEFAULT_CRITERION]
        return FilterChoices(
            criterion=await criterion_of(db, arena.id, filters.criterion),
            criteria=names,
            has_trade_offs=len(names) > 1 or await outputs.have_amounts(db, arena.id),
            variant_ids={variant.name: variant.id for variant in await variants.namings(db, arena.id)},
            categories=await prompts.categories(db, arena.id),
            has_exposed_prompts=bool(await prompts.exposed_ids(db, arena.id)),
            voters=await voters.names(db, arena.id) if arena.role == "owner" else [],
            snapshots=[each.name for each in await snapshots.of_arena(db, arena.id)],
        )


async def voter_names(caller: Caller, name: str) -> list[str]:
    async with reading(caller, name, "owner") as (db, arena):
        return await voters.names(db, arena.id)


async def profile(caller: Caller, name: str, variant_id: int, filters: Filters) -> Profile:
    if filters.snapshot:
        raise InvalidInput("A snapshot has no profiles. Ask it for standings, or compare two variants.")
    async with reading(caller, name, "owner") as (db, arena):
        variant = found(await variants.find(db, arena.id, variant_id), "such variant").name
        remarks = await comments.on_variant(db, arena.id, variant_id, caller.user.id)

    ranked, _ = await analysed(caller, name, filters, ("prompts", variant), lambda votes, _: surprises(votes, variant))
    best = [each for each in ranked[:_PROMPTS_SHOWN] if each.observed > each.expected]
    worst = [each for each in ranked[::-1][:_PROMPTS_SHOWN] if each.observed < each.expected]
    results = {}
    async with caller.database.connection() as db:
        for each in best + worst:
            prompt = found(await prompts.find(db, arena.id, each.prompt), "such prompt any more")
            if prompt.sealed:
                await log.add_look(db, arena.id, caller.user, "read the best and worst prompts of", variant)
            excerpt = transcript(prompt.messages or ())[:_EXCERPT]
            results[each] = PromptResult(prompt.id, prompt.prompt_id, excerpt, each.votes, each.observed, each.expected)

    rows = (await human_standings(caller, name, filters)).standings
    head_to_head = await matrix(caller, name, filters)
    return Profile(
        variant=variant,
        standing=next((row for row in rows if row.variant == variant), None),
        meetings=[each for each in head_to_head.meetings if each.variant == variant],
        best_prompts=[results[each] for each in best],
        worst_prompts=[results[each] for each in worst],
        comments=remarks,
        warnings=head_to_head.warnings,
    )
