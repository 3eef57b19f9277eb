"""The `arena` command. Results go to standard output; progress, warnings and errors to standard error."""

import io
import os
import sys
import traceback
from contextlib import suppress

import click
from threadpoolctl import threadpool_limits

from arena.cli import admin, audits, data, explanations, runs, serving, standings, verdicts
from arena.errors import ArenaError, Conflict, InvalidInput, NotFound

BAD_INPUT = 2
FAILURE = 4  # Never 1, which is the verdict "worse".

_COMMANDS = [
    *(serving.serve, serving.demo, serving.worker, data.import_, data.export, data.drop, runs.generate, runs.judge),
    *(standings.standings, verdicts.compare, standings.rank, standings.predict, standings.report),
    standings.snapshot,
    explanations.explain,
    *(audits.audit, audits.scan, admin.user, admin.token, admin.backup, admin.restore, admin.doctor),
]


@click.group(commands=_COMMANDS)
@click.version_option(package_name="arena")
def arena() -> None:
    """Blind votes in, honest ratings out."""


def main() -> None:
    threadpool_limits(1)  # The matrices are small. More threads only spin, and take cores from Postgres.
    if isinstance(sys.stdout, io.TextIOWrapper) and isinstance(sys.stdout.buffer, io.RawIOBase):
        # With PYTHONUNBUFFERED, the rest of a write that the system cuts short would be lost without an error.
        buffered = io.BufferedWriter(sys.stdout.buffer)
        sys.stdout = io.TextIOWrapper(buffered, sys.stdout.encoding, sys.stdout.errors, line_buffering=True)
    code = FAILURE
    with suppress(OSError):  # Standard error may be full too.
        code = run(sys.argv[1:])
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:  # Python would try again as it ends, and exit with 120.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    sys.exit(code)


def run(arguments: list[str]) -> int:
    try:
        with arena.make_context("arena", list(arguments)) as context:
            code = int(arena.invoke(context) or 0)
        sys.stdout.flush()
        return code
    except click.exceptions.Exit as done:
        return done.exit_code
    except click.ClickException as error:
        error.show()
        return BAD_INPUT
    except ArenaError as error:
        click.echo(f"Error: {error}", err=True)
        return BAD_INPUT if isinstance(error, InvalidInput | NotFound | Conflict) else FAILURE
    except KeyboardInterrupt:
        click.echo("Interrupted.", err=True)
    except OSError as error:
        if not isinstance(error, BrokenPipeError):  # As in `arena export … | head`.
            click.echo(f"Error: {error}", err=True)
    except Exception:
        traceback.print_exc()
    return FAILURE
