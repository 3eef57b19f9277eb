"""Store batches of output records, and fit the samples of a file of battles among those that the arena has."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain, count

from arena.arenas.ops.outputs import new_output, with_transcript
from arena.arenas.queries import factors, files, holdings, outputs, prompts, variants
from arena.base.names import checked_factors
from arena.base.wording import counted, quoted
from arena.db.connection import Connection
from arena.errors import InvalidInput
from arena.imports.ops.context import ImportContext
from arena.imports.ops.prompts import PromptDetails, add_attachments
from arena.imports.structs import Ambiguous
from arena.imports.validation.identity import changed_output, mixed_media, with_factors
from arena.imports.validation.matching import Matching
from arena.imports.validation.outputs import OutputRecord
from arena.media.medium import Content, Medium
from arena.media.text.answers import conversation_fingerprint
from arena.media.text.masking import Masker
from arena.records import split_system

_RUN = 4
Keyed = list[tuple[outputs.Key, OutputRecord]]
_Known = dict[outputs.Key, bytes]  # Fingerprints.


class Renumbering:
    """For one file: its outputs are placed first, and its votes then follow them."""

    def __init__(self) -> None:
        self._moved: dict[outputs.Key, int] = {}

    async def place(self, db: Connection, keyed: Keyed) -> Keyed:
        """Each output goes to the sample that has its text already, or else to the first free one."""
        taken = await _stored(db, {(variant, prompt) for (variant, prompt, _), _ in keyed})
        placed = []
        for (variant, prompt, sample), record in keyed:
            texts, identities = taken[variant, prompt], record.identities(record.content())
            known = (number for each in identities for number, stored in texts.items() if stored == each)
            found = next(chain(known, (number for number in count() if number not in texts)))
            texts.setdefault(found, identities[0])
            if found != sample:
                self._moved[variant, prompt, sample] = found
            placed.append(((variant, prompt, found), record))
        return placed

    def samples(self, variants: Iterable[int], prompts: Iterable[int | None], samples: Iterable[int]) -> list[int]:
        keys = zip(variants, prompts, samples, strict=True)
        return [self._moved.get((variant, prompt or 0, sample), sample) for variant, prompt, sample in keys]


async def _stored(db: Connection, places: set[tuple[int, int]]) -> dict[tuple[int, int], dict[int, bytes]]:
    """For each variant and prompt, the fingerprints of its samples. They are looked up until a run of them is free."""
    stored: dict[tuple[int, int], dict[int, bytes]] = {place: {} for place in places}
    start = 0
    while places:
        found = await outputs.fingerprints(db, [(*place, start + step) for place in places for step in range(_RUN)])
        start += _RUN
        for (variant, prompt, sample), text in found.items():
            stored[variant, prompt][sample] = text
        places = {(variant, prompt) for variant, prompt, _ in found}
    return stored


class OutputImport:
    def __init__(self, context: ImportContext, matching: Matching, advice: dict[str, str]) -> None:
        """`advice` says, for the tables whose prompts belong in another file, what to do about an unknown one."""
        self._context, self._remarks, self._advice = context, context.remarks, advice
        self._awaiting_text: dict[int, tuple[str, int]] = {}
        self._details = PromptDetails(context, sealed_by_default=True)
        self._medium: Medium | None = None
        self._matching, self._knows_systems, self._is_settled = matching, False, False

    async def add(self, label: str, records: list[OutputRecord], renumbering: Renumbering | None = None) -> None:
        context = self._context
        self._medium = self._medium or await outputs.medium_of(context.db, context.arena_id)
        await self._settle_system_prompts(label, records)
        placed = await asyncio.to_thread(self._with_prompts, label, records)
        await context.store_prompts()
        context.listed_prompts.update(number for number, _ in placed)
        attached = [(record.row, prompt, record.attachment) for prompt, record in placed if record.attachment]
        await add_attachments(context, label, attached)
        named = dict.fromkeys((record.variant, record.series or context.options.series) for record in records)
        namings = {name: await context.variant(name, series) for name, series in named}
        await self._add_factors(label, [record for record in records if record.factors], namings)
        keyed = [
            ((namings[record.variant].id, context.prompt_ids[prompt], record.sample), record)
            for prompt, record in placed
        ]
        keyed = await self._on_earlier_texts(label, keyed)
        if renumbering:
            keyed = await renumbering.place(context.db, keyed)
        await self._details.add(label, [(prompt_id, record) for (_, prompt_id, _), record in keyed])
        if leaked := {prompt_id for (_, prompt_id, _), record in keyed if record.leaked}:
            context.amended |= await prompts.mark_leaked(context.db, list(leaked))

        known = await outputs.fingerprints(context.db, [key for key, _ in keyed])
        earlier = {
            context.prompt_ids[number] for number, _ in placed if context.prompt_index.entries[number].revision_of
        }
        if not context.options.sync and (
            late := [each.row for key, each in keyed if key[1] in earlier and key not in known]
        ):
            self._remarks.warn(
                label, late, "the prompt has been revised since, so this output is stored and not dealt."
            )
        if known:
            held = await outputs.ids(context.db, list(known))
            await holdings.add(context.db, context.import_id, "output", held.values())
            contexts = {key: record.contexts for key, record in keyed if record.contexts and key in known}
            context.amended |= await outputs.fill_in_contexts(context.db, context.arena_id, contexts)
        maskers = {name: Masker(naming.every_name, naming.aliases) for name, naming in namings.items()}
        new = []
        # Files go one at a time, so that memory does not grow with their number.
        for some in ([each] for each in keyed) if self._medium and self._medium.is_file else [keyed]:
            for output, file in await asyncio.to_thread(self._new_outputs, label, some, known, maskers):
                file_id = await files.add(context.db, context.arena_id, file) if file else None
                new.append(output._replace(file_id=file_id, import_id=context.import_id))
        await outputs.add(context.db, new)
        context.summary.outputs += len(new)

    async def finish(self) -> None:
        """A prompt's text may come in a later row or file than its first output. Only files can do without."""
        ids = self._context.prompt_ids
        attached = await files.of_prompts(self._context.db, [ids[prompt] for prompt in self._awaiting_text])
        for prompt, (label, row) in self._awaiting_text.items():
            if (entry := self._context.prompt_index.entries[prompt]).fingerprint is not None or ids[prompt] in attached:
                continue
            if self._medium and self._medium.is_file:
                self._remarks.warn(
                    label, [], "some prompts have no text, so voters see their ids. Import that with --prompts."
                )
            else:
                cause = f"prompt {quoted(entry.key)} is not known yet, so it needs its prompt or messages."
                self._remarks.refuse(label, [row], self._advice.get(label, cause))

    async def _settle_system_prompts(self, label: str, records: list[OutputRecord]) -> None:
        """A stored prompt hands its system message to its outputs once another variant comes with another."""
        context, matching = self._context, self._matching
        if self._is_settled:
            return
        if not self._knows_systems:
            stored = await prompts.with_system_message(context.db, context.arena_id)
            matching.note_stored({number: stored[id] for number, id in enumerate(context.prompt_ids) if id in stored})
            self._knows_systems = True
        if not matching.is_needed(records):
            return
        self._is_settled = True
        in_doubt = {context.prompt_ids[number]: number for number in await asyncio.to_thread(matching.in_doubt)}
        uses = await outputs.system_prompts(context.db, list(in_doubt))
        losing = matching.settle([(in_doubt[id], name, system) for id, name, system in uses], context.present_name)
        if split := {context.prompt_ids[number]: split_system(text) for number, text in losing.items()}:
            await outputs.take_system_prompts(context.db, context.arena_id, {id: own for id, (own, _) in split.items()})
            await prompts.shorten(
                context.db, [(id, rest, conversation_fingerprint(rest)) for id, (_, rest) in split.items()]
            )
            moved = (
                f"on {counted(len(split), 'stored prompt')} it is now kept with the outputs, where voters do not see it"
            )
            self._remarks.warn(label, [], f"the variants differ in the system prompt, so {moved}.")

    async def _on_earlier_texts(self, label: str, keyed: Keyed) -> Keyed:
        """An id alone means the present text, unless this very output is stored for an earlier one."""
        context, index = self._context, self._context.prompt_index
        others = {
            place: [
                (variant, context.prompt_ids[text], sample) for text in index.possible_texts(record.prompt_id, None)
            ]
            for place, ((variant, _, sample), record) in enumerate(keyed)
            if record.prompt_id and not record.conversation and not index.is_given(record.prompt_id)
        }
        wanted = list(chain(*others.values()))
        stored = await outputs.fingerprints(context.db, wanted) if wanted else {}
        for place, keys in others.items():
            present, record = keyed[place]
            with suppress(InvalidInput):  # A file that cannot be read is reported when it is stored.
                same = (key for key in keys if key in stored and stored[key] in record.identities(record.content()))
                keyed[place] = (next(same, present), record)
            if keyed[place][0] != present:
                cause = "this output is stored for an earlier text. If it answers the present one too, give that text."
                self._remarks.warn(label, [record.row], cause)
        return keyed

    async def _add_factors(self, label: str, records: list[OutputRecord], namings: dict[str, variants.Naming]) -> None:
        context = self._context
        stored = await factors.of_arena(context.db, context.arena_id) if records else {}
        for record in {(each.variant, *each.factors.items()): each for each in records}.values():
            variant_id, name, *_ = namings[record.variant]
            try:
                levels = with_factors(name, stored.get(name, {}), record.factors)
            except InvalidInput as error:
                self._remarks.refuse(label, [record.row], error)
                continue
            context.amended |= levels != stored.get(name)
            stored[name] = levels
            await factors.add(context.db, variant_id, checked_factors(record.factors), context.import_id)

    def _with_prompts(self, label: str, records: list[OutputRecord]) -> list[tuple[int, OutputRecord]]:
        index, placed = self._context.prompt_index, []
        for record in map(self._matching.matched, records):
            self._medium = self._medium or record.medium
            try:
                if record.medium is not self._medium:
                    raise InvalidInput(mixed_media(record.medium, self._medium))
                prompt = index.find(record.prompt_id, record.conversation)
            except InvalidInput as error:
                self._remarks.refuse(label, [record.row], error)
                continue
            if index.entries[prompt].fingerprint is None:
                self._awaiting_text.setdefault(prompt, (label, record.row))
            placed.append((prompt, record))
        return placed

    def _new_outputs(
        self, label: str, keyed: Keyed, known: _Known, maskers: dict[str, Masker]
    ) -> list[tuple[outputs.NewOutput, files.File | None]]:
        new = []
        for key, record in keyed:
            try:
                content = record.content()
                if self._is_new(label, key, record, record.identities(content), known):
                    with record.naming_its_file():
                        format = record.checked_format(content, self._context.limits)
                        file = files.File(record.medium, format, content) if isinstance(content, bytes) else None
                        new.append((self._measured(label, key, record, content, maskers[record.variant]), file))
            except Ambiguous:
                raise
            except InvalidInput as error:
                self._remarks.refuse(label, [record.row], error)
        return new

    def _is_new(
        self, label: str, key: outputs.Key, record: OutputRecord, identities: list[bytes], known: _Known
    ) -> bool:
        if key not in known:
            known[key] = identities[0]
            return True
        if known[key] in identities:
            if known[key] != identities[0]:
                self._remarks.warn(label, [record.row], "this output is stored without its steps, and stays so.")
            self._context.summary.known_outputs += 1
            return False
        if self._context.present_name(record.variant) != record.variant:
            raise self._context.former_name_question(record.variant)
        cause = changed_output(record.variant)
        raise InvalidInput(cause if isinstance(record.output, str) else f"{record.output.name}: {cause}")

    def _measured(
        self, label: str, key: outputs.Key, record: OutputRecord, content: Content, masker: Masker
    ) -> outputs.NewOutput:
        output = new_output(key, record.medium, content, masker, record.later_turns, cut_off=bool(record.cut_off))
        if output.cut_off and not record.cut_off:
            self._remarks.warn(label, [record.row], "the reasoning never ends, so the answer counts as blank.")
        if output.self_naming:
            self._remarks.warn(label, [record.row], "the output names its own variant. Voters see that masked.")
        return with_transcript(output, record.steps)._replace(
            system_prompt=record.system_prompt, contexts=record.contexts, cost=record.cost, latency_ms=record.latency_ms
        )
