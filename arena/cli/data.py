"""`arena import`, `arena export` and `arena drop`."""

import sys
from typing import Any, get_args

import click

from arena.audit.findings import Drop
from arena.base.progress import showing_progress
from arena.base.wording import counted
from arena.cli.backends import Backend, Local, on_backend
from arena.cli.common import (
    answer_options,
    encoding_option,
    snapshot_option,
    unwinding_on_signals,
    warn,
)
from arena.config import Settings
from arena.imports.formats.packing import packed
from arena.imports.formats.writing import Format
from arena.imports.ops import exports, importing
from arena.imports.structs import ImportOptions, ImportSummary, Judged
from arena.imports.table import File


@click.command("import")
@click.argument("arena")
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option("--variant", metavar="NAME", help="Whose outputs these are. Default: their column, or the file's name.")
@click.option("--series", metavar="NAME", help="Group these variants as checkpoints.")
@click.option("--waiting", is_flag=True, help="Do not deal new variants until an owner activates them.")
@click.option("--open", is_flag=True, help="New prompts are open, not sealed.")
@click.option("--variant-a", metavar="NAME", help="The first side of votes that name none.")
@click.option("--variant-b", metavar="NAME", help="The second side of votes that name none.")
@click.option("--judge", metavar="NAME", help="The files hold this judge's verdicts or results, not people's votes.")
@click.option("--prompts", is_flag=True, help="The files hold prompts and no outputs.")
@click.option("--benchmarks", is_flag=True, help="The files hold scores on outside benchmarks.")
@click.option("--revise", is_flag=True, help="A new text under a known prompt_id revises that prompt.")
@click.option("--sync", is_flag=True, help="The files hold the whole set of prompts: revise, and retire all others.")
@click.option(
    "--judged",
    type=click.Choice(get_args(Judged)),
    help="Where votes may be on several texts of a revised prompt, which they judged.",
)
@click.option("--dry-run", is_flag=True, help="Check and count, and store nothing.")
@encoding_option
@answer_options
def import_(arena: str, files: tuple[str, ...], **flags: Any) -> None:
    """Load outputs and votes, or folders of images, all or nothing. Creates the arena if it is new."""
    options = ImportOptions(**flags)

    async def work(backend: Backend) -> ImportSummary:
        if isinstance(backend, Local):
            return await backend.import_files(arena, [File.local(file) for file in files], options, show)
        with packed(files, importing.reading_for(Settings.from_environment(), options)) as uploads:
            return await backend.import_files(arena, [(file.name, file.path) for file in uploads], options, show)

    with unwinding_on_signals(), showing_progress() as show:
        summary = on_backend(work)
    warn(summary.warnings)
    click.echo(summary.in_words())
    if changes := summary.prompt_changes:
        for heading, keys in changes.lists().items():
            click.echo(f"{heading}: {', '.join(keys)}")
        for each in changes.revised if summary.dry_run else ():
            click.echo(f"{each.prompt_id}\n  - {each.before!r}\n  + {each.after!r}")


@click.command()
@click.argument("arena")
@click.argument("prompt_ids", metavar="PROMPT_ID...", nargs=-1, required=True)
@click.option("--reason", required=True, help="For the log.")
def drop(arena: str, prompt_ids: tuple[str, ...], reason: str) -> None:
    """Retire prompts and exclude their votes. Nothing is deleted."""
    on_backend(lambda backend: backend.drop(arena, Drop(list(prompt_ids), reason)))
    click.echo(f"Retired {counted(len(set(prompt_ids)), 'prompt')}, whose votes no longer count.")


@click.command()
@click.argument("arena")
@click.argument("subject", type=click.Choice(get_args(exports.Subject)))
@click.option("--format", type=click.Choice(get_args(Format)), default="jsonl", show_default=True)
@snapshot_option
def export(arena: str, subject: exports.Subject, format: Format, snapshot: str | None) -> None:
    """Write an arena's records to standard output.

    `all` is one file from which `arena import` rebuilds the arena. `dpo` is chosen and rejected outputs, of open
    prompts only.
    """
    held_back = on_backend(lambda backend: backend.export(arena, subject, format, snapshot, sys.stdout.buffer.write))
    if held_back and subject == "votes":
        warn([f"Held back {counted(held_back, 'excluded vote')}. `arena export {arena} all` has every vote."])
    elif held_back is not None:
        click.echo(f"Held back {counted(held_back, 'pair')} on prompts that are not open.", err=True)
