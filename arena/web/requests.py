"""What the pages and the API share: the caller, filters, statuses for errors, uploads, downloads, ETags and purges."""

import asyncio
import hashlib
import shutil
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from datetime import date
from functools import partial
from pathlib import Path
from typing import Annotated, Any, TypeAlias, TypeVar

import msgspec
from litestar import MediaType, Response
from litestar import Request as LitestarRequest
from litestar.connection import ASGIConnection
from litestar.datastructures import UploadFile
from litestar.di import NamedDependency, Provide
from litestar.exceptions import HTTPException
from litestar.params import FromQuery, QueryParameter, SkipValidation
from litestar.response import Stream

from arena import errors
from arena.accounts.ops import tokens
from arena.arenas.dataset import Filters
from arena.arenas.ops.outputs import Served
from arena.arenas.structs import Purge, Target
from arena.base.logs import log_failure
from arena.base.wording import quoted
from arena.evaluator.ops import downloads
from arena.imports.formats.writing import Format
from arena.imports.ops import exports
from arena.imports.table import UNNAMED, File
from arena.maintenance.ops import purges
from arena.runtime import Caller, Runtime

Request: TypeAlias = LitestarRequest[Any, Any, Any]
Connection: TypeAlias = ASGIConnection[Any, Any, Any, Any]
Calling: TypeAlias = NamedDependency[SkipValidation[Caller]]
Filtering: TypeAlias = NamedDependency[SkipValidation[Filters]]
_Purge: TypeAlias = Callable[[Caller, str, Target, int], Awaitable[Purge]]
Cursor: TypeAlias = Annotated[int, QueryParameter(ge=0, description="The `next_cursor` of the page before.")]
# Taken as text, for `parsed`, and documented as what the text must be.
Number: TypeAlias = Annotated[str, QueryParameter(schema_extra={"type": "number"})]
_Day: TypeAlias = Annotated[str, QueryParameter(schema_extra={"format": "date"})]
_OnByDefault: TypeAlias = Annotated[str, QueryParameter(schema_extra={"type": "boolean", "default": True})]
_OffByDefault: TypeAlias = Annotated[str, QueryParameter(schema_extra={"type": "boolean", "default": False})]
# Handlers that take files carry this in their `opt`, and are given the larger limit on the size of a request.
TAKES_FILES = "takes_files"
_STATUSES: dict[type[Exception], int] = {
    errors.LimitExceeded: 413,
    errors.InvalidInput: 400,
    errors.NotSignedIn: 401,
    errors.Forbidden: 403,
    errors.NotFound: 404,
    errors.Conflict: 409,
    errors.TooManyAttempts: 429,
    errors.Unavailable: 503,
}
_EXPECTED = {date: "a date such as 2026-10-31", bool: "true or false", float: "a number", int: "a whole number"}
_Value = TypeVar("_Value")
Purging: TypeAlias = NamedDependency[SkipValidation[_Purge]]


def runtime_of(connection: Connection) -> Runtime:
    runtime: Runtime = connection.app.state.runtime
    return runtime


async def token_holder(connection: Connection) -> Caller:
    scheme, _, secret = connection.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer":
        raise errors.NotSignedIn("Send a token in the header `Authorization: Bearer TOKEN`.")
    return await tokens.identify(runtime_of(connection), secret.strip())


async def _caller(request: Request) -> Caller:
    """The guard of the pages or of the API identifies the caller, before any body is read."""
    caller: Caller = request.state.caller
    return caller


async def _filters(
    criterion: FromQuery[str] = "",
    category: FromQuery[str] = "",
    voter: FromQuery[str] = "",
    since: _Day = "",
    until: _Day = "",
    style: _OnByDefault = "",
    all_prompts: _OffByDefault = "",
    snapshot: FromQuery[str] = "",
) -> Filters:
    return Filters(
        criterion=criterion or None,
        category=category or None,
        voter=voter or None,
        since=parsed("since", since, date),
        until=parsed("until", until, date),
        style=parsed("style", style, bool) is not False,
        all_prompts=bool(parsed("all_prompts", all_prompts, bool)),
        snapshot=snapshot or None,
    )


