"""Point the team's votes at one question, and tell how far along it is."""

from arena.arenas.dataset import Filters
from arena.arenas.ops.access import managing, reading
from arena.arenas.queries import criteria, prompts, variants
from arena.base.names import check_known
from arena.db.connection import Connection
from arena.errors import InvalidInput
from arena.ratings.queries import own_votes
from arena.runtime import Caller
from arena.verdicts.decision import check_margin
from arena.verdicts.ops import rule
from arena.voting.queries import questions
from arena.voting.structs import Question, QuestionProgress


async def ask(caller: Caller, name: str, question: Question) -> bool:
    """Replaces the question before it. False where it is that very one, and still open."""
    async with managing(caller, name) as (db, arena):
        await _check(db, arena.id, question)
        before = await questions.find(db, arena.id)
        if before and before.question == question and question.candidate and not before.settled:
            return False
        await questions.save(db, arena.id, question)
        return True


async def end(caller: Caller, name: str) -> None:
    async with managing(caller, name) as (db, arena):
        await questions.remove(db, arena.id)


async def progress(caller: Caller, name: str) -> QuestionProgress | None:
    async with reading(caller, name, "voter") as (db, arena):
        if (asked := await questions.find(db, arena.id)) is None:
            return None
        votes = await questions.votes_so_far(db, arena.id, await own_votes.of_user(db, arena.id, caller.account_id))
        first_asked = [each.criterion.name for each in await criteria.of_arena(db, arena.id) if each.criterion.asked]
        categories = await prompts.categories(db, arena.id)

    question = asked.question
    shown = question if arena.role == "owner" else None
    if not (question.candidate and question.baseline):
        return QuestionProgress(votes, max(question.votes_wanted - votes, 0), votes >= question.votes_wanted, shown)
    if question.category and question.category not in categories:
        return QuestionProgress(votes, None, False, shown)
    has_rule = bool((await rule.get(caller.runtime.operator, name)).margins)
    filters = Filters(criterion=None if has_rule else next(iter(first_asked), None), category=question.category)
    if not asked.settled:
        # Every voting page asks for this again and again, so all share one verdict, and it leaves out the checks.
        two, operator = (question.candidate, question.baseline), caller.runtime.operator
        verdict = await rule.decide(operator, name, *two, filters, question.margin, shared=True, checks=False)
        if verdict.verdict == "undecided":
            return QuestionProgress(votes, verdict.more_votes, False, shown)
        async with caller.database.connection() as db:
            await questions.settle(db, arena.id, asked)
    return QuestionProgress(votes, 0, True, shown)


async def _check(db: Connection, arena_id: int, question: Question) -> None:
    pair = [name for name in (question.candidate, question.baseline) if name is not None]
    if len(set(pair)) == 1 or not (pair or question.category):
        raise InvalidInput("A question needs a candidate and a different baseline, or a category, or all three.")
    check_margin(question.margin)
    if question.votes_wanted < 1:
        raise InvalidInput("The votes wanted must be one or more.")
    if question.category is not None:
        check_known("category", question.category, await prompts.categories(db, arena_id))
    for name in pair:
        matches = (await variants.page(db, arena_id, 0, name)).items
        if not (matches and matches[0].status != "retired" and matches[0].outputs):
            raise InvalidInput(f"{name!r} is retired or has no outputs, so voters would never see it.")
