"""What an import is asked to do, and what it did."""

import shlex
from collections.abc import Iterable
from datetime import datetime
from typing import Literal

import msgspec

from arena.base.wording import counted, listed
from arena.errors import InvalidInput

Winners = Literal["names", "sides"]
Repeats = Literal["same", "new"]
Judged = Literal["latest", "previous"]


class Ambiguous(InvalidInput):
    """A file can be read in several ways. `answers` are the values of `option` that settle it, with their meanings."""

    def __init__(self, cause: str, option: str, answers: dict[str, str]) -> None:
        self.cause, self.option, self.answers = cause, option, answers
        choices = "".join(f"\n  --{option} {shlex.quote(value)}: {meaning}" for value, meaning in answers.items())
        super().__init__(f"{cause} Say which, by a flag or by the parameter `{option}`:{choices}")


class ImportOptions(msgspec.Struct, frozen=True, kw_only=True):
    variant: str | None = None
    series: str | None = None
    waiting: bool = False
    open: bool = False
    encoding: str | None = None
    columns: dict[str, str] = {}  # For a field, the header that holds it.
    variants: list[str] = []  # The headers of the columns that each hold a variant's outputs.
    variant_a: str | None = None  # The sides of votes whose file does not name them.
    variant_b: str | None = None
    winners: Winners | None = None  # What a winner means that is both a side and the other side's name.
    repeats: Repeats | None = None  # What rows are that may repeat the votes of another file.
    rename: dict[str, str] = {}  # For a variant's name in the files, its name in the arena.
    judge: str | None = None  # Whose judgments or results the files hold, in place of people's votes.
    prompts: bool = False  # The files hold prompts and no outputs.
    benchmarks: bool = False  # The files hold scores on outside benchmarks.
    revise: bool = False  # A new text under a known id revises that prompt.
    sync: bool = False  # The files hold the whole set of prompts. Those that changed are revised, all others retired.
    judged: Judged | None = None  # Which text votes are on that may be on several of a revised prompt.
    dry_run: bool = False


class Preview(msgspec.Struct, frozen=True):
    """How a table was understood. The first rows give an output's length in place of its text."""

    file: str
    kind: str
    columns: dict[str, str]
    rows: list[list[str]]
    tool: str | None = None  # Whose layout the file has, if it is not Arena's.


class Revision(msgspec.Struct, frozen=True):
    """In a dry run, with both texts around their first difference."""

    prompt_id: str
    before: str | None = None
    after: str | None = None


class PromptSetChanges(msgspec.Struct):
    added: list[str] = []
    revised: list[Revision] = []
    dropped: list[str] = []  # Retired. Their votes still count.
    brought_back: list[str] = []  # Which an earlier file had dropped.

    def lists(self) -> dict[str, list[str]]:
        every = {
            "Added": self.added,
            "Revised": [each.prompt_id for each in self.revised],
            "Dropped (their votes still count)": self.dropped,
            "Brought back": self.brought_back,
        }
        return {heading: keys for heading, keys in every.items() if keys}


class ImportSummary(msgspec.Struct, kw_only=True):
    id: int | None = None  # None if nothing was stored.
    arena: str
    arena_created: bool = False
    dry_run: bool = False
    outputs: int = 0
    votes: int = 0
    derived_votes: int = 0  # Those among them that were made of ratings.
    prompts: int = 0
    variants: list[str] = []
    known_outputs: int = 0
    known_votes: int = 0
    corrected_votes: int = 0
    verdicts: int = 0  # A judge's, results included.
    known_verdicts: int = 0
    scores: int = 0  # On outside benchmarks.
    prompt_changes: PromptSetChanges | None = None  # With `revise` or `sync`.
    warnings: list[str] = []
    previews: list[Preview] = []

    @property
    def records(self) -> int:
        """Those that were added or corrected."""
        return self.outputs + self.votes + self.corrected_votes + self.verdicts + self.prompts + self.scores

    def __repr__(self) -> str:
        return self.in_words()

    def in_words(self) -> str:
        sentences = []
        if self.arena_created:
            sentences.append(f"{'Would create' if self.dry_run else 'Created'} the arena {self.arena}.")
        records = {"output": self.outputs, "vote": self.votes, "judgment": self.verdicts, "score": self.scores}
        if added := _amounts(**records, prompt=self.prompts, variant=len(self.variants)):
            sentences.append(f"{'Would add' if self.dry_run else 'Added'} {added}.")
        if self.derived_votes:
            sentences.append(f"Derived from ratings: {counted(self.derived_votes, 'vote')}.")
        prompts = self.prompt_changes or PromptSetChanges()
        changes = [
            f"{would if self.dry_run else did} {counted(count, noun)}."
            for would, did, count, noun in (
                ("Would correct", "Corrected", self.corrected_votes, "vote"),
                ("Would revise", "Revised", len(prompts.revised), "prompt"),
                ("Would drop", "Dropped", len(prompts.dropped), "prompt"),
                ("Would bring back", "Brought back", len(prompts.brought_back), "prompt"),
            )
            if count
        ]
        if changes:
            sentences += changes
        elif not added and self.id and not self.arena_created:
            sentences.append("Filled in details of what was stored.")
        elif not added:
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
    form = "A column is given as FIELD=HEADER, such as output=answer"
    return _mapping(((choice, 1) for choice in choices), form)


def renaming(choices: Iterable[str]) -> dict[str, str]:
    """Names such as `lr=0.1` hold the sign themselves, so the middle one divides: `LR=0.1=lr=0.1`."""
    form = "A variant is renamed as FROM=TO, such as GPT-4=gpt-4"
    return _mapping(((choice, (choice.count("=") + 1) // 2) for choice in choices), form)


def _mapping(choices: Iterable[tuple[str, int]], form: str) -> dict[str, str]:
    """Each is a flag's or a query parameter's value, and the number of the `=` that divides it."""
    mapping: dict[str, str] = {}
    for choice, sign in choices:
        parts = choice.split("=")
        key, value = "=".join(parts[:sign]).strip(), "=".join(parts[sign:])
        if not (key and value):
            raise InvalidInput(f"{form}, not as {choice!r}.")
        if mapping.setdefault(key, value) != value:
            raise InvalidInput(f"{key!r} is given twice, as {mapping[key]!r} and as {value!r}.")
    return mapping
