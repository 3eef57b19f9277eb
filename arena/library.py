"""The Python interface, which needs no database and no server."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, Protocol, TypedDict, TypeVar, Unpack

from msgspec.structs import replace

from arena.arenas.dataset import default_criterion, named_criterion
from arena.base.wording import listed, quoted
from arena.config import Settings
from arena.errors import InvalidInput
from arena.evaluator import prediction, probes, training
from arena.evaluator.structs import Corpus, Predictions
from arena.explanations.explaining import explanation_of, variants_to_read
from arena.explanations.structs import Explanation
from arena.imports.collection import Collection, ContentCollection
from arena.imports.fields import Kind, Naming
from arena.imports.formats.naming import check_naming
from arena.imports.formats.sources import in_own_fields, opened_data, opened_files
from arena.imports.structs import ImportOptions, Repeats, Winners
from arena.imports.table import File, Reading, Table
from arena.judges.judgments import opinions_of
from arena.judges.structs import Judgments
from arena.ratings.factors import factors_of, of_factor
from arena.ratings.held_out import held_out
from arena.ratings.leaderboard import board_of
from arena.ratings.structs import Standings
from arena.verdicts.decision import OfOutputs, check_comparison, verdict_of
from arena.verdicts.forecasting import evidence_of
from arena.verdicts.pairs import checked_kinds
from arena.verdicts.structs import Evidence, Verdict


class DataFrame(Protocol):
    @property
    def columns(self) -> Any: ...


class ReadOptions(TypedDict, total=False):
    """How to read files. Where one of the last four is needed, the error says so."""

    encoding: str | None  # Of text files that are not UTF-8.
    columns: Mapping[str, str] | None  # For a field, the header that holds it.
    variants: list[str] | None  # The headers of the columns that each hold a variant's outputs.
    winners: Winners | None
    repeats: Repeats | None
    rename: Mapping[str, str] | None


Data = str | os.PathLike[str] | Iterable[Mapping[str, Any]] | Mapping[str, Any] | DataFrame
_Collection = TypeVar("_Collection", bound=Collection)


def rank(
    votes: Data,
    outputs: Data | None = None,
    *,
    style: bool = True,
    criterion: str | None = None,
    by: str | None = None,
    all_prompts: bool = False,
    **options: Unpack[ReadOptions],
) -> Standings:
    """Bradley-Terry standings on the Elo scale, with 95% intervals clustered by prompt.

    `votes` and `outputs` are each a path, an iterable of mappings, or columns (a mapping of sequences, or a
    data frame). Style control needs `outputs`; without them the ratings are raw. Votes on prompts that
    `outputs` marks as not sealed are left out wherever there are others, unless `all_prompts`. `by` names a
    factor, whose levels are then the rows. Bad input raises `InvalidInput`.
    """
    with collected(Collection, votes, outputs, options) as (collection, warnings):
        dataset = collection.dataset(chosen_criterion(criterion, collection.criteria))
    dataset = dataset if all_prompts else held_out(dataset)
    standings = of_factor(factors_of(dataset, style=style), by) if by else board_of(dataset, style=style).standings
    return replace(standings, warnings=warnings + standings.warnings)


def predict(
    votes: Data,
    outputs: Data,
    *,
    style: bool = True,
    criterion: str | None = None,
    judges: Mapping[str, Data] | None = None,
    all_prompts: bool = False,
    embeddings: str | os.PathLike[str] | None = None,
    on_progress: Callable[[float], None] = lambda _: None,
    **options: Unpack[ReadOptions],
) -> Predictions:
    """Standings as from `rank`, with a predicted row for each variant that has outputs and no votes.

    An evaluator is trained on the votes. The result holds its score for every output, and its card, which says
    how far to trust it. `judges` maps names to their votes, which it believes as far as people's bear them out.
    `on_progress` is told the share of the training that is done. `embeddings` is a sentence or vision model, by its
    name on the Hugging Face hub or as a folder; it needs the `embeddings` or `vision` extra. Bad input, or too few
    votes, raises `InvalidInput`.
    """
    with collected(ContentCollection, votes, outputs, options) as (collection, warnings):
        corpus = corpus_of(collection, criterion, judges or {}, all_prompts)
        if shortfall := training.votes_needed(corpus):
            raise InvalidInput(shortfall)
        corpus = _prepared(collection, embeddings, corpus)
    predictions = prediction.predict(training.train(corpus, on_progress), corpus, style=style)
    return replace(predictions, warnings=warnings + predictions.warnings)


def compare(
    votes: Data,
    outputs: Data,
    candidate: str,
    baseline: str,
    *,
    margin: float = 0,
    style: bool = True,
    criterion: str | None = None,
    judges: Mapping[str, Data] | None = None,
    source: Evidence | None = None,
    accept: Iterable[str] = (),
    all_prompts: bool = False,
    embeddings: str | os.PathLike[str] | None = None,
    **options: Unpack[ReadOptions],
) -> Verdict:
    """Whether the candidate is better than the baseline, or behind it by less than `margin` points.

    It weighs unchanged outputs, checks for breakage, a prediction and people's votes, unless `source` names one of
    them. `accept` lists the kinds of breakage that are no fault here. The rest is as for `predict`.
    """
    with collected(ContentCollection, votes, outputs, options) as (collection, warnings):
        corpus = corpus_of(collection, criterion, judges or {}, all_prompts)
        check_comparison(corpus.dataset.variants, candidate, baseline, margin)
        evidence = OfOutputs(corpus)
        if source in (None, "predicted", "combined"):
            evidence = evidence_of(corpus, (candidate, baseline), partial(_prepared, collection, embeddings))
    evidence = evidence._replace(accepted=checked_kinds(accept))
    verdict = verdict_of(corpus.dataset, candidate, baseline, evidence, style=style, margin=margin, source=source)
    return replace(verdict, warnings=warnings + verdict.warnings)


def explain(
    votes: Data,
    outputs: Data,
    candidate: str,
    baseline: str,
    *,
    criterion: str | None = None,
    all_prompts: bool = False,
    quotes: bool = True,
    reasons: Sequence[str] = (),
    **options: Unpack[ReadOptions],
) -> Explanation:
    """Where and why the candidate wins or loses against the baseline, as far as the votes show it.

    Without `quotes`, it has no word of a prompt, an output or a comment. `reasons` are those that voters could tap,
    each of which is then a theme. The rest is as for `rank`.
    """
    two = candidate, baseline
    with collected(ContentCollection, votes, outputs, options) as (collection, warnings):
        corpus = corpus_of(collection, criterion, {}, all_prompts)
        check_comparison((dataset := corpus.dataset).variants, candidate, baseline, 0)
        evidence = evidence_of(corpus, two, partial(_prepared, collection, None))
    corpus = corpus.where(dataset.rows_of(variants_to_read(dataset, two)))
    explanation = explanation_of(
        dataset,
        corpus,
        two,
        evidence,
        amounts=collection.mean_amounts(),
        comments=collection.comments(dataset.criterion),
        voters_reasons=reasons,
        quotes=quotes,
    )
    return replace(explanation, warnings=warnings + explanation.warnings)


def corpus_of(
    collection: ContentCollection, criterion: str | None, judges: Mapping[str, Data], all_prompts: bool
) -> Corpus:
    corpus = collection.corpus(chosen_criterion(criterion, collection.criteria))
    dataset = corpus.dataset
    judged = {
        name: Judgments(pairwise=collection.judgments(tables_of("votes", data, collection.reading), dataset))
        for name, data in judges.items()
    }
    opinions = opinions_of(judged, dataset.outputs)
    if unused := [quoted(name) for name in judges if name not in opinions]:
        raise InvalidInput(f"No judgment of {listed(unused)} is on {dataset.criterion} and on outputs that are known.")
    return replace(corpus, dataset=dataset if all_prompts else held_out(dataset), opinions=opinions)


def _prepared(collection: ContentCollection, embeddings: str | os.PathLike[str] | None, corpus: Corpus) -> Corpus:
    """With what training needs from the outputs' contents, while their files are open."""
    if model := embeddings and os.fspath(embeddings):
        contents = map(collection.content, corpus.answers)
        corpus = replace(corpus, embeddings=corpus.dataset.medium.embed(model, contents))
    return probes.with_probes(corpus, collection.content, model or None)


