"""`arena backup`, `arena restore` and `arena doctor`."""

import asyncio
from pathlib import Path

import click

from arena.base.wording import counted, listed
from arena.cli.backends import local_settings, on_server
from arena.cli.common import json_option, print_json
from arena.config import Settings
from arena.errors import Unavailable
from arena.maintenance.backup_file import Manifest
from arena.maintenance.ops import backups

_TOLD = {"arenas": "arena", "users": "user", "outputs": "output", "files": "file", "votes": "vote"}


@click.command()
@click.argument("file", type=Path)
def backup(file: Path) -> None:
    """Write everything to one file, as it is at one moment. The server can go on running."""
    click.echo(f"Backed up {_contents(asyncio.run(backups.back_up(local_settings(), file)))}.")


@click.command()
@click.argument("file", type=Path)
@click.option("--overwrite", is_flag=True, help="Replace all that the database holds.")
def restore(file: Path, overwrite: bool) -> None:
    """Load a backup, all or nothing. The file is checked before anything is changed."""
    manifest = asyncio.run(backups.restore(local_settings(), file, overwrite=overwrite))
    click.echo(f"Restored {_contents(manifest)}, as of {manifest.made_at:%Y-%m-%d %H:%M} UTC.")
    click.echo("No report is mailed or posted until an owner chooses Resume sending, under the arena's Reports.")


@click.command()
@json_option
def doctor(as_json: bool) -> None:
    """Check the database, mail, sign-on, models and endpoints, and say how to mend what is wrong."""
    from arena.maintenance.ops.doctor import examine_from_outside

    settings = Settings.from_environment()
    if settings.url:
        found = on_server(settings.url, settings.token, lambda remote: remote.examine())
    else:
        found = asyncio.run(examine_from_outside(settings))
    if as_json:
        print_json(found)
    else:
        for each in found:
            click.echo(
                f"{each.state:<8}{each.part}: {each.detail}" + (f"\n{'':<8}{each.remedy}" if each.remedy else "")
            )
    if broken := [each.part for each in found if each.state == "broken"]:
        raise Unavailable(f"This needs mending: {listed(list(dict.fromkeys(broken)))}.")


def _contents(manifest: Manifest) -> str:
    return listed(
        [counted(manifest.tables[name].rows, noun) for name, noun in _TOLD.items() if name in manifest.tables]
    )


COMMANDS = [backup, restore, doctor]
