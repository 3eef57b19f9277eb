"""What an import is asked to do, and what it did."""

from collections.abc import Iterable
from datetime import datetime

import msgspec

from arena.errors import InvalidInput
from arena.model.wording import counted, listed


class ImportOptions(msgspec.Struct, frozen=True, kw_only=True):
    variant: str | None = None
    series: str | None = None
    waiting: bool = False
    open: bool = False
    encoding: str | None = None
    columns: dict[str, str] = {}  # For a field, the header that holds it.
    variant_a: str | None = None  # The sides of votes whose file does not name them.
    variant_b: str | None = None
    judge: str | None = None  # Whose verdicts or results the files hold, in place of people's votes.
    prompts: bool = False  # The files hold prompts and no outputs.
    benchmarks: bool = False  # The files hold scores on outside benchmarks.
    dry_run: bool = False


class Preview(msgspec.Struct, frozen=True):
    """How a table was understood. The first rows give an output's length in place of its text."""

    file: str
    kind: str
    columns: dict[str, str]
    rows: list[list[str]]
    tool: str | None = None  # Whose layout the file has, if it is not Arena's.


class ImportSummary(msgspec.Struct, kw_only=True):
    id: int | None = None  # None if nothing was stored.
    arena: str
    arena_created: bool = False
    dry_run: bool = False
    outputs: int = 0
    votes: int = 0
    prompts: int = 0
    variants: list[str] = []
    known_outputs: int = 0
    known_votes: int = 0
    verdicts: int = 0  # A judge's, results included.
    known_verdicts: int = 0
    scores: int = 0  # On outside benchmarks.
    warnings: list[str] = []
    previews: list[Preview] = []

    def in_words(self) -> str:
        sentences = []
        if self.arena_created:
            sentences.append(f"{'Would create' if self.dry_run else 'Created'} the arena {self.arena}.")
        records = {"output": self.outputs, "vote": self.votes, "verdict": self.verdicts, "score": self.scores}
        if added := _amounts(**records, prompt=self.prompts, variant=len(self.variants)):
            sentences.append(f"{'Would add' if self.dry_run else 'Added'} {added}.")
        elif self.id and not self.arena_created:
            sentences.append("Filled in details of what was stored.")
        else:
            sentences.append("Nothing is new." if self.dry_run else "Nothing changed.")
        if known := _amounts(output=self.known_outputs, vote=self.known_votes, verdict=self.known_verdicts):
            sentences.append(f"Already stored: {known}.")
        return " ".join(sentences)


def _amounts(**counts: int) -> str:
    return listed([counted(count, noun) for noun, count in counts.items() if count])


class Import(msgspec.Struct, frozen=True):
    id: int
    files: list[str]
    actor: str
    created_at: datetime
    outputs: int
    votes: int
    rolled_back_at: datetime | None
    verdicts: int


class Progress(msgspec.Struct, frozen=True):
    rows: int
    percent: int  # Of the reading. At 100, the rows are being stored.

    def in_words(self) -> str:
        rows = counted(self.rows, "row")
        return f"Storing {rows}" if self.percent == 100 else f"Read {rows} ({self.percent}%)"


def column_mapping(choices: Iterable[str]) -> dict[str, str]:
    """From `FIELD=HEADER`, as a flag or a query parameter gives it."""
    headers: dict[str, str] = {}
    for choice in choices:
        field, _, header = choice.partition("=")
        if not (field.strip() and header):
            raise InvalidInput(f"A column is given as FIELD=HEADER, such as output=answer, not as {choice!r}.")
        if headers.setdefault(field.strip(), header) != header:
            raise InvalidInput(f"Two columns are given for the field {field!r}.")
    return headers
