"""Tables to a snapshot, in memory, by the same rules as an import."""

import math
from collections import defaultdict
from collections.abc import Iterable
from itertools import count

import numpy as np
from PIL import Image

from arena.content import images
from arena.content.answers import fingerprint, replies
from arena.content.style import TERMS, measure
from arena.errors import InvalidInput
from arena.formats.identity import VOTE_ID_REUSED, changed_output, mixed_media
from arena.formats.images import content_of, digest_of, loaded
from arena.formats.outputs import read_outputs
from arena.formats.prompt_book import PromptBook
from arena.formats.table import Reading, Table
from arena.formats.votes import VoteBatch, read_votes
from arena.model.arrays import Bools
from arena.model.records import Medium, OutputRecord
from arena.model.snapshot import NONE, Outputs, Snapshot, Votes


class Collection:
    """Add outputs before votes, so that a vote can find its prompt by text."""

    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._prompts = PromptBook()
        self._variants: defaultdict[str, int] = defaultdict(count().__next__)
        self._voters: defaultdict[str | None, int] = defaultdict(count().__next__, {None: NONE})
        self._outputs: dict[tuple[int, int, int], tuple[bytes, tuple[float, ...]]] = {}
        self._medium: Medium | None = None
        self._votes: dict[str, list[Votes]] = {}
        self._by_vote_id: dict[tuple[str, str], tuple[int, ...]] = {}

    @property
    def criteria(self) -> list[str]:
        return list(self._votes)

    def add_outputs(self, tables: Iterable[Table]) -> None:
        for table in tables:
            for record in (record for batch in read_outputs(table, self._reading) for record in batch.records):
                try:
                    self._add_output(record)
                except InvalidInput as error:
                    self._reading.remarks.refuse(table.label, [record.row], error)

    def add_votes(self, tables: Iterable[Table]) -> None:
        for table in tables:
            for batch in read_votes(table, self._reading):
                votes = self._columns(table.label, batch)
                is_new = self._is_new(table.label, batch, votes)
                for criterion in dict.fromkeys(batch.criterion.values):
                    keep = is_new & batch.criterion.array(criterion.__eq__, bool)
                    self._votes.setdefault(criterion, []).append(votes if keep.all() else votes.where(keep))

    def snapshot(self, criterion: str) -> Snapshot:
        self._reading.limits.check("max_variants", len(self._variants), "The number of variants")
        keys = np.array(list(self._outputs), np.int64).reshape(-1, 3)
        style = np.array([style for _, style in self._outputs.values()], np.float64).reshape(-1, len(TERMS))
        return Snapshot(
            criterion=criterion,
            variants=list(self._variants),
            votes=Votes.joined(self._votes.get(criterion) or [Votes.none()]),
            outputs=Outputs(
                variant=keys[:, 0], prompt=keys[:, 1], sample=keys[:, 2], style=style, medium=self._medium or "text"
            ),
        )

    def _add_output(self, record: OutputRecord) -> None:
        self._medium = self._medium or record.medium
        if record.medium != self._medium:
            raise InvalidInput(mixed_media(self._medium))
        prompt = self._prompts.find(record.prompt_id, record.conversation)
        key = (self._variants[record.variant], prompt, record.sample)
        content = content_of(record.image) if record.image else b""
        identity = digest_of(content) if record.image else fingerprint(record.output)
        if key in self._outputs:
            if self._outputs[key][0] != identity:
                raise InvalidInput(changed_output(record.variant))
        elif record.image:
            pixels = loaded(record.image, content, self._reading.limits).pixels
            self._outputs[key] = (identity, images.measure(pixels))
            self._keep(record, identity.hex(), pixels)
        else:
            self._outputs[key] = (identity, measure(answer := replies(record.later_turns, record.output)))
            self._keep(record, answer, None)

    def _keep(self, record: OutputRecord, answer: str, pixels: Image.Image | None) -> None:
        """Told of each new output. A snapshot needs nothing more of it."""

    def _columns(self, label: str, batch: VoteBatch) -> Votes:
        return Votes(
            a=batch.variant_a.array(self._variants.__getitem__),
            b=batch.variant_b.array(self._variants.__getitem__),
            winner=batch.winner,
            prompt=self._prompts.of_votes(label, batch, self._reading.remarks),
            sample_a=batch.sample_a.array(int),
            sample_b=batch.sample_b.array(int),
            voter=batch.voter.array(self._voters.__getitem__),
            automatic=batch.automatic,
            time=batch.time.array(lambda time: time.timestamp() if time else math.nan, float),
        )

    def _is_new(self, label: str, batch: VoteBatch, votes: Votes) -> Bools:
        is_new = np.ones(len(votes), dtype=bool)
        if not any(batch.vote_id.values):
            return is_new
        content = (votes.a, votes.b, votes.winner, votes.prompt, votes.sample_a, votes.sample_b)
        rows = zip(batch.criterion, batch.vote_id, *(column.tolist() for column in content), strict=True)
        for place, (criterion, vote_id, *vote) in enumerate(rows):
            if vote_id is not None:
                is_new[place] = (criterion, vote_id) not in self._by_vote_id
                if self._by_vote_id.setdefault((criterion, vote_id), tuple(vote)) != tuple(vote):
                    self._reading.remarks.refuse(label, [batch.rows[place]], VOTE_ID_REUSED)
        return is_new
