"""Stage a table's votes, find those that are stored already, and store the rest."""

import asyncio
from collections.abc import Sequence

import numpy as np

from arena.arenas.dataset import NONE
from arena.arenas.queries import voters
from arena.base.arrays import Ints
from arena.base.wording import counted, quoted
from arena.imports.fields import RATINGS
from arena.imports.ops.context import ImportContext
from arena.imports.ops.outputs import Renumbering
from arena.imports.queries import judged_texts, staging
from arena.imports.table import Table
from arena.imports.validation.columns import Coded
from arena.imports.validation.identity import VOTE_ID_REUSED, plain_id, same_ids, vote_key, which_text
from arena.imports.validation.repeats import Origin, VoteFile, equal_rows, repeated_votes
from arena.imports.validation.votes import VoteBatch

_CHANGED_JUDGMENT = (
    "the judge has another judgment on this pair. To replace it, roll back the import that brought it. "
    "To keep both, give --repeats new."
)


class VoteImport:
    """For one table."""

    def __init__(self, context: ImportContext, table: Table, judge_id: int | None) -> None:
        self._judge_id = judge_id  # With one, these are its judgments, and nobody's votes.
        self._context, self._remarks, self._table = context, context.remarks, table
        self._staged = 0
        self._has_ids = self._has_open_texts = False
        self._known_voters: list[str] = []

    async def add(self, votes: VoteBatch, renumbering: Renumbering | None = None) -> None:
        context, label = self._context, self._table.label
        if not self._staged:
            await staging.start(context.db)
            self._known_voters = await voters.names(context.db, context.arena_id)
        prompts = context.prompt_index.of_votes(label, votes, self._remarks)
        prompts, any_text = context.prompt_index.judged_texts(votes, prompts)
        await context.store_prompts()
        variant_ids = [(await context.variant(name)).id for name in votes.variant_a.values]
        criterion_ids = [await context.criterion(name) for name in votes.criterion.values]
        names = same_ids(() if self._judge_id else filter(None, votes.voter.values), self._known_voters)
        voter_ids = await voters.ensure_named(context.db, context.arena_id, list(names.values()))

        a, b = (np.array(variant_ids)[side.codes] for side in (votes.variant_a, votes.variant_b))
        for place in np.flatnonzero(a == b).tolist():
            both = f"{quoted(votes.variant_a.at(place))} and {quoted(votes.variant_b.at(place))}"
            self._remarks.refuse(label, [votes.rows[place]], f"{both} are one variant, which was renamed.")

        prompt_ids = Coded([*context.prompt_ids, None], prompts)  # No prompt is -1, the last.
        ids = votes.vote_id
        columns = {
            "place": range(self._staged, self._staged + len(a)),
            "line": votes.rows,
            "key": Coded([id and vote_key(plain_id(id)) for id in ids.values], ids.codes),
            # Schema 8 stored `7.0` under its own key.
            "key_as_written": Coded(
                [vote_key(id) if id and id != plain_id(id) else None for id in ids.values], ids.codes
            ),
            "at": votes.time,
            "criterion_id": Coded(criterion_ids, votes.criterion.codes),
            "prompt_id": prompt_ids,
            "variant_a": a.tolist(),
            "variant_b": b.tolist(),
            "sample_a": votes.sample_a,
            "sample_b": votes.sample_b,
            "voter_id": Coded(
                [voter_ids.get(names.get(name or "", "")) for name in votes.voter.values], votes.voter.codes
            ),
            "winner": votes.winner.tolist(),
            "automatic": votes.automatic.tolist(),
            "derived": votes.derived.tolist(),
            "any_text": any_text.tolist(),
            "comment": votes.comment,
        }
        if renumbering:
            columns["sample_a"] = renumbering.samples(a.tolist(), prompt_ids, votes.sample_a)
            columns["sample_b"] = renumbering.samples(b.tolist(), prompt_ids, votes.sample_b)
        await staging.add(context.db, columns)
        self._staged += len(a)
        self._has_ids |= any(ids.values)
        self._has_open_texts |= bool(any_text.any())

    async def finish(self, number: int, every_label: Sequence[str]) -> None:
        """`number` is the table's position in the import, and `every_label` names all its tables."""
        if not self._staged:
            return
        context, label = self._context, self._table.label
        if self._has_open_texts:
            await self._settle_texts()
        may_correct = context.options.repeats == "same"
        if self._has_ids and (reused := await staging.match_ids(context.db, self._judge_id, may_correct=may_correct)):
            self._remarks.refuse(label, reused, VOTE_ID_REUSED)
        if not self._remarks.has_errors:
            await (self._store_judgments(self._judge_id) if self._judge_id else self._store_votes(number, every_label))
        await staging.clear(context.db)

    async def _settle_texts(self) -> None:
        context, label, options = self._context, self._table.label, self._context.options
        on_two_texts, on_either = await judged_texts.settle(
            context.db, context.arena_id, self._judge_id, options.judged, are_new=options.repeats == "new"
        )
        if on_two_texts:
            cause = "the two outputs answer different texts of a revised prompt, so they cannot be compared."
            self._remarks.refuse(label, on_two_texts, cause)
        if on_either and not self._remarks.has_errors:
            raise which_text(label, on_either[0])

    async def _store_votes(self, number: int, every_label: Sequence[str]) -> None:
        context, label = self._context, self._table.label
        labels = [label] if self._table.stem is not None else []
        await self._match_votes(labels, every_label)
        stored = await staging.store_votes(context.db, context.import_id, number, labels)
        context.summary.votes += stored.new
        context.summary.derived_votes += stored.new if self._table.layout.tool == RATINGS else 0
        context.summary.corrected_votes += stored.corrected
        context.summary.known_votes += self._staged - stored.new - stored.corrected
        if stored.outdated:
            cause = f"a later import has corrected {counted(stored.outdated, 'vote')}. Roll it back to undo that."
            self._remarks.warn(label, [], cause)

    async def _match_votes(self, labels: list[str], every_label: Sequence[str]) -> None:
        context = self._context
        stored = await staging.earlier_files(context.db, context.arena_id)
        if not stored:
            return
        (rows, has_id), beside = await staging.unmatched(context.db), set(every_label) - set(labels)

        def match() -> Ints:
            earlier = []
            for each in stored:
                is_beside = len(each.labels) == 1 and each.labels[0] in beside
                origin = Origin(each.labels, each.size, is_beside or each.import_id == context.import_id)
                earlier.append(VoteFile.of(origin, *each.rows))
            new = VoteFile.of(Origin(labels, int((~has_id).sum())), *rows, has_id)
            return repeated_votes(new, earlier, context.options.repeats)

        await staging.note_repeats(context.db, rows.ids, await asyncio.to_thread(match))

    async def _store_judgments(self, judge_id: int) -> None:
        """A judge is one rater, so an equal judgment is the same one. It is asked in both orders, so sides count."""
        db, summary = self._context.db, self._context.summary
        rows, has_id = await staging.unmatched(db)
        new = VoteFile.of(Origin([], 0), *rows, has_id, any_order=False)
        old = VoteFile.of(Origin([], 0), *await staging.judgments_of(db, judge_id), any_order=False)
        found = np.full(len(new.ids), NONE)
        same, same_old = equal_rows(new.comparison + new.winner, old.comparison + old.winner)
        found[same] = old.ids[same_old]
        changed = (found == NONE) & new.has_prompt & np.isin(new.comparison, np.delete(old.comparison, same_old))
        if changed.any() and self._context.options.repeats != "new":
            self._remarks.refuse(self._table.label, await staging.lines(db, new.ids[changed]), _CHANGED_JUDGMENT)
        await staging.note_repeats(db, new.ids, found)
        added = await staging.store_judgments(db, self._context.import_id, judge_id)
        summary.verdicts += added
        summary.known_verdicts += self._staged - added
