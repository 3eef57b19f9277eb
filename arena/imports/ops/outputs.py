"""Store batches of output records."""

import asyncio

from arena.arenas.ops.measuring import text_output
from arena.arenas.queries import holdings, images, outputs, prompts
from arena.arenas.queries.variants import Naming
from arena.base.wording import quoted
from arena.errors import InvalidInput
from arena.imports.ops.catalogue import Catalogue
from arena.imports.ops.images import add_prompt_images, image_output, read
from arena.imports.ops.prompts import PromptDetails
from arena.imports.ops.samples import Keyed, Renumbering
from arena.imports.remarks import Remarks
from arena.imports.validation.identity import changed_output, mixed_media
from arena.media.text.answers import fingerprint
from arena.media.text.masking import Masker
from arena.records import Medium, OutputRecord

_Known = dict[outputs.Key, bytes]  # Fingerprints.


class OutputImport:
    def __init__(self, catalogue: Catalogue, remarks: Remarks, advice: dict[str, str]) -> None:
        """`advice` says, for the tables whose prompts belong in another file, what to do about an unknown one."""
        self._catalogue, self._remarks, self._advice = catalogue, remarks, advice
        self._awaiting_text: dict[int, tuple[str, int]] = {}
        self._details = PromptDetails(catalogue, remarks, sealed_by_default=True)
        self._medium: Medium | None = None

    async def add(self, label: str, records: list[OutputRecord], renumbering: Renumbering | None = None) -> None:
        catalogue = self._catalogue
        self._medium = self._medium or await images.medium_of(catalogue.db, catalogue.arena_id)
        placed = await asyncio.to_thread(self._with_prompts, label, records)
        await catalogue.store_prompts()
        pictured = [(record.row, prompt, record.prompt_image) for prompt, record in placed if record.prompt_image]
        await add_prompt_images(catalogue, label, pictured, self._remarks)
        named = dict.fromkeys((record.variant, record.series or catalogue.options.series) for record in records)
        namings = {name: await catalogue.variant(name, series) for name, series in named}
        keyed = [
            ((namings[record.variant].id, catalogue.prompt_ids[prompt], record.sample), record)
            for prompt, record in placed
        ]
        if renumbering:
            keyed = await renumbering.place(catalogue.db, keyed)
        await self._details.add(label, [(prompt_id, record) for (_, prompt_id, _), record in keyed])
        if leaked := {prompt_id for (_, prompt_id, _), record in keyed if record.leaked}:
            catalogue.amended |= await prompts.mark_leaked(catalogue.db, list(leaked))

        known = await outputs.fingerprints(catalogue.db, [key for key, _ in keyed])
        if known:
            held = await outputs.ids(catalogue.db, list(known))
            await holdings.add(catalogue.db, catalogue.import_id, "output", held.values())
        if self._medium == "image":
            new = await self._new_images(label, keyed, known)
        else:
            new = await asyncio.to_thread(self._new_texts, label, keyed, known, namings)
        await outputs.add(catalogue.db, new)
        catalogue.summary.outputs += len(new)

    async def finish(self) -> None:
        """A prompt's text may come in a later row or file than its first output. For a text, it must come."""
        ids = self._catalogue.prompt_ids
        pictured = await images.of_prompts(self._catalogue.db, [ids[prompt] for prompt in self._awaiting_text])
        for prompt, (label, row) in self._awaiting_text.items():
            if (entry := self._catalogue.book.entries[prompt]).fingerprint is not None or ids[prompt] in pictured:
                continue
            if self._medium == "image":
                self._remarks.warn(
                    label, [], "some prompts have no text, so voters see their ids. Import that with --prompts."
                )
            else:
                cause = f"prompt {quoted(entry.key)} is not known yet, so it needs its prompt or messages."
                self._remarks.refuse(label, [row], self._advice.get(label, cause))

    def _with_prompts(self, label: str, records: list[OutputRecord]) -> list[tuple[int, OutputRecord]]:
        book, placed = self._catalogue.book, []
        for record in records:
            self._medium = self._medium or record.medium
            try:
                if record.medium != self._medium:
                    raise InvalidInput(mixed_media(self._medium))
                prompt = book.find(record.prompt_id, record.conversation)
            except InvalidInput as error:
                self._remarks.refuse(label, [record.row], error)
                continue
            if book.entries[prompt].fingerprint is None:
                self._awaiting_text.setdefault(prompt, (label, record.row))
            placed.append((prompt, record))
        return placed

    def _new_texts(
        self, label: str, keyed: Keyed, known: _Known, namings: dict[str, Naming]
    ) -> list[outputs.NewOutput]:
        maskers = {name: Masker(naming.every_name, naming.aliases) for name, naming in namings.items()}
        return [
            self._measured(label, key, record, maskers[record.variant])
            for key, record in keyed
            if self._is_new(label, key, record, fingerprint(record.output), known)
        ]

    async def _new_images(self, label: str, keyed: Keyed, known: _Known) -> list[outputs.NewOutput]:
        new = []
        for key, record in keyed:
            assert record.image
            try:
                content, digest = await read(record.image)
                if self._is_new(label, key, record, digest, known):
                    output = await image_output(self._catalogue, key, record.image, content, digest)
                    new.append(self._detailed(output, record))
            except InvalidInput as error:
                self._remarks.refuse(label, [record.row], error)
        return new

    def _is_new(self, label: str, key: outputs.Key, record: OutputRecord, content: bytes, known: _Known) -> bool:
        if key not in known:
            known[key] = content
            return True
        if known[key] == content:
            self._catalogue.summary.known_outputs += 1
        elif self._catalogue.present_name(record.variant) != record.variant:
            raise self._catalogue.former_name_question(record.variant)
        else:
            cause = changed_output(record.variant)
            self._remarks.refuse(label, [record.row], f"{record.image.name}: {cause}" if record.image else cause)
        return False

    def _measured(self, label: str, key: outputs.Key, record: OutputRecord, masker: Masker) -> outputs.NewOutput:
        output = text_output(key, record.output, masker, record.later_turns, cut_off=bool(record.cut_off))
        if output.cut_off and not record.cut_off:
            self._remarks.warn(label, [record.row], "the reasoning never ends, so the answer counts as blank.")
        if output.self_naming:
            self._remarks.warn(label, [record.row], "the output names its own variant. Voters see that masked.")
        return self._detailed(output, record)

    def _detailed(self, output: outputs.NewOutput, record: OutputRecord) -> outputs.NewOutput:
        return output._replace(cost=record.cost, latency_ms=record.latency_ms, import_id=self._catalogue.import_id)
