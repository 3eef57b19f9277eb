"""The upload page, and downloads."""

from litestar import get, post
from litestar.params import FromPath, FromQuery
from litestar.response import Stream

from arena.arenas.ops.access import arena_for
from arena.imports.fields import ColumnsWanted, UnknownLayout, VariantsWanted, mappable
from arena.imports.formats.writing import Format
from arena.imports.ops import exports, importing
from arena.imports.structs import Ambiguous, ImportOptions, Judged, Repeats, Winners, column_mapping, renaming
from arena.imports.validation.cells import storable
from arena.web.forms import Form, converted
from arena.web.rendering import Html, page
from arena.web.requests import TAKES_FILES, Calling, Cursor, Request, download, uploaded_files

_MAX_HEADERS = 200


@get("/arenas/{name:str}/imports")
async def list_imports(caller: Calling, request: Request, name: FromPath[str], cursor: Cursor = 0) -> Html:
    arena = await arena_for(caller, name, "owner")
    return page(request, "imports/imports.html", arena=arena, imports=await importing.page(caller, name, cursor))


@post("/arenas/{name:str}/imports", opt={TAKES_FILES: True})
async def upload(caller: Calling, request: Request, name: FromPath[str]) -> Html:
    """The browser sends the files for the preview and again to store them, so nothing waits on a server."""
    arena = await arena_for(caller, name, "owner")
    form = await Form.of(request)
    answers = form.starting("answer-").items()
    options = ImportOptions(
        variant=form["variant"],
        series=form["series"],
        waiting="waiting" in form,
        open="open" in form,
        encoding=form["encoding"].strip() or None,
        columns={field: header for field, header in form.starting("column-").items() if header}
        | column_mapping(filter(str.strip, form["nested"].splitlines())),
        variants=form.all("variants"),
        variant_a=form["variant_a"],
        variant_b=form["variant_b"],
        winners=converted(form["answer-winners"] or None, Winners | None),
        repeats=converted(form["answer-repeats"] or None, Repeats | None),
        rename=renaming(answer for question, answer in answers if question.startswith("rename")),
        judge=form["judge"],
        prompts="prompts" in form,
        benchmarks="benchmarks" in form,
        revise="revise" in form,
        sync="sync" in form,
        judged=converted(form["answer-judged"] or None, Judged | None),
        dry_run="store" not in form,
    )
    try:
        async with uploaded_files(request) as files:
            summary = await importing.import_files(caller, name, files, options)
    except ColumnsWanted as wanted:
        return _ask_for_columns(request, wanted, options)
    except Ambiguous as question:
        field = f"answer-{question.option}" + (f"-{len(answers)}" if question.option == "rename" else "")
        context = {"cause": storable(question.cause), "answers": question.answers, "field": field}
        return page(request, "imports/question.html", status=400, **context)
    return page(
        request, "imports/outcome.html", arena=arena, summary=summary, imports=await importing.page(caller, name)
    )


@get("/arenas/{name:str}/imports/progress")
async def progress(caller: Calling, request: Request, name: FromPath[str]) -> Html:
    return page(request, "imports/progress.html", progress=await importing.progress(caller, name))


@get("/arenas/{name:str}/exports/{subject:str}")
async def export(
    caller: Calling,
    name: FromPath[str],
    subject: FromPath[exports.Subject],
    format: FromQuery[Format] = "jsonl",
    snapshot: FromQuery[str | None] = None,
) -> Stream:
    return await download(caller, name, subject, format, snapshot)


def _ask_for_columns(request: Request, wanted: ColumnsWanted, options: ImportOptions) -> Html:
    # An unknown layout is that of one file, and what has been chosen so far may be for another.
    kept = options.columns.values() if isinstance(wanted, UnknownLayout) else ()
    headers = storable(list(dict.fromkeys([*wanted.headers[:_MAX_HEADERS], *kept])))
    variants = wanted.likely if isinstance(wanted, VariantsWanted) else options.variants
    context = {"cause": storable(wanted.cause), "headers": headers, "fields": mappable(), "chosen": options.columns}
    context |= {"variants": variants, "asks_variants": isinstance(wanted, VariantsWanted)}
    return page(request, "imports/columns.html", status=400, **context)
