"""Records in and out."""

from litestar import delete, get, post
from litestar.di import NamedDependency
from litestar.params import FromPath, FromQuery
from litestar.response import Stream
from msgspec.structs import replace

from arena.arenas.ops import access
from arena.arenas.structs import Purge
from arena.base.paging import Page
from arena.errors import Forbidden, NotFound
from arena.imports.fields import Kind
from arena.imports.formats.writing import Format
from arena.imports.ops import exports, importing
from arena.imports.structs import (
    Import,
    ImportOptions,
    ImportSummary,
    Judged,
    Progress,
    Repeats,
    Winners,
    column_mapping,
    renaming,
)
from arena.runtime import Caller
from arena.web.openapi import answer, taking
from arena.web.requests import TAKES_FILES, Calling, Cursor, Purging, Request, download, posted_file, uploaded_files

Options = NamedDependency[ImportOptions]

_RECORDS = {200: answer(str, "JSON Lines or CSV. `Arena-Held-Back` counts the votes or pairs left out.", "*/*")}


async def _options(
    variant: FromQuery[str | None] = None,
    series: FromQuery[str | None] = None,
    waiting: FromQuery[bool] = False,
    open: FromQuery[bool] = False,
    encoding: FromQuery[str | None] = None,
    column: FromQuery[list[str] | None] = None,
    variants: FromQuery[list[str] | None] = None,
    variant_a: FromQuery[str | None] = None,
    variant_b: FromQuery[str | None] = None,
    winners: FromQuery[Winners | None] = None,
    repeats: FromQuery[Repeats | None] = None,
    rename: FromQuery[list[str] | None] = None,
    judge: FromQuery[str | None] = None,
    prompts: FromQuery[bool] = False,
    benchmarks: FromQuery[bool] = False,
    revise: FromQuery[bool] = False,
    sync: FromQuery[bool] = False,
    judged: FromQuery[Judged | None] = None,
    dry_run: FromQuery[bool] = False,
) -> ImportOptions:
    return ImportOptions(
        variant=variant,
        series=series,
        waiting=waiting,
        open=open,
        encoding=encoding,
        columns=column_mapping(column or ()),
        variants=variants or [],
        variant_a=variant_a,
        variant_b=variant_b,
        winners=winners,
        repeats=repeats,
        rename=renaming(rename or ()),
        judge=judge,
        prompts=prompts,
        benchmarks=benchmarks,
        revise=revise,
        sync=sync,
        judged=judged,
        dry_run=dry_run,
    )


def _upload(path: str, summary: str, kind: Kind | None = None) -> post:
    return post(
        path,
        summary=summary,
        status_code=200,
        opt={TAKES_FILES: True},
        dependencies={"options": _options},
        operation_class=taking(kind),
    )


@_upload("/arenas/{arena:str}/outputs", "Add outputs", "outputs")
async def add_outputs(caller: Calling, request: Request, arena: FromPath[str], options: Options) -> ImportSummary:
    """The body is a JSON array of output records, or a file of them in any supported format."""
    return await _import_body(caller, request, arena, options, "outputs")


@_upload("/arenas/{arena:str}/votes", "Add votes", "votes")
async def add_votes(caller: Calling, request: Request, arena: FromPath[str], options: Options) -> ImportSummary:
    """The body is a JSON array of vote records, or a file of them. With `judge`, of its judgments or results."""
    return await _import_body(caller, request, arena, options, "votes")


@_upload("/arenas/{arena:str}/prompts", "Add prompts", "prompts")
async def add_prompts(caller: Calling, request: Request, arena: FromPath[str], options: Options) -> ImportSummary:
    """The body is a JSON array of prompts with no outputs, or a file of them in any supported format."""
    return await _import_body(caller, request, arena, replace(options, prompts=True), "prompts")


@_upload("/arenas/{arena:str}/benchmarks", "Add scores on outside benchmarks", "benchmarks")
async def add_benchmarks(caller: Calling, request: Request, arena: FromPath[str], options: Options) -> ImportSummary:
    """The body is a JSON array of scores, or a table of them in any supported format."""
    return await _import_body(caller, request, arena, replace(options, benchmarks=True), "benchmarks")


@_upload("/arenas/{arena:str}/imports", "Import files")
async def import_files(
    caller: Calling, request: Request, arena: FromPath[str], options: Options, create: FromQuery[bool] = False
) -> ImportSummary:
    """The body is `multipart/form-data` with any number of files, which are stored together or not at all.

    A file named `-` is read as the body of a request is: it names no variant, and repeats no other by its name.
    """
    try:
        await access.arena_for(caller, arena, "owner")  # Before taking in what may be a large body.
    except NotFound as missing:
        if not create:
            raise
        if not caller.user.creates_arenas:
            raise Forbidden(f"{missing} Only admins and owners may create one.") from None
    async with uploaded_files(request) as files:
        return await importing.import_files(caller, arena, files, options, create=create)


@get("/arenas/{arena:str}/imports")
async def list_imports(caller: Calling, arena: FromPath[str], cursor: Cursor = 0) -> Page[Import]:
    return await importing.page(caller, arena, cursor)


@get("/arenas/{arena:str}/imports/progress", summary="Get the progress of a running import")
async def import_progress(caller: Calling, arena: FromPath[str]) -> Progress | None:
    """Null when no import is running."""
    return await importing.progress(caller, arena)


@delete("/arenas/{arena:str}/imports/{id:int}", summary="Roll back an import", status_code=200)
async def roll_back(caller: Calling, arena: FromPath[str], id: FromPath[int], purge: Purging) -> Purge:
    """Deletes what no other import holds, except outputs that members have voted on. `confirm` repeats its id."""
    return await purge(caller, arena, "import", id)


@get("/arenas/{arena:str}/exports/{subject:str}", summary="Export records", responses=_RECORDS)
async def export(
    caller: Calling,
    arena: FromPath[str],
    subject: FromPath[exports.Subject],
    format: FromQuery[Format] = "jsonl",
    snapshot: FromQuery[str | None] = None,
) -> Stream:
    """`all` is one file from which an import rebuilds the arena. `votes` leaves out those that are excluded.

    `dpo` gives `prompt`, `chosen` and `rejected` from people's decided votes on open prompts.
    """
    return await download(caller, arena, subject, format, snapshot)


async def _import_body(
    caller: Caller, request: Request, arena: str, options: ImportOptions, kind: Kind
) -> ImportSummary:
    await access.arena_for(caller, arena, "owner")  # Before taking in what may be a large body.
    async with posted_file(request) as file:
        return await importing.import_files(caller, arena, [file], options, only=kind)