def parsed(name: str, text: str, kind: type[_Value]) -> _Value | None:
    """A parameter that is left empty, as forms do, counts as not given."""
    try:
        return msgspec.convert(text, kind, strict=False) if text else None
    except msgspec.ValidationError:
        raise errors.InvalidInput(f"{name} must be {_EXPECTED[kind]}, not {quoted(text)}.") from None


def explain(request: Request, error: Exception) -> tuple[int, str]:
    """The status for an error, and what to tell the caller."""
    for kind, status in _STATUSES.items():
        if isinstance(error, kind):
            return status, str(error)
    if isinstance(error, HTTPException) and error.status_code == 413:
        limit = "max_upload_bytes" if request.route_handler.opt.get(TAKES_FILES) else "max_request_bytes"
        return 413, f"The request is over {runtime_of(request).settings.describe(limit)}."
    if isinstance(error, HTTPException) and error.status_code < 500:
        faults = error.extra if isinstance(error.extra, list) else []
        causes = [f"{fault.get('key', 'body')}: {fault['message']}" for fault in faults]
        return error.status_code, "\n".join(causes) or error.detail
    if isinstance(error, UnicodeDecodeError):
        return 400, "The request is not valid UTF-8."
    log_failure(error)
    return 500, "Something went wrong on the server. Its log says where."


@asynccontextmanager
async def uploaded_files(request: Request) -> AsyncIterator[list[File]]:
    """The files of a multipart request, on disk."""
    uploads = [value for _, value in (await request.form()).items() if isinstance(value, UploadFile) and value.filename]
    with tempfile.TemporaryDirectory() as folder:
        files = [_uploaded(each.filename, Path(folder, str(n))) for n, each in enumerate(uploads)]
        for upload, file in zip(uploads, files, strict=True):
            with file.path.open("wb") as copy:
                await asyncio.to_thread(shutil.copyfileobj, upload.file, copy)
        yield files


@asynccontextmanager
async def posted_file(request: Request) -> AsyncIterator[File]:
    """The body of a request, on disk."""
    with tempfile.NamedTemporaryFile() as copy:
        async for chunk in request.stream():
            copy.write(chunk)
        copy.flush()
        yield _uploaded(UNNAMED, Path(copy.name))


def _uploaded(name: str, path: Path) -> File:
    is_named = name != UNNAMED
    return File(name if is_named else "request", path, "max_upload_bytes", names_variant=is_named)


async def download(
    caller: Caller, arena: str, subject: exports.Subject, format: Format, snapshot: str | None
) -> Stream:
    export = await exports.export(caller, arena, subject, format, snapshot)
    headers = {"Content-Disposition": f'attachment; filename="{arena}-{subject}.{format}"'}
    if export.held_back is not None:
        headers["Arena-Held-Back"] = str(export.held_back)
    return Stream(export.chunks, media_type="text/csv" if format == "csv" else "application/x-ndjson", headers=headers)


async def evaluator_download(caller: Caller, arena: str, criterion: str | None) -> Response[bytes]:
    file = await downloads.evaluator_file(caller, arena, criterion)
    headers = {"Content-Disposition": f'attachment; filename="{arena}-evaluator.npz"'}
    return Response(file, media_type="application/zip", headers=headers)


def file_response(file: Served) -> Response[bytes]:
    return Response(file.content, media_type=file.media_type)


async def _purging(confirm: FromQuery[str] = "", dry_run: FromQuery[bool] = False) -> _Purge:
    return purges.preview if dry_run else partial(purges.purge, confirm=confirm)


DEPENDENCIES = {"caller": Provide(_caller), "filters": Provide(_filters), "purge": Provide(_purging)}


def tagged(request: Request, body: _Value) -> Response[_Value]:
    """The tag is a hash of the body, so all servers agree on it and no cause of a change can be missed."""
    content = msgspec.json.encode(body)
    tag = f'"{hashlib.blake2b(content, digest_size=16).hexdigest()}"'
    # A proxy that compresses marks the tag as weak.
    known = {each.strip().removeprefix("W/") for each in request.headers.get("If-None-Match", "").split(",")}
    if known & {tag, "*"}:
        return Response(None, status_code=304, headers={"ETag": tag})  # type: ignore[arg-type]
    return Response(content, headers={"ETag": tag}, media_type=MediaType.JSON)  # type: ignore[arg-type]
