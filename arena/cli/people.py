"""`arena user` and `arena token`."""

from typing import Literal

import click

from arena.accounts.ops import tokens, users
from arena.accounts.structs import NewLink, NewToken
from arena.base.roles import ROLES, Role
from arena.cli.backends import as_operator
from arena.runtime import Caller


@click.group()
def user() -> None:
    """Accounts."""


@user.command()
@click.argument("email")
@click.option("--role", type=click.Choice(["admin", *reversed(ROLES)]), required=True)
@click.option("--arena", metavar="ARENA", help="Where the role applies.")
def add(email: str, role: Role | Literal["admin"], arena: str | None) -> None:
    """Add a user, or change their role. Prints a one-time link that sets their password."""
    click.echo(as_operator(lambda caller: users.add(caller, email, role, arena)).link)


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


COMMANDS = [user, token]
