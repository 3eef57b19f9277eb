"""`arena user`, `arena token`, `arena backup`, `arena restore` and `arena doctor`."""

import asyncio
from pathlib import Path
from typing import Literal

import click

from arena.accounts.ops import tokens, users
from arena.accounts.structs import NewLink, NewToken
from arena.base.roles import ROLES, Role
from arena.base.wording import counted, listed
from arena.cli.backends import as_operator, local_settings, on_server
from arena.cli.common import json_option, print_json, unwinding_on_signals, warn
from arena.config import Settings
from arena.errors import Unavailable
from arena.maintenance.backup_file import Manifest
from arena.maintenance.ops import backups
from arena.runtime import Caller

_TOLD = {"arenas": "arena", "users": "user", "outputs": "output", "files": "file", "votes": "vote"}


@click.group()
def user() -> None:
    """Accounts."""


@user.command()
@click.argument("email")
@click.option("--role", type=click.Choice(["admin", *reversed(ROLES)]), required=True)
@click.option("--arena", metavar="ARENA", help="Where the role applies.")
def add(email: str, role: Role | Literal["admin"], arena: str | None) -> None:
    """Add a user, or change their role. Prints a one-time link that sets their password."""
    added = as_operator(lambda caller: users.add(caller, email, role, arena))
    if added.shut_out:
        warn(
            [
                f"The password, sign-ins and API tokens of {email} are revoked. The account came from an invitation, "
                "which does not prove who opened it. Send them this link; they then make new tokens."
            ]
        )
    elif added.has_password:
        warn([f"The role holds at once. Using this link resets the password of {email}, and revokes their API tokens."])
    click.echo(added.link)


@user.command()
@click.argument("email")
def reset(email: str) -> None:
    """Print a one-time link that sets a user's password."""

    async def link(caller: Caller) -> NewLink:
        return await users.reset_link(caller, (await users.acting_as(caller, email)).user.id)

    click.echo(as_operator(link).link)


@click.group()
def token() -> None:
    """API tokens."""


@token.command()
@click.argument("email")
@click.option("--name", default="command line", help="To tell it from the user's other tokens.")
@click.option("--read-only", is_flag=True)
def create(email: str, name: str, read_only: bool) -> None:
    """Print a new token for a user."""

    async def new_token(caller: Caller) -> NewToken:
        return await tokens.create(await users.acting_as(caller, email), name, read_only=read_only)

    click.echo(as_operator(new_token).token)


@click.command()
@click.argument("file", type=Path)
def backup(file: Path) -> None:
    """Write everything to one file, as it is at one moment. The server can go on running."""
    with unwinding_on_signals():
        manifest = asyncio.run(backups.back_up(local_settings(), file))
    click.echo(f"Backed up {_contents(manifest)}.")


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
