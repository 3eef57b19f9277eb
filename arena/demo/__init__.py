"""The demo arenas. Their texts were written for them, images and sounds are made by code, and voters are simulated."""

import tempfile
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import msgspec

from arena.accounts.structs import NewLink
from arena.arenas.ops import arenas, snapshots
from arena.arenas.structs import OVERALL, ArenaChanges, Criterion
from arena.demo import account, agents, grid, pictures, sounds, stand_in
from arena.demo.simulation import BASELINE, CANDIDATE, REASONS, VARIANTS, VISITOR, Record, simulate
from arena.endpoints.ops import endpoints, recipes
from arena.endpoints.structs import JudgingOrder, NewEndpoint, NewRecipe
from arena.evaluator.ops import evaluators
from arena.imports.ops.importing import import_files
from arena.imports.structs import ImportOptions
from arena.imports.table import File
from arena.judges.ops import judges, judging
from arena.judges.structs import ModelRule, NewJudge
from arena.reports.ops import making
from arena.runtime import Caller, Runtime
from arena.verdicts.ops import questions
from arena.voting.structs import Question

NAME, IMAGES, GRID = "demo", "demo-images", "demo-grid"
SOUND, AGENTS = "demo-sound", "demo-agents"

_ENDPOINT = "demo-stand-in"
_JUDGE_CALLS = 300
_CRITERIA = [
    OVERALL,
    Criterion("accuracy", "Which output is more correct?", asked=False),
    Criterion("brevity", "Which output wastes less of your time?", asked=False),
]
_GUIDELINES = """\
Pick the answer that you would rather have received.

- A wrong answer loses to a right one, however well it is laid out.
- Choose **tie** if both would do, and **both bad** if neither would.
"""


async def load_demo(runtime: Runtime) -> NewLink:
    """Loads the demo unless it is there, and returns a link that signs its owner in."""
    caller = runtime.operator
    loaders = {NAME: _load_texts, IMAGES: _load_images, GRID: _load_grid, SOUND: _load_sound, AGENTS: _load_agents}
    empty = [name for name in loaders if await account.is_empty(caller, name)]
    known = {each.name: each.id for each in await endpoints.every(caller)}
    await endpoints.save(caller, NewEndpoint(_ENDPOINT, stand_in.url()), known.get(_ENDPOINT))  # Its port changes.
    for name in empty:
        await loaders[name](caller)
        await account.order_report(caller, name)
    return await account.sign_in_link(caller, *loaders)


async def _load_texts(caller: Caller) -> None:
    demo = simulate()
    await arenas.set_criteria(caller, NAME, _CRITERIA)
    await _import(caller, NAME, {"demo-outputs.json": demo.outputs, "simulated-votes.json": demo.votes})
    await _import(caller, NAME, {"demo-checkpoints.json": demo.newcomers}, waiting=True)
    await arenas.change(caller, NAME, ArenaChanges(guidelines=_GUIDELINES, baseline=BASELINE, reasons=REASONS))
    await account.adopt_votes(caller, NAME, VISITOR)
    await evaluators.wait(caller, NAME)  # So that the first page has its verdicts.
    await questions.ask(caller, NAME, Question(CANDIDATE, BASELINE))
    for name in VARIANTS:
        await recipes.add(caller, NAME, NewRecipe(variant=name, endpoint=_ENDPOINT, model=name, same_model=True))
    # It does not feed the evaluator, whose verdicts then rest on the votes alone.
    judge = NewJudge(name="stand-in", rule=ModelRule(model=stand_in.JUDGE), endpoint=_ENDPOINT, feeds=False)
    await judging.start(caller, NAME, (await judges.add(caller, NAME, judge)).id, JudgingOrder(max_calls=_JUDGE_CALLS))


async def _load_images(caller: Caller) -> None:
    await _import(caller, IMAGES, {"demo-images.json": pictures.outputs(), "simulated-votes.json": pictures.votes()})
    await _import(caller, IMAGES, {"demo-checkpoint.json": pictures.newcomer()}, waiting=True)
    await _import(caller, IMAGES, {"simulated-judgments.json": pictures.judgments()}, judge="simulated-judge")
    await arenas.change(caller, IMAGES, ArenaChanges(baseline=pictures.BASELINE))
    await account.adopt_votes(caller, IMAGES, "simulated-1")


async def _load_sound(caller: Caller) -> None:
    await _import(caller, SOUND, {"demo-sounds.json": sounds.outputs(), "simulated-votes.json": sounds.votes()})
    await arenas.change(caller, SOUND, ArenaChanges(baseline=sounds.BASELINE))


async def _load_grid(caller: Caller) -> None:
    now = caller.runtime.clock().replace(microsecond=0)
    first, second = grid.rounds(now)
    a_week_ago = replace(caller.runtime, clock=lambda: now - timedelta(weeks=1)).operator
    await _import(caller, GRID, {"two-templates.json": first.outputs, "simulated-votes-1.json": first.votes})
    await arenas.change(caller, GRID, ArenaChanges(baseline=grid.BASELINE, reasons=REASONS))
    await making.make_now(a_week_ago, GRID, send=True)  # The arena has no members yet, so it reaches nobody.
    await snapshots.take(a_week_ago, GRID, "before-checklist")
    await _import(caller, GRID, {"checklist.json": second.outputs, "simulated-votes-2.json": second.votes})


async def _load_agents(caller: Caller) -> None:
    runs, votes = agents.runs_and_votes(caller.runtime.clock().replace(microsecond=0))
    await _import(caller, AGENTS, {"agent-runs.json": runs, "simulated-votes.json": votes})
    await arenas.change(caller, AGENTS, ArenaChanges(baseline=agents.BASELINE, reasons=REASONS))


async def _import(
    caller: Caller, arena: str, contents: dict[str, list[Record]], *, waiting: bool = False, judge: str | None = None
) -> None:
    with tempfile.TemporaryDirectory() as folder:
        files = [File(name, Path(folder, name)) for name in contents]
        for file in files:
            file.path.write_bytes(msgspec.json.encode(contents[file.name]))
        await import_files(caller, arena, files, ImportOptions(waiting=waiting, judge=judge))
