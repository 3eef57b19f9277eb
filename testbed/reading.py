"""Read a file or data to the end, as an import does."""

from pathlib import Path
from typing import Any, NamedTuple, Unpack, get_args

import pytest

from arena.config import Limits
from arena.errors import InvalidInput
from arena.evaluator.structs import Corpus
from arena.imports.collection import ContentCollection
from arena.imports.fields import Kind, Naming
from arena.imports.formats.naming import check_naming
from arena.imports.formats.sources import in_own_fields, opened_data, tables_of_files
from arena.imports.structs import ImportOptions
from arena.imports.table import File, Reading, Table
from arena.imports.validation.outputs import OutputRecord, PromptRecord, read_outputs, read_prompts
from arena.imports.validation.scores import BenchmarkScore, ResultRecord, read_results, read_scores
from arena.imports.validation.votes import read_votes
from arena.judges.structs import ABSTAINED
from arena.library import Data, ReadOptions, chosen_criterion, collected
from arena.records import WINNERS

CASES = Path(__file__).with_name("cases")
VOTE = {"variant_a": "heron", "variant_b": "plover", "winner": "a"}
OUTPUT = {"prompt": "Why?", "variant": "heron", "output": "Because."}
_CODED = ("variant_a", "variant_b", "prompt_id", "sample_a", "sample_b", "voter", "criterion", "time", "comment")


class Result(NamedTuple):
    outputs: list[OutputRecord]
    votes: list[dict[str, Any]]
    warnings: list[str]
    tables: list[Table]
    prompts: list[PromptRecord]
    results: list[ResultRecord]
    benchmarks: list[BenchmarkScore]
    images: list[bytes]


def read(
    source,
    *,
    encoding=None,
    variant=None,
    beside=(),
    columns=None,
    sides=(None, None),
    expected=None,
    local=False,
    winners=None,
    variants=(),
    **limits,
) -> Result:
    """Files come as uploads do, under their bare names, unless they are `local`."""
    options = ImportOptions(
        columns=columns or {},
        variant=variant,
        variant_a=sides[0],
        variant_b=sides[1],
        winners=winners,
        variants=list(variants),
    )
    naming = Naming.of(options)._replace(expected=expected)
    reading = Reading(Limits(**limits), encoding, naming=naming)
    with reading.cleanup:
        if isinstance(source, Path):
            files = [File(path.name, path, is_local=local) for path in (source, *beside)]
            tables = tables_of_files(files, reading)
        else:
            tables = tables_of_data("data", source, reading)
        records, images = {kind: [] for kind in get_args(Kind) if kind != "settings"}, []
        for table in tables:
            records[table.kind] += (found := _records(table, reading))
            images += _images(table, found, reading) if table.kind == "outputs" else []
    reading.remarks.raise_errors()
    return Result(**records, images=images, warnings=reading.remarks.warnings, tables=tables)


def tables_of_data(label, data, reading):
    check_naming(tables := opened_data(label, data, reading), reading.naming)
    return in_own_fields(tables, reading)


def refusal(source, kind=InvalidInput, **options) -> str:
    with pytest.raises(kind) as caught:
        read(source, **options)
    return str(caught.value)


def _records(table, reading):
    if table.kind == "votes":
        batches = read_votes(table, reading, may_abstain=reading.naming.expected == "results")
        return [vote for batch in batches for vote in _votes(batch)]
    if table.kind == "benchmarks":
        return list(read_scores(table, reading))
    reader = {"prompts": read_prompts, "outputs": read_outputs, "results": read_results}[table.kind]
    return [record for batch in reader(table, reading) for record in batch.records]


def _images(table, outputs, reading):
    for record in filter(lambda record: record.medium.is_file, outputs):
        try:
            yield record.content()
        except InvalidInput as error:
            reading.remarks.refuse(table.label, [record.row], error)


def _votes(batch):
    for place, row in enumerate(batch.rows):
        yield {field: getattr(batch, field).at(place) for field in (*_CODED, "vote_id")} | {
            "row": row,
            "winner": None if batch.winner[place] == ABSTAINED else WINNERS[batch.winner[place]],
            "automatic_tie": bool(batch.automatic[place]),
        }


def read_corpus(
    votes: Data, outputs: Data, criterion: str | None = None, **options: Unpack[ReadOptions]
) -> tuple[Corpus, list[str]]:
    """The corpus, and the warnings that reading it gave."""
    with collected(ContentCollection, votes, outputs, options) as (collection, warnings):
        return collection.corpus(chosen_criterion(criterion, collection.criteria)), warnings
