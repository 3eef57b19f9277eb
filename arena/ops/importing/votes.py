"""Stage batches of votes, and store the new ones in one statement."""

from itertools import repeat

import numpy as np

from arena.db import staging, voters
from arena.formats.columns import Coded
from arena.formats.identity import VOTE_ID_REUSED, vote_key
from arena.formats.remarks import Remarks
from arena.formats.votes import VoteBatch
from arena.model.wording import quoted
from arena.ops.importing.catalogue import Catalogue
from arena.ops.importing.samples import Renumbering


class VoteImport:
    def __init__(self, catalogue: Catalogue, remarks: Remarks, labels: list[str], judge_id: int | None) -> None:
        """`labels` name the import's tables; a batch's `source` is a position among them."""
        self._judge_id = judge_id  # With one, these are its verdicts, and nobody's votes.
        self._catalogue, self._remarks, self._labels = catalogue, remarks, labels
        self._staged = 0
        self._sources: set[int] = set()
        self._has_ids = False

    async def add(self, source: int, votes: VoteBatch, renumbering: Renumbering | None = None) -> None:
        catalogue, label = self._catalogue, self._labels[source]
        prompts = catalogue.book.of_votes(label, votes, self._remarks)
        await catalogue.store_prompts()
        variant_ids = [(await catalogue.variant(name)).id for name in votes.variant_a.values]
        criterion_ids = [await catalogue.criterion(name) for name in votes.criterion.values]
        voter_names = [name for name in votes.voter.values if name and not self._judge_id]
        voter_ids = await voters.ensure_named(catalogue.db, catalogue.arena_id, voter_names)

        a, b = (np.array(variant_ids)[side.codes] for side in (votes.variant_a, votes.variant_b))
        for place in np.flatnonzero(a == b).tolist():
            names = f"{quoted(votes.variant_a.at(place))} and {quoted(votes.variant_b.at(place))}"
            self._remarks.refuse(label, [votes.rows[place]], f"{names} are one variant, which was renamed.")

        if not self._staged:
            await staging.start(catalogue.db)
        prompt_ids = Coded([*catalogue.prompt_ids, None], prompts)  # No prompt is -1, the last.
        columns = {
            "place": range(self._staged, self._staged + len(a)),
            "source": repeat(source, len(a)),
            "line": votes.rows,
            "key": Coded([vote_key(id) if id else None for id in votes.vote_id.values], votes.vote_id.codes),
            "at": votes.time,
            "criterion_id": Coded(criterion_ids, votes.criterion.codes),
            "prompt_id": prompt_ids,
            "variant_a": a.tolist(),
            "variant_b": b.tolist(),
            "sample_a": votes.sample_a,
            "sample_b": votes.sample_b,
            "voter_id": Coded([voter_ids.get(name or "") for name in votes.voter.values], votes.voter.codes),
            "winner": votes.winner.tolist(),
            "automatic": votes.automatic.tolist(),
            "comment": votes.comment,
        }
        if renumbering:
            columns["sample_a"] = renumbering.samples(a.tolist(), prompt_ids, votes.sample_a)
            columns["sample_b"] = renumbering.samples(b.tolist(), prompt_ids, votes.sample_b)
        await staging.add(catalogue.db, columns)
        self._staged += len(a)
        self._sources.add(source)
        self._has_ids |= any(votes.vote_id.values)

    async def finish(self) -> None:
        if not self._staged:
            return
        catalogue = self._catalogue
        summary = catalogue.summary
        await staging.number_repeats(catalogue.db)
        if self._has_ids or len(self._sources) > 1:
            await staging.pass_over_copies(catalogue.db)
        if self._judge_id:
            summary.verdicts = await staging.store_verdicts(catalogue.db, catalogue.import_id, self._judge_id)
            summary.known_verdicts = self._staged - summary.verdicts
        else:
            summary.votes = await staging.store_votes(catalogue.db, catalogue.import_id)
            summary.known_votes = self._staged - summary.votes
        if summary.known_votes or summary.known_verdicts:
            for source, row in await staging.with_reused_ids(catalogue.db, self._judge_id):
                self._remarks.refuse(self._labels[source], [row], VOTE_ID_REUSED)
