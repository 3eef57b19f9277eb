"""Tables to a dataset or a corpus, in memory, by the same rules as an import."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property
from itertools import count
from statistics import fmean
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from arena.arenas.dataset import NONE, Dataset, Outputs, VoteComment, Votes
from arena.base.arrays import Bools, Ints, Vectors
from arena.errors import InvalidInput
from arena.evaluator.probes import described
from arena.evaluator.structs import Corpus
from arena.imports.table import Reading, Table
from arena.imports.validation.columns import Coded
from arena.imports.validation.identity import (
    VOTE_ID_REUSED,
    changed_output,
    lookalikes,
    mixed_media,
    plain_id,
    same_ids,
    same_variant_or_not,
    with_factors,
)
from arena.imports.validation.matching import Matching
from arena.imports.validation.outputs import OutputRecord, read_outputs
from arena.imports.validation.prompt_index import PromptIndex
from arena.imports.validation.repeats import Origin, VoteFile, repeated_votes
from arena.imports.validation.votes import VoteBatch, read_votes
from arena.media.medium import Content, Medium, fingerprint
from arena.media.text.medium import TEXT, TRANSCRIPTS
from arena.media.text.steps import visible
from arena.records import WINNERS, Steps, transcript


class _Votes(NamedTuple):
    """Those of one table."""

    origin: Origin
    criterion: Ints
    has_id: Bools
    comment: NDArray[np.object_]
    votes: Votes


class Collection:
    """Add outputs before votes, so that a vote can find its prompt by text."""

    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self._prompts = PromptIndex()
        self._variants: defaultdict[str, int] = defaultdict(count().__next__)
        self._voters: defaultdict[str | None, int] = defaultdict(count().__next__, {None: NONE})
        self._outputs: dict[tuple[int, int, int], tuple[bytes, tuple[float, ...]]] = {}
        self._medium: Medium | None = None
        self._criteria: dict[str, str] = {}  # As first written, by their lower case.
        self._files: list[_Votes] = []
        self._by_vote_id: dict[tuple[int, str], tuple[int, ...]] = {}
        self._sealed: dict[int, bool] = {}
        self._leaked: set[int] = set()
        self._factors: dict[str, dict[str, str]] = {}

    @property
    def criteria(self) -> list[str]:
        return list(self._criteria.values())

    def add_outputs(self, tables: Iterable[Table]) -> None:
        matching, is_settled = Matching(self._prompts, tables := list(tables), self.reading), False
        for table in tables:
            for record in (record for batch in read_outputs(table, self.reading) for record in batch.records):
                if not is_settled and (is_settled := matching.is_needed([record])):
                    matching.settle()
                try:
                    self._add_output(matching.matched(record))
                except InvalidInput as error:
                    self.reading.remarks.refuse(table.label, [record.row], error)

    def add_votes(self, tables: Iterable[Table]) -> None:
        for table in tables:
            known_voters = list(filter(None, self._voters))
            if parts := [self._of_batch(table.label, each, known_voters) for each in read_votes(table, self.reading)]:
                criteria, has_id, comments, votes = zip(*parts, strict=True)
                origin = Origin([table.label], sum(map(len, votes)), together=True)
                criterion, has_ids, comment = map(np.concatenate, (criteria, has_id, comments))
                self._files.append(_Votes(origin, criterion, has_ids, comment, Votes.joined(list(votes))))

    def dataset(self, criterion: str) -> Dataset:
        self.reading.limits.check("max_variants", len(self._variants), "The number of variants")
        medium = self._medium or TEXT
        keys = np.array(list(self._outputs), np.int64).reshape(-1, 3)
        style = np.array([style for _, style in self._outputs.values()], np.float64).reshape(-1, len(medium.style))
        every_vote = Votes.joined([file.votes for file in self._files] or [Votes.none()])
        self._check_names(every_vote)
        counts = self._counted(criterion)
        return Dataset(
            criterion=criterion,
            variants=list(self._variants),
            votes=every_vote if counts.all() else every_vote.where(counts),
            outputs=Outputs(variant=keys[:, 0], prompt=keys[:, 1], sample=keys[:, 2], style=style, medium=medium),
            factors=self._factors,
            open_prompts=self._open_prompts(),
            leaked_prompts=frozenset(self._leaked),
        )

    def comments(self, criterion: str) -> list[VoteComment]:
        if not self._files:
            return []
        texts = np.concatenate([file.comment for file in self._files])
        rows = self._counted(criterion) & texts.astype(bool)
        votes, names = Votes.joined([file.votes for file in self._files]).where(rows), list(self._variants)
        columns = (each.tolist() for each in (votes.a, votes.b, votes.winner, votes.prompt, votes.voter, texts[rows]))
        return [VoteComment(names[a], names[b], WINNERS[won], *rest) for a, b, won, *rest in zip(*columns, strict=True)]

    def _counted(self, criterion: str) -> Bools:
        number = self.criteria.index(criterion) if criterion in self.criteria else NONE
        counts: Bools = np.concatenate([file.criterion == number for file in self._files] or [np.empty(0, bool)])
        return counts & self._once_each() if len(self._files) > 1 else counts

    def _once_each(self) -> Bools:
        """Where one sheet repeats or corrects a vote of another, the later row stands for it."""
        counts = np.ones(sum(file.origin.size for file in self._files), dtype=bool)
        earlier: list[VoteFile] = []
        start = 0
        for file in self._files:
            rows = np.flatnonzero(~file.has_id)
            origin = replace(file.origin, size=len(rows))
            earlier.append(VoteFile.of(origin, start + rows, file.criterion[rows], file.votes.where(rows)))
            repeated = repeated_votes(earlier[-1], earlier[:-1], self.reading.naming.repeats)
            counts[repeated[repeated != NONE]] = False
            start += file.origin.size
        return counts

    def _check_names(self, votes: Votes) -> None:
        """Names that are nearly the same are two variants if they meet in a vote or answer the same prompt."""
        for name, known in lookalikes(self._variants):
            two = [self._variants[name], self._variants[known]]
            prompts = ({prompt for variant, prompt, _ in self._outputs if variant == each} for each in two)
            are_compared = (np.isin(votes.a, two) & np.isin(votes.b, two)).any() or set.intersection(*prompts)
            if not are_compared and self.reading.naming.separate.isdisjoint((name, known)):
                raise same_variant_or_not(name, known)

    def _open_prompts(self) -> frozenset[int]:
        """A prompt is sealed unless a row opens it and none seals it, and so is any other with its text."""
        entries = self._prompts.entries
        opened = {prompt for prompt, sealed in self._sealed.items() if not sealed}
        sealed_texts = {entry.fingerprint for prompt, entry in enumerate(entries) if prompt not in opened} - {None}
        return frozenset(prompt for prompt in opened if entries[prompt].fingerprint not in sealed_texts)

    def _add_output(self, record: OutputRecord) -> None:
        self._medium = self._medium or record.medium
        if record.medium is not self._medium:
            raise InvalidInput(mixed_media(record.medium, self._medium))
        prompt = self._prompts.find(record.prompt_id, record.conversation)
        if record.sealed is not None:
            self._sealed[prompt] = self._sealed.get(prompt, False) or record.sealed
        if record.factors:
            known = self._factors.get(record.variant, {})
            self._factors[record.variant] = with_factors(record.variant, known, record.factors)
        if record.leaked:
            self._leaked.add(prompt)
        key = (self._variants[record.variant], prompt, record.sample)
        identity = record.identities(content := record.content())[0]
        if key in self._outputs:
            if self._outputs[key][0] != identity:
                raise InvalidInput(changed_output(record.variant))
            return
        with record.naming_its_file():
            record.checked_format(content, self.reading.limits)
            self._outputs[key] = (identity, record.medium.measure(content, record.later_turns).style)
        self._keep(record, prompt, content)

    def _keep(self, record: OutputRecord, prompt: int, content: Content) -> None:
        """Told of each new output. A dataset needs nothing more of it."""

    def _of_batch(
        self, label: str, batch: VoteBatch, known_voters: list[str]
    ) -> tuple[Ints, Bools, NDArray[np.object_], Votes]:
        for name in batch.criterion.values:
            self._criteria.setdefault(name.casefold(), name)
        criterion = batch.criterion.array(lambda name: list(self._criteria).index(name.casefold()))
        voters = same_ids(filter(None, batch.voter.values), known_voters)
        votes = Votes(
            a=batch.variant_a.array(self._variants.__getitem__),
            b=batch.variant_b.array(self._variants.__getitem__),
            winner=batch.winner,
            prompt=self._prompts.of_votes(label, batch, self.reading.remarks),
            sample_a=batch.sample_a.array(int),
            sample_b=batch.sample_b.array(int),
            voter=batch.voter.array(lambda name: self._voters[name and voters[name]]),
            automatic=batch.automatic,
            derived=batch.derived,
            time=batch.time.array(lambda time: time.timestamp() if time else math.nan, float),
        )
        has_id, comment = batch.vote_id.array(bool, bool), batch.comment.array(lambda text: text, object)
        if not has_id.any():
            return criterion, has_id, comment, votes
        is_new = self._is_new(label, batch, criterion, votes)
        return criterion[is_new], has_id[is_new], comment[is_new], votes.where(is_new)

    def _is_new(self, label: str, batch: VoteBatch, criterion: Ints, votes: Votes) -> Bools:
        is_new = np.ones(len(votes), dtype=bool)
        content = (criterion, votes.a, votes.b, votes.winner, votes.prompt, votes.sample_a, votes.sample_b, votes.voter)
        rows = zip(batch.vote_id, *(column.tolist() for column in content), strict=True)
        for place, (vote_id, *vote) in enumerate(rows):
            if vote_id is not None:
                is_new[place] = (key := (vote[0], plain_id(vote_id))) not in self._by_vote_id
                if self._by_vote_id.setdefault(key, tuple(vote)) != tuple(vote):
                    self.reading.remarks.refuse(label, [batch.rows[place]], VOTE_ID_REUSED)
        return is_new


class ContentCollection(Collection):
    def __init__(self, reading: Reading) -> None:
        super().__init__(reading)
        self._answers: list[str] = []
        self._attachments: dict[int, str] = {}
        self._by_digest: dict[str, Callable[[], Content]] = {}
        self._series: dict[str, str] = {}
        self._references: dict[int, str] = {}
        self._categories: dict[int, str] = {}
        self._amounts: dict[str, defaultdict[str, list[float]]] = {
            kind: defaultdict(list) for kind in ("cost", "latency_ms")
        }
        self._contexts: list[tuple[str, ...]] = []
        self._steps: list[Steps] = []
        self._cut_off: list[bool] = []

    def corpus(self, criterion: str) -> Corpus:
        corpus = Corpus(
            dataset=self.dataset(criterion),
            answers=self._answers,
            prompt_texts={number: transcript(turns) for number, turns in self._prompts.news.items() if turns},
            prompt_ids={number: entry.key for number, entry in enumerate(self._prompts.entries)},
            references=self._references,
            categories=self._categories,
            contexts=self._contexts,
            steps=self._steps,
            cut_off=np.array(self._cut_off, bool),
            series=self._series,
            attachments=self._attachments,
            descriptions=self._descriptions if self._by_digest else None,
        )
        return corpus.read_as(TRANSCRIPTS) if any(self._steps) else corpus

    def judgments(self, tables: Iterable[Table], dataset: Dataset) -> Votes:
        """A judge's, on the criterion and the variants of a dataset that was made before."""
        found = [Votes.none()]
        for table in tables:
            for batch in read_votes(table, self.reading, may_abstain=True):
                no_ids = Coded[str | None]([None], np.zeros(len(batch.rows), np.int64))  # They may be people's too.
                criterion, *_, votes = self._of_batch(table.label, replace(batch, vote_id=no_ids), [])
                is_known = np.maximum(votes.a, votes.b) < len(dataset.variants)
                found.append(votes.where(is_known & (np.array(self.criteria)[criterion] == dataset.criterion)))
        return Votes.joined(found)

    def mean_amounts(self) -> dict[str, dict[str, float]]:
        return {kind: {variant: fmean(each) for variant, each in own.items()} for kind, own in self._amounts.items()}

    def content(self, answer: str) -> Content:
        return self._by_digest[answer]() if self._by_digest else answer

    @cached_property
    def _descriptions(self) -> Vectors:
        """Once all rows are in, since any of them may bring its prompt's file."""
        attachments = [self._attachments.get(prompt) for _, prompt, _ in self._outputs]
        return np.stack(
            [
                described(self._medium or TEXT, self.content(answer), attachment, self.content)
                for answer, attachment in zip(self._answers, attachments, strict=True)
            ]
        )

    def _keep(self, record: OutputRecord, prompt: int, content: Content) -> None:
        if isinstance(content, str):
            self._answers.append(record.medium.replies(record.later_turns, content))
        else:
            self._answers.append(digest := fingerprint(content).hex())
            self._by_digest[digest] = record.content
        attached = record.attachment
        if (
            attached
            and attached.medium is record.medium
            and record.medium.reads_attachment
            and prompt not in self._attachments
        ):
            attached.checked_format(original := attached.source.content(), self.reading.limits)
            self._attachments[prompt] = fingerprint(original).hex()
            self._by_digest[self._attachments[prompt]] = attached.source.content
        self._contexts.append(record.contexts or ())
        self._steps.append(visible(record.steps))
        self._cut_off.append(bool(record.cut_off))
        if record.reference:
            self._references.setdefault(prompt, record.reference)
        if record.category:
            self._categories.setdefault(prompt, record.category)
        for kind, by_variant in self._amounts.items():
            if (amount := getattr(record, kind)) is not None:
                by_variant[record.variant].append(amount)
        if record.series:
            self._series[record.variant] = record.series