@contextmanager
def collected(
    kind: type[_Collection], votes: Data, outputs: Data | None, options: ReadOptions
) -> Iterator[tuple[_Collection, list[str]]]:
    if unknown := options.keys() - ReadOptions.__annotations__:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    answers = ImportOptions(
        columns=dict(options.get("columns") or {}),
        variants=options.get("variants") or [],
        winners=options.get("winners"),
        repeats=options.get("repeats"),
        rename=dict(options.get("rename") or {}),
    )
    reading = Reading(
        Settings.from_environment(), options.get("encoding"), naming=Naming.of(answers), names_unread_columns=False
    )
    collection = kind(reading)
    with reading.cleanup:
        given: dict[Kind, Data] = {"votes": votes} if outputs is None else {"outputs": outputs, "votes": votes}
        is_one = votes is outputs or (
            isinstance(votes, str | os.PathLike) and isinstance(outputs, str | os.PathLike) and votes == outputs
        )
        tables = {kind: _read(kind, data, reading) for kind, data in given.items() if kind == "votes" or not is_one}
        check_naming([table for each in tables.values() for table in each], reading.naming)
        tables = {kind: in_own_fields(each, reading) for kind, each in tables.items()}
        if outputs is not None:
            collection.add_outputs(_of_kind("outputs", tables.get("outputs", tables["votes"])))
        collection.add_votes(_of_kind("votes", tables["votes"]))
        reading.remarks.raise_errors()
        yield collection, reading.remarks.warnings


def tables_of(kind: Kind, data: Data, reading: Reading) -> list[Table]:
    return _of_kind(kind, in_own_fields(_read(kind, data, reading), reading))


def _read(kind: Kind, data: Data, reading: Reading) -> list[Table]:
    if isinstance(data, str | os.PathLike):
        return opened_files([File.local(data)], reading)
    return opened_data(kind, data, reading)


def _of_kind(kind: Kind, tables: list[Table]) -> list[Table]:
    if any(table.setup for table in tables):
        advice = "Import it into a new arena, or export the votes and the outputs."
        raise InvalidInput(f"{tables[0].label}: this is a whole export, whose settings only an arena applies. {advice}")
    wanted = [table for table in tables if table.kind == kind]
    if tables and not wanted:
        raise InvalidInput(f"{tables[0].label}: these are {tables[0].kind}, where {kind} were expected.")
    return wanted


def chosen_criterion(asked: str | None, voted_on: list[str]) -> str:
    if asked is not None:
        return named_criterion(asked, voted_on) if voted_on else asked
    if chosen := default_criterion(voted_on):
        return chosen
    raise InvalidInput(f"The votes have several criteria. Choose one: {listed(voted_on, 20, 'or')}.")
