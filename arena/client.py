"""The Python interface to a server. It makes the same calls as the commands do with `ARENA_URL`."""

import os
import sys
import tempfile
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path
from typing import Literal, TypedDict, TypeVar, Unpack

import msgspec
from anyio.from_thread import start_blocking_portal

from arena.arenas.dataset import Filters
from arena.arenas.structs import Snapshot
from arena.base.progress import ShowProgress, showing_progress
from arena.config import Settings, is_in_ci
from arena.errors import InvalidInput, NotSignedIn
from arena.explanations.structs import Explanation
from arena.imports.fields import Naming
from arena.imports.formats.packing import packed, write_records
from arena.imports.formats.writing import Format
from arena.imports.structs import ImportOptions, ImportSummary, Judged, Repeats, Winners
from arena.imports.table import UNNAMED, Reading
from arena.library import Data
from arena.ratings.structs import Source, Standings
from arena.remote import Remote, showing_training
from arena.scoring import Evaluator
from arena.verdicts.structs import Evidence, Verdict
from arena.voting.structs import Question

_Result = TypeVar("_Result")


class Scope(TypedDict, total=False):
    """Which votes count."""

    criterion: str | None
    category: str | None
    snapshot: str | None
    all_prompts: bool


class UploadOptions(TypedDict, total=False):
    """The flags of `arena import`."""

    variant: str | None
    series: str | None
    waiting: bool
    open: bool
    encoding: str | None
    columns: Mapping[str, str]
    variants: list[str]
    variant_a: str | None
    variant_b: str | None
    winners: Winners | None
    repeats: Repeats | None
    rename: Mapping[str, str]
    judge: str | None
    prompts: bool
    benchmarks: bool
    revise: bool
    sync: bool
    judged: Judged | None
    dry_run: bool


class Client:
    """`url` and `token` default to `ARENA_URL` and `ARENA_TOKEN`. Every failure is an `arena.ArenaError`."""

    def __init__(self, url: str | None = None, token: str | None = None) -> None:
        self._settings = Settings.from_environment()
        if not (url := url or self._settings.url):
            raise InvalidInput("Give the server's address, or set ARENA_URL.")
        if not (token := token or self._settings.token):
            raise NotSignedIn("Give a token, or set ARENA_TOKEN. Make one on your account page.")
        self.url, self._token = url, token

    def upload(self, name: str, records: Data, **options: Unpack[UploadOptions]) -> ImportSummary:
        """Outputs or votes, from a file, a folder, records or a data frame. All or nothing; creates a new arena."""
        chosen = ImportOptions(**options)  # type: ignore[arg-type]

        def send(files: list[tuple[str, Path]]) -> ImportSummary:
            summary = self._call(lambda remote, show: remote.import_files(name, files, chosen, show))
            sys.stderr.writelines(f"Warning: {each}\n" for each in summary.warnings)
            return summary

        if isinstance(records, str | os.PathLike):
            reading = Reading(self._settings, chosen.encoding, naming=Naming.of(chosen))
            with packed([os.fspath(records)], reading) as files:
                return send([(file.name, file.path) for file in files])
        with tempfile.TemporaryDirectory() as folder:
            write_records(records, path := Path(folder, "records"), self._settings)
            return send([(UNNAMED, path)])

    def standings(
        self,
        name: str,
        *,
        style: bool = True,
        by: str | None = None,
        source: Source | None = None,
        wait: bool = False,
        **scope: Unpack[Scope],
    ) -> Standings:
        """`wait` waits for pending predictions."""
        filters = Filters(style=style, **scope)
        return self._waiting(
            name, filters, lambda remote: remote.standings(name, filters, "bradley_terry", None, source, None, by, wait)
        )

    def compare(
        self,
        name: str,
        candidate: str,
        baseline: str,
        *,
        margin: float = 0,
        style: bool = True,
        source: Evidence | None = None,
        wait: bool = False,
        **scope: Unpack[Scope],
    ) -> Verdict:
        filters = Filters(style=style, **scope)
        return self._waiting(
            name, filters, lambda remote: remote.compare(name, candidate, baseline, filters, margin, source, wait)
        )

    def explain(
        self, name: str, candidate: str, baseline: str, *, quotes: bool | None = None, **scope: Unpack[Scope]
    ) -> Explanation:
        """Only an owner gets `quotes` from prompts, outputs and comments: by default, unless the variable CI is set."""
        is_quoted = not is_in_ci() if quotes is None else quotes
        return self._call(lambda remote, _: remote.explain(name, candidate, baseline, Filters(**scope), is_quoted))

    def ask(
        self, name: str, candidate: str, baseline: str, *, margin: float = 0, category: str | None = None
    ) -> Verdict:
        """Points the team's votes at these two, and tells the team. The verdict so far has the `vote_link`."""
        self._call(lambda remote, _: remote.ask(name, Question(candidate, baseline, margin, category)))
        return self.compare(name, candidate, baseline, margin=margin, category=category)

    def snapshot(self, name: str, snapshot: str) -> Snapshot:
        return self._call(lambda remote, _: remote.take_snapshot(name, snapshot))

    def export(
        self,
        name: str,
        subject: Literal["all", "votes", "outputs", "standings", "dpo"],
        path: str | os.PathLike[str] | None = None,
        *,
        snapshot: str | None = None,
    ) -> list[dict[str, object]] | None:
        """Gives the records, or writes them to `path`: as CSV if it ends in `.csv`, and else as JSON Lines."""
        format: Format = "csv" if path and Path(path).suffix.lower() == ".csv" else "jsonl"
        with tempfile.TemporaryFile() as whole:  # So that a broken download leaves no part of a file.
            if held_back := self._call(lambda remote, _: remote.export(name, subject, format, snapshot, whole.write)):
                print(f"Warning: Held back, as excluded or not open: {held_back:,}.", file=sys.stderr)
            whole.seek(0)
            if path is None:
                return list(map(msgspec.json.decode, whole))
            with Path(path).open("wb") as file:
                file.writelines(whole)
        return None

    def evaluator(self, name: str, *, criterion: str | None = None) -> Evaluator:
        """For owners, and on the record."""
        return Evaluator.from_bytes(self._call(lambda remote, _: remote.evaluator_file(name, criterion)))

    def _waiting(self, name: str, filters: Filters, work: Callable[[Remote], Awaitable[_Result]]) -> _Result:
        return self._call(
            lambda remote, show: showing_training(work(remote), lambda: remote.training(name, filters.criterion), show)
        )

    def _call(self, work: Callable[[Remote, ShowProgress], Awaitable[_Result]]) -> _Result:
        async def connected() -> _Result:
            async with Remote.at(self.url, self._token) as remote:
                return await work(remote, show)

        # In a thread of its own, since a notebook's already runs an event loop.
        with showing_progress() as show, start_blocking_portal() as portal:
            return portal.call(connected)
