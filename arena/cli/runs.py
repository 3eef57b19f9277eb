"""`arena generate` and `arena judge`."""

import asyncio
from contextlib import suppress
from typing import Any

import click
import msgspec

from arena.arenas.ops.access import found
from arena.base.names import check_known
from arena.base.progress import showing_progress
from arena.base.wording import quoted
from arena.cli.backends import Backend, on_backend
from arena.cli.common import json_option, print_json, warn
from arena.endpoints.structs import GenerationOrder, JudgingOrder, NewRecipe, Run
from arena.errors import InvalidInput, Unavailable
from arena.judges.structs import JudgeCard, ModelRule, Share

_SECONDS_BETWEEN_LOOKS = 0.25
_FAILURES_SHOWN = 10

_concurrency = click.option("--concurrency", type=click.IntRange(1, 64), default=8, show_default=True)
_no_wait = click.option("--no-wait", is_flag=True, help="Leave the run to a worker, and return at once.")


@click.command()
@click.argument("arena")
@click.argument("variant")
@click.option("--endpoint", metavar="NAME", help="With --model, makes the variant if it is new.")
@click.option("--model", metavar="NAME")
@click.option("--system", "system_prompt", metavar="TEXT", help="The system prompt.")
@click.option("--temperature", type=float)
@click.option("--top-p", type=float)
@click.option("--max-tokens", type=int)
@click.option("--seed", type=int)
@click.option("--series", metavar="NAME", help="Group a new variant with these checkpoints.")
@click.option("--waiting", is_flag=True, default=None, help="Do not deal a new variant until an owner activates it.")
@click.option("--same-model", is_flag=True, default=None, help="The variant was imported, and is this very model.")
@click.option("--samples", type=click.IntRange(1, 100), default=1, show_default=True, help="Outputs on each prompt.")
@_concurrency
@_no_wait
@json_option
def generate(
    arena: str, variant: str, samples: int, concurrency: int, no_wait: bool, as_json: bool, **recipe: Any
) -> None:
    """Fill in a variant's missing outputs from its endpoint. Fails unless all of them came."""
    new = _recipe(variant, {name: value for name, value in recipe.items() if value is not None})

    async def work(backend: Backend) -> Run:
        made = await backend.add_recipe(arena, new) if new else await backend.variant(arena, variant)
        run = await backend.generate(
            arena,
            found(made, f"variant {quoted(variant)}. Give --endpoint and --model").id,
            GenerationOrder(samples=samples, concurrency=concurrency),
        )
        return run if no_wait else await _watched(backend, arena, run)

    run = on_backend(work)
    if as_json:
        print_json(run)
    else:
        click.echo(run.in_words())
    if not no_wait and (run.failed or run.state != "done"):
        raise Unavailable("Some outputs are missing. Run this again to ask for those alone.")


@click.command()
@click.argument("arena")
@click.argument("name", metavar="JUDGE")
@click.option("--max-calls", type=click.IntRange(2, 10**6), default=1000, show_default=True)
@_concurrency
@click.option("--dry-run", is_flag=True, help="Count the calls, and make none.")
@_no_wait
@click.option("--criterion", metavar="C", help="Of the card. Default: the judge's own, or overall.")
@json_option
def judge(
    arena: str, name: str, dry_run: bool, no_wait: bool, criterion: str | None, as_json: bool, **caps: int
) -> None:
    """Print a judge's card. A language model is first asked for the verdicts that it has not given yet."""
    order = JudgingOrder(**caps)

    async def work(backend: Backend) -> tuple[JudgeCard, Run | None]:
        judges, run = {each.name: each for each in await backend.judges(arena)}, None
        check_known("judge", name, list(judges))
        if isinstance((chosen := judges[name]).rule, ModelRule):  # Only owners see rules, and start runs.
            plan = await backend.plan_judging(arena, chosen.id, order)
            click.echo(plan.in_words(), err=True)
            if plan.calls and not dry_run:
                run = await backend.run_judge(arena, chosen.id, order)
                run = run if no_wait else await _watched(backend, arena, run)
                click.echo(run.in_words(), err=True)
        return await backend.judge_card(arena, chosen.id, criterion or getattr(chosen.rule, "criterion", None)), run

    card, run = on_backend(work)
    warn(card.warnings)
    if as_json:
        print_json(card)
    else:
        click.echo(_in_words(card))
    if run and run.state in ("failed", "cancelled"):
        raise Unavailable("The run stopped early. Run this again to go on from there.")


def _recipe(variant: str, given: dict[str, Any]) -> NewRecipe | None:
    if not given:
        return None
    if not given.keys() >= {"endpoint", "model"}:
        raise InvalidInput(f"To make {quoted(variant)} with these settings, give both --endpoint and --model.")
    sampling = {name: given.pop(name) for name in ("temperature", "top_p", "max_tokens", "seed") if name in given}
    try:
        return msgspec.convert(given | {"variant": variant, "sampling": sampling}, NewRecipe)
    except msgspec.ValidationError as error:
        raise InvalidInput(f"A setting is out of range: {error}") from None


async def _watched(backend: Backend, arena: str, run: Run) -> Run:
    """Interrupting this cancels the run, as whoever presses Ctrl-C wants the calls to stop."""
    helping = asyncio.create_task(backend.help_with(run.id))
    try:
        with showing_progress() as show:
            while run.state == "running":
                show(run.in_words(), run.percent)
                await asyncio.wait([helping], timeout=_SECONDS_BETWEEN_LOOKS)
                run = await backend.run(arena, run.id)
                if helping.done() and run.state == "running":
                    await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)
                    helping = asyncio.create_task(backend.help_with(run.id))
    except asyncio.CancelledError:
        await backend.cancel(arena, run.id)
        raise
    finally:
        helping.cancel()
        with suppress(asyncio.CancelledError):
            await helping
    failures = (await backend.failures(arena, run.id)).items if run.failed else []
    warn(f"{failure.prompt_id}: {failure.cause}" for failure in failures[:_FAILURES_SHOWN])
    if run.failed > _FAILURES_SHOWN:
        warn([f"{run.failed - _FAILURES_SHOWN:,} more failed. The page of the variant or judge lists them all."])
    return run


def _in_words(card: JudgeCard) -> str:
    def share(some: Share | None) -> str:
        return f"{some.share:.1%} ({some.low:.1%} to {some.high:.1%}, of {some.cases:,})" if some else "unknown"

    lines = {
        "Agrees with the team": share(card.agreement),
        "Two people agree": share(card.team_agreement),
        "Rank correlation": "unknown" if card.rank_correlation is None else f"{card.rank_correlation:.2f}",
        "Picks the first side": share(card.first_side),
        "The team picks that output": share(card.team_first_side),
        "Picks the longer": share(card.longer_wins),
        "The team picks the longer": share(card.team_longer_wins),
        "Coverage": "unknown" if card.coverage is None else f"{card.coverage:.1%} ({card.abstentions:,} abstained)",
    }
    return "\n".join([card.summary, *(f"  {label:<28}{value}" for label, value in lines.items())])
