"""`arena audit` and `arena scan`."""

import textwrap

import click

from arena.audit.findings import KnownFinding
from arena.audit.ops import scanning
from arena.audit.scan.structs import Scan
from arena.base.progress import showing_progress
from arena.base.wording import counted, listed
from arena.cli.backends import on_backend
from arena.cli.common import criterion_option, json_option, print_json, warn
from arena.config import MB, Settings

_HITS_SHOWN = 50


@click.command()
@click.argument("arena")
@criterion_option
@json_option
def audit(arena: str, criterion: str | None, as_json: bool) -> None:
    """List what looks wrong in an arena, and which checks could not run."""
    result = on_backend(lambda backend: backend.audit(arena, criterion))
    if as_json:
        print_json(result)
        return
    click.echo("\n\n".join([result.in_words(), *map(_in_words, result.findings)]))
    if result.dismissed:
        click.echo(f"\n{counted(len(result.dismissed), 'more finding')} dismissed.")
    if result.skipped:
        click.echo("\nCould not run:\n" + "\n".join(f"  {each.kind}: {each.reason}" for each in result.skipped))


@click.command()
@click.argument("arena")
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option("--embeddings", metavar="MODEL", help="Also look for paraphrases. Default: ARENA_EMBEDDINGS.")
@json_option
def scan(arena: str, files: tuple[str, ...], embeddings: str | None, as_json: bool) -> None:
    """Look for sealed prompts, references and the canary in training text. The files stay on this machine."""
    settings, secrets = Settings.from_environment(), on_backend(lambda backend: backend.secrets(arena))
    with showing_progress() as show:

        def on_progress(done: int, total: int) -> None:
            show(f"Read {done / MB:,.0f} of {total / MB:,.0f} MB", 100 * done // max(total, 1))

        model = embeddings or settings.embeddings
        result = scanning.scan(secrets, files, embeddings=model, limits=settings, on_progress=on_progress)
    if result.too_short_count:
        examples = listed(result.too_short[:3])
        warn([f"Too short to look for: {counted(result.too_short_count, 'prompt')}, such as {examples}."])
    if result.unreadable:
        warn([f"{counted(result.unreadable, 'character')} could not be decoded."])
    # Printed before it is stored, so that hours of reading are not lost with a server that is away.
    if as_json:
        print_json(result)
    else:
        click.echo(_scan_in_words(result))
    on_backend(lambda backend: backend.add_scan(arena, result))


def _in_words(finding: KnownFinding) -> str:
    head = f"{finding.severity.upper()}  {finding.kind}{'  (new)' if finding.new else ''}"
    paragraphs = (textwrap.fill(text, 98) for text in (finding.summary, f"Next: {finding.next_step}"))
    return "\n".join([head, *(textwrap.indent(each, "  ") for each in paragraphs)])


def _scan_in_words(result: Scan) -> str:
    read = f"{result.bytes_read / MB:,.1f} MB in {counted(result.file_count, 'file')}"
    lines = [
        f"Looked for {counted(result.prompts, 'prompt')} and the canary in {read}: {counted(result.hit_count, 'hit')}."
    ]
    for hit in result.hits[:_HITS_SHOWN]:
        what = f"{hit.part} {hit.prompt_id}, {hit.match}" if hit.prompt_id else "the canary"
        lines.append(f"  {hit.file}, line {hit.line:,}: {what}")
    return "\n".join(lines)
