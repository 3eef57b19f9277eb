"""Tell the team that a question needs their votes."""

from arena.arenas.ops.access import managing
from arena.reports.queries import deliveries
from arena.runtime import Caller
from arena.verdicts.ops import questions
from arena.voting.ops import links
from arena.voting.structs import Question


async def ask(caller: Caller, name: str, question: Question, *, notify: bool) -> Question:
    """A question that is open already goes on, so a build that is run again mails nobody twice."""
    if not await questions.ask(caller, name, question) or not notify:
        return question
    async with managing(caller, name) as (db, arena):
        link = caller.settings.link(f"/arenas/{arena.name}/vote")
        if question.candidate and question.baseline and not question.category:
            link = await links.link_for(db, caller, arena, question.candidate, question.baseline)
        if not arena.simulated:
            await deliveries.address(db, arena.id, link, caller.runtime.clock(), by_mail=bool(caller.settings.smtp_url))
    return question
