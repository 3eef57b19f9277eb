"""Another Arena server, over its API. It gives the same results and errors as the operations do."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import ExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, Self, TypeVar, cast
from urllib.parse import quote

import httpx2
import msgspec
from msgspec.structs import asdict

from arena import errors
from arena.arenas.dataset import Filters, Method
from arena.arenas.structs import Snapshot, Variant
from arena.audit.findings import Audit, Drop, Exclusion
from arena.audit.scan.structs import Scan, Secrets
from arena.base.addresses import direct_to_loopback, web_address
from arena.base.paging import Page
from arena.base.progress import ShowProgress
from arena.base.wording import quoted
from arena.endpoints.structs import Failure, GenerationOrder, JudgingOrder, JudgingPlan, NewRecipe, Run
from arena.evaluator.structs import TrainingStatus
from arena.explanations.structs import Explanation
from arena.imports.structs import ImportOptions, ImportSummary, Progress
from arena.judges.structs import Judge, JudgeCard
from arena.maintenance.structs import Diagnosis
from arena.ratings.structs import Source, Standings
from arena.reports.structs import ReportEntry
from arena.verdicts.structs import Acceptance, Evidence, Verdict
from arena.voting.structs import Question, QuestionProgress

_TIMEOUT = httpx2.Timeout(30 * 60, connect=10)  # The server is silent while it imports or trains.
_POLL_SECONDS = 1
_TRIES_WHILE_WAITING = 30
_SECONDS_BEFORE_RETRIES = 0.2, 1
_SECONDS_BETWEEN_LOOKS = 2
_ERRORS: dict[int, type[errors.ArenaError]] = {
    400: errors.InvalidInput,
    401: errors.NotSignedIn,
    403: errors.Forbidden,
    404: errors.NotFound,
    409: errors.Conflict,
    413: errors.LimitExceeded,
}
_Result = TypeVar("_Result")


class _PassingFault(errors.Unavailable):
    """The connection failed, or the server is restarting."""


class _GatewayTimeout(errors.Unavailable):
    """A proxy gave up on a request, which the server may still be working on."""


class Remote:
    def __init__(self, url: str, client: httpx2.AsyncClient) -> None:
        self._url, self._client = url, client

    @classmethod
    @asynccontextmanager
    async def at(cls, url: str, token: str | None) -> AsyncIterator[Self]:
        async with httpx2.AsyncClient(
            base_url=_api_url(url), headers=_authorization(token), timeout=_TIMEOUT, mounts=direct_to_loopback(url)
        ) as client:
            yield cls(url, client)

    async def standings(
        self,
        arena: str,
        filters: Filters,
        method: Method,
        baseline: str | None,
        source: Source | None,
        judge: str | None,
        by: str | None,
        wait: bool,
    ) -> Standings:
        query = asdict(filters) | {"method": method, "baseline": baseline, "source": source, "judge": judge}
        return await self._get(Standings, f"{_path_of(arena)}/standings", query | {"by": by, "fresh": True}, wait)

    async def compare(
        self,
        arena: str,
        candidate: str,
        baseline: str,
        filters: Filters,
        margin: float,
        source: Evidence | None,
        wait: bool,
    ) -> Verdict:
        query = asdict(filters) | {"candidate": candidate, "baseline": baseline, "margin": margin, "source": source}
        return await self._get(Verdict, f"{_path_of(arena)}/compare", query, wait)

    async def explain(self, arena: str, candidate: str, baseline: str, filters: Filters, quotes: bool) -> Explanation:
        query = asdict(filters) | {"candidate": candidate, "baseline": baseline, "quotes": quotes}
        return await self._get(Explanation, f"{_path_of(arena)}/explain", query)

    async def take_snapshot(self, arena: str, name: str) -> Snapshot:
        return await self._post(Snapshot, f"{_path_of(arena)}/snapshots", {"name": name})

    async def training(self, arena: str, criterion: str | None) -> TrainingStatus:
        return await self._get(TrainingStatus, f"{_path_of(arena)}/evaluator", {"criterion": criterion})

    async def evaluator_file(self, arena: str, criterion: str | None) -> bytes:
        async with self._response("GET", f"{_path_of(arena)}/evaluator/file", {"criterion": criterion}) as response:
            return await response.aread()

    async def accept(self, arena: str, variant_id: int, acceptance: Acceptance) -> Acceptance:
        path = f"{_path_of(arena)}/variants/{variant_id}/accepted-breakages"
        return await self._post(Acceptance, path, acceptance, "PUT")

    async def ask(self, arena: str, question: Question) -> Question:
        return await self._post(Question, f"{_path_of(arena)}/question", question, "PUT", notify=True)

    async def question(self, arena: str) -> QuestionProgress | None:
        kind = cast(type[QuestionProgress], QuestionProgress | None)
        return await self._get(kind, f"{_path_of(arena)}/question", {})

    async def store_report(self, arena: str) -> ReportEntry:
        return await self._post(ReportEntry, f"{_path_of(arena)}/reports", None)

    async def send_report(self, arena: str, report_id: int) -> ReportEntry:
        return await self._post(ReportEntry, f"{_path_of(arena)}/reports/{report_id}/send", None)

    async def report(self, arena: str, format: str, report_id: int | None) -> str:
        path = f"{_path_of(arena)}/reports/{report_id}" if report_id else f"{_path_of(arena)}/report"
        async with self._response("GET", path, {"format": format}) as response:
            if format not in response.headers.get("Content-Type", ""):
                raise self._not_arena(response)
            return (await response.aread()).decode(errors="replace")

    async def export(
        self, arena: str, subject: str, format: str, snapshot: str | None, write: Callable[[bytes], object]
    ) -> int | None:
        query = {"format": format, "snapshot": snapshot}
        async with self._response("GET", f"{_path_of(arena)}/exports/{subject}", query) as response:
            if "Content-Disposition" not in response.headers:
                raise self._not_arena(response)
            async for chunk in response.aiter_bytes():
                write(chunk)
            held_back = response.headers.get("Arena-Held-Back")
            return int(held_back) if held_back else None

    async def import_files(
        self, arena: str, files: Sequence[tuple[str, Path]], options: ImportOptions, show: ShowProgress
    ) -> ImportSummary:
        path, columns = f"{_path_of(arena)}/imports", [f"{field}={header}" for field, header in options.columns.items()]
        renames = [f"{old}={new}" for old, new in options.rename.items()]
        query = asdict(options) | {"columns": None, "column": columns, "rename": renames, "create": True}
        with ExitStack() as stack:
            parts = [("files", (_encodable(name), stack.enter_context(_opened(name, file)))) for name, file in files]
            form = httpx2.Request("POST", path, files=parts)
            watching = asyncio.create_task(self._watch(f"{path}/progress", show))
            stack.callback(watching.cancel)
            async with self._response("POST", path, query, content=_sent(form, show), headers=form.headers) as response:
                return await self._decoded(response, ImportSummary)

    async def variant(self, arena: str, name: str) -> Variant | None:
        return next(iter((await self._get(Page[Variant], f"{_path_of(arena)}/variants", {"name": name})).items), None)

    async def add_recipe(self, arena: str, new: NewRecipe) -> Variant:
        return await self._post(Variant, f"{_path_of(arena)}/variants", new)

    async def generate(self, arena: str, variant_id: int, order: GenerationOrder) -> Run:
        return await self._post(Run, f"{_path_of(arena)}/variants/{variant_id}/runs", order)

    async def judges(self, arena: str) -> list[Judge]:
        return await self._get(list[Judge], f"{_path_of(arena)}/judges", {})

    async def judge_card(self, arena: str, judge_id: int, criterion: str | None) -> JudgeCard:
        return await self._get(JudgeCard, f"{_path_of(arena)}/judges/{judge_id}/card", {"criterion": criterion})

    async def plan_judging(self, arena: str, judge_id: int, order: JudgingOrder) -> JudgingPlan:
        return await self._post(JudgingPlan, f"{_path_of(arena)}/judges/{judge_id}/plan", order)

    async def run_judge(self, arena: str, judge_id: int, order: JudgingOrder) -> Run:
        return await self._post(Run, f"{_path_of(arena)}/judges/{judge_id}/runs", order)

    async def run(self, arena: str, run_id: int) -> Run:
        return await self._get(Run, f"{_path_of(arena)}/runs/{run_id}", {})

    async def cancel(self, arena: str, run_id: int) -> Run:
        return await self._post(Run, f"{_path_of(arena)}/runs/{run_id}/cancel", {})

    async def failures(self, arena: str, run_id: int) -> Page[Failure]:
        return await self._get(Page[Failure], f"{_path_of(arena)}/runs/{run_id}/failures", {})

    async def drop(self, arena: str, wanted: Drop) -> list[Exclusion]:
        return await self._post(list[Exclusion], f"{_path_of(arena)}/dropped-prompts", wanted)

    async def audit(self, arena: str, criterion: str | None) -> Audit:
        return await self._get(Audit, f"{_path_of(arena)}/audit", {"criterion": criterion})

    async def secrets(self, arena: str) -> Secrets:
        return await self._get(Secrets, f"{_path_of(arena)}/secrets", {})

    async def add_scan(self, arena: str, scan: Scan) -> None:
        async with self._response("POST", f"{_path_of(arena)}/scans", {}, json=msgspec.to_builtins(scan)):
            pass

    async def examine(self) -> list[Diagnosis]:
        return await self._get(list[Diagnosis], "/doctor", {})

    async def help_with(self, run_id: int) -> None:
        """The server's workers need no help."""

    async def _post(self, kind: type[_Result], path: str, body: object, method: str = "POST", **query: Any) -> _Result:
        async with self._response(method, path, query, json=msgspec.to_builtins(body)) as response:
            return await self._decoded(response, kind)

    async def _watch(self, path: str, show: ShowProgress) -> None:
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            # There is no progress before the files have arrived, and no arena before its first import ends.
            with suppress(errors.ArenaError):
                progress = await self._get(Progress, path, {})
                show(progress.in_words(), progress.percent)

    async def _get(self, kind: type[_Result], path: str, query: Mapping[str, Any], wait: bool = False) -> _Result:
        """Only reading is safe to repeat. An upload that seemed to fail may have been stored."""

        async def ask_once() -> _Result:
            async with self._response("GET", path, {**query, "wait": wait or None}) as response:
                return await self._decoded(response, kind)

        async def ask() -> _Result:
            for seconds in _SECONDS_BEFORE_RETRIES:
                with suppress(_PassingFault):
                    return await ask_once()
                await asyncio.sleep(seconds)
            return await ask_once()

        for _ in range(_TRIES_WHILE_WAITING - 1 if wait else 0):
            with suppress(_GatewayTimeout):  # Training can outlast a proxy's patience.
                return await ask()
        return await ask()

    @asynccontextmanager
    async def _response(
        self, method: str, path: str, query: Mapping[str, Any], **body: Any
    ) -> AsyncIterator[httpx2.Response]:
        given = {name: value for name, value in query.items() if value is not None}
        try:
            async with self._client.stream(method, path, params=given, **body) as response:
                if not response.is_success:
                    raise await self._error_of(response)
                yield response
        except httpx2.RequestError as error:
            cause = str(error) or type(error).__name__
            raise _PassingFault(f"The connection to {self._url} failed: {cause}") from None
        except UnicodeEncodeError:
            raise errors.InvalidInput("An argument is not valid Unicode.") from None

    async def _decoded(self, response: httpx2.Response, kind: type[_Result]) -> _Result:
        try:
            return msgspec.json.decode(await response.aread(), type=kind)
        except msgspec.DecodeError:
            raise self._not_arena(response) from None

    async def _error_of(self, response: httpx2.Response) -> errors.ArenaError:
        if response.status_code == 504:
            return _GatewayTimeout(f"A proxy at {self._url} gave up waiting for the server, which may yet finish.")
        is_passing = response.status_code in (502, 503)
        if response.headers.get("Content-Type", "").startswith("application/problem+json"):
            problem = await self._decoded(response, dict[str, Any])
            kind = _ERRORS.get(response.status_code, _PassingFault if is_passing else errors.Unavailable)
            return kind(problem.get("detail", response.reason_phrase))
        return _PassingFault(self._not_arena(response)) if is_passing else self._not_arena(response)

    def _not_arena(self, response: httpx2.Response) -> errors.Unavailable:
        """Redirects are not followed, so that the token and the files go only where they were sent."""
        answer = f"{response.status_code} {response.reason_phrase}"
        if response.has_redirect_location:
            answer += f", to {response.headers['Location'].partition('?')[0]}"
        return errors.Unavailable(f"{self._url} did not answer as an Arena server does ({answer}). Check ARENA_URL.")


