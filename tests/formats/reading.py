"""Read a file or data to the end, as an import does."""

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import pytest

from arena.config import Limits
from arena.errors import InvalidInput
from arena.formats.fields import Naming
from arena.formats.outputs import read_outputs
from arena.formats.prompts import PromptRecord, read_prompts
from arena.formats.sources import tables_of_data, tables_of_files
from arena.formats.table import File, Reading, Table
from arena.formats.votes import read_votes
from arena.model.records import WINNERS, OutputRecord

CASES = Path(__file__).parents[1] / "cases"
VOTE = {"variant_a": "heron", "variant_b": "plover", "winner": "a"}
OUTPUT = {"prompt": "Why?", "variant": "heron", "output": "Because."}

_CODED = ("variant_a", "variant_b", "prompt_id", "sample_a", "sample_b", "voter", "criterion", "time", "comment")


class Result(NamedTuple):
    outputs: list[OutputRecord]
    votes: list[dict[str, Any]]
    warnings: list[str]
    tables: list[Table]
    prompts: list[PromptRecord]


def read(source, *, encoding=None, variant=None, beside=(), columns=None, sides=(None, None), **limits) -> Result:
    reading = Reading(Limits(**limits), encoding, naming=Naming.checked(columns or {}, *sides))
    if isinstance(source, Path):
        tables = tables_of_files([File(path.name, path) for path in (source, *beside)], reading)
    else:
        tables = tables_of_data("data", source, reading)
    outputs, votes, prompts = [], [], []
    for table in tables:
        if table.kind == "prompts":
            prompts += [record for batch in read_prompts(table, reading) for record in batch.records]
        elif table.kind == "outputs":
            outputs += [
                record
                for batch in read_outputs(table, replace(reading, naming=reading.naming._replace(variant=variant)))
                for record in batch.records
            ]
        else:
            votes += [vote for batch in read_votes(table, reading) for vote in _votes(batch)]
    reading.remarks.raise_errors()
    return Result(outputs, votes, reading.remarks.warnings, tables, prompts)


def refusal(source, kind=InvalidInput, **options) -> str:
    with pytest.raises(kind) as caught:
        read(source, **options)
    return str(caught.value)


def _votes(batch):
    for place, row in enumerate(batch.rows):
        yield {field: getattr(batch, field).at(place) for field in (*_CODED, "vote_id")} | {
            "row": row,
            "winner": WINNERS[batch.winner[place]],
            "automatic_tie": bool(batch.automatic[place]),
        }
