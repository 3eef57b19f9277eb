"""The demo arenas. Their texts were written for them, their images are drawn by code, and voters are simulated."""

import tempfile
from pathlib import Path

import msgspec

from arena.accounts.structs import NewLink
from arena.arenas.ops import arenas
from arena.arenas.structs import OVERALL, ArenaChanges, Criterion
from arena.demo import account, pictures
from arena.demo.simulation import Record, simulate
from arena.imports.ops.importing import import_files
from arena.imports.structs import ImportOptions
from arena.imports.table import File
from arena.reports.ops import making
from arena.runtime import Caller, Runtime

NAME, IMAGES = "demo", "demo-images"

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
    if await account.is_empty(caller, NAME):
        await arenas.set_criteria(caller, NAME, _CRITERIA)
        await arenas.change(caller, NAME, ArenaChanges(guidelines=_GUIDELINES))
        demo = simulate()
        await _import(caller, NAME, {"demo-outputs.json": demo.outputs, "simulated-votes.json": demo.votes})
        await _import(caller, NAME, {"demo-newcomer.json": demo.newcomer}, waiting=True)
        await making.make_now(caller, NAME)
    if await account.is_empty(caller, IMAGES):
        await _import(
            caller, IMAGES, {"demo-images.json": pictures.outputs(), "simulated-votes.json": pictures.votes()}
        )
        await _import(caller, IMAGES, {"demo-newcomer.json": pictures.newcomer()}, waiting=True)
    return await account.sign_in_link(caller, NAME, IMAGES)


async def _import(caller: Caller, arena: str, contents: dict[str, list[Record]], *, waiting: bool = False) -> None:
    with tempfile.TemporaryDirectory() as folder:
        files = [File(name, Path(folder, name)) for name in contents]
        for file in files:
            file.path.write_bytes(msgspec.json.encode(contents[file.name]))
        await import_files(caller, arena, files, ImportOptions(waiting=waiting))
