"""`arena compare`, on an arena or on files."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any, get_args

import click
from msgspec.structs import replace

from arena import library
from arena.arenas.dataset import Filters
from arena.arenas.ops.access import found
from arena.base.display import as_text
from arena.base.progress import ShowProgress, showing_progress
from arena.base.wording import counted, quoted
from arena.cli import common
from arena.cli.backends import Backend, on_backend
from arena.errors import InvalidInput
from arena.explanations.plain_words import in_brief
from arena.remote import showing_training
from arena.verdicts import plain_words
from arena.verdicts.pairs import BREAKAGES
from arena.verdicts.structs import Acceptance, Evidence, Verdict
from arena.voting.structs import Question

_SECONDS_BETWEEN_LOOKS = 2


@click.command()
@click.argument("arena", metavar="ARENA|VOTES")
@click.argument("candidate")
@click.argument("baseline")
@click.option("--margin", type=float, default=0.0, metavar="POINTS", help="A smaller deficit counts as better.")
@common.criterion_option
@common.category_option
@common.snapshot_option
@common.all_prompts_option
@common.raw_option
@click.option("--source", type=click.Choice(get_args(Evidence)), help="Weigh only this kind of evidence.")
@click.option("--accept", type=click.Choice(BREAKAGES), multiple=True, help="This kind of breakage is intended.")
@common.wait_option
@click.option("--ask", is_flag=True, help="If it is undecided, ask the team for votes. With --wait, wait for them.")
@click.option("--allow-undecided", is_flag=True, help="Exit with 0 when it is undecided.")
@common.json_option
@click.option("--markdown", is_flag=True, help="Print a summary for a pull request.")
@click.option("--outputs", metavar="FILE", help="Compare on files, with no database. The first argument is the votes.")
@common.judge_files_option
@common.encoding_option
@common.answer_options
def compare(
    arena: str,
    candidate: str,
    baseline: str,
    *,
    margin: float,
    criterion: str | None,
    category: str | None,
    snapshot: str | None,
    all_prompts: bool,
    raw: bool,
    source: Evidence | None,
    accept: tuple[str, ...],
    wait: bool,
    ask: bool,
    allow_undecided: bool,
    as_json: bool,
    markdown: bool,
    outputs: str | None,
    **of_files: Any,
) -> int:
    """Is the candidate better than the baseline? Exits with 0 if better, 1 if worse and 3 if undecided."""
    filters = Filters(criterion=criterion, category=category, style=not raw, all_prompts=all_prompts, snapshot=snapshot)
    if snapshot and (ask or accept or outputs):
        raise InvalidInput("A snapshot never changes, so it takes no --ask, --accept or --outputs.")

    async def on_arena(backend: Backend, show: ShowProgress) -> Verdict:
        def look() -> Awaitable[Verdict]:
            return backend.compare(arena, candidate, baseline, filters, margin, source, wait)

        if accept:
            variant = found(await backend.variant(arena, candidate), f"variant {quoted(candidate)}")
            await backend.accept(arena, variant.id, Acceptance(list(accept)))
        verdict = await showing_training(look(), lambda: backend.training(arena, criterion), show)
        if ask and verdict.verdict == "undecided" and verdict.more_votes:
            question = await backend.ask(arena, Question(candidate, baseline, margin, category))
            click.echo(f"Asked the team for about {counted(verdict.more_votes, 'vote')}: {verdict.vote_link}", err=True)
            return await _settled(backend, arena, question, show, look) if wait else verdict
        return verdict

    if outputs is None:
        if any(of_files.values()):
            raise InvalidInput(
                "--column, --variants, --judge, --encoding, --winners, --repeats and --rename are for files. "
                "Give --outputs."
            )
        with showing_progress() as show:
            verdict = on_backend(lambda backend: on_arena(backend, show))
    elif ask or category:
        raise InvalidInput("--ask and --category need an arena, and --outputs compares files.")
    else:
        verdict = library.compare(
            arena,
            outputs,
            candidate,
            baseline,
            margin=margin,
            style=not raw,
            criterion=criterion,
            all_prompts=all_prompts,
            source=source,
            accept=accept,
            **of_files,
        )
    why: list[str] = []
    if markdown and not as_json and verdict.source != "checks":
        if outputs is None:
            asked = replace(filters, criterion=verdict.criterion)
            explanation = on_backend(lambda backend: backend.explain(arena, candidate, baseline, asked, False))
        else:
            of_files.pop("judges", None)
            explanation = library.explain(
                arena,
                outputs,
                candidate,
                baseline,
                criterion=criterion,
                all_prompts=all_prompts,
                quotes=False,
                **of_files,
            )
        why = in_brief(explanation)
    _print(verdict, why, as_json, markdown)
    return {"better": 0, "worse": 1, "undecided": 0 if allow_undecided else 3}[verdict.verdict]


async def _settled(
    backend: Backend, arena: str, question: Question, show: ShowProgress, look: Callable[[], Awaitable[Verdict]]
) -> Verdict:
    """Or as it stands when votes cannot settle it, or an owner has ended the question."""
    while True:
        verdict, progress = await look(), await backend.question(arena)
        is_open = progress and progress.question == question and not progress.settled
        if verdict.verdict != "undecided" or not (progress and is_open and verdict.more_votes):
            return await look()
        show(
            f"Waiting for about {counted(verdict.more_votes, 'more vote')}",
            100 * progress.votes // (progress.votes + verdict.more_votes),
        )
        await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)


def _print(verdict: Verdict, why: list[str], as_json: bool, markdown: bool) -> None:
    common.warn(verdict.warnings)
    if as_json:
        common.print_json(verdict)
    elif markdown:
        click.echo(plain_words.as_markdown(verdict, why))
    else:
        click.echo(as_text(verdict.display()))