async def showing_training(
    work: Awaitable[_Result], status: Callable[[], Awaitable[TrainingStatus]], show: ShowProgress
) -> _Result:
    """For work that may be waiting for the evaluator."""
    task = asyncio.ensure_future(work)
    while not (await asyncio.wait([task], timeout=_SECONDS_BETWEEN_LOOKS))[0]:
        with suppress(errors.ArenaError):  # The task will say what is wrong.
            percent = int(100 * ((await status()).progress or 0))
            show(f"Judging, learning and predicting ({percent}%)", percent)
    return task.result()


def _api_url(url: str) -> str:
    if (address := web_address(url)) and not (address.userinfo or address.query or address.fragment):
        return url.rstrip("/").removesuffix("/api/v1") + "/api/v1"
    raise errors.InvalidInput("ARENA_URL must be the server's address alone, such as https://arena.example.org.")


def _authorization(token: str | None) -> dict[str, str]:
    if not token:
        raise errors.NotSignedIn("ARENA_URL is set, and ARENA_TOKEN is not. Make a token on your account page.")
    if not (token.isascii() and token.isprintable()):  # The HTTP library's own complaint would quote it.
        raise errors.NotSignedIn("ARENA_TOKEN holds characters that no token has.")
    return {"Authorization": f"Bearer {token}"}


def _path_of(arena: str) -> str:
    if "/" in arena or not arena.strip(". "):  # Even when escaped, these would lead to another route.
        raise errors.InvalidInput(f"{quoted(arena)} cannot be an arena's name.")
    return f"/arenas/{quote(_encodable(arena))}"


def _encodable(argument: str) -> str:
    return argument.encode(errors="replace").decode()


def _opened(file: str, path: Path) -> BinaryIO:
    try:
        if path.exists() and not path.is_file():
            raise errors.InvalidInput(f"{file}: not a file. A pipe cannot be read.")
        return path.open("rb")
    except OSError as error:
        raise errors.InvalidInput(f"{file}: cannot be read ({error.strerror}).") from None


async def _sent(form: httpx2.Request, show: ShowProgress) -> AsyncIterator[bytes]:
    assert isinstance(form.stream, httpx2.AsyncByteStream)
    size, done = int(form.headers["Content-Length"]), 0
    async for chunk in form.stream:
        yield chunk
        done += len(chunk)
        percent = 100 * done // size
        show("Sent, and waiting for the server" if done == size else f"Sending ({percent}%)", percent)
