"""From the names in a file to the ids in an arena, adding what is new."""

from arena.arenas.queries import criteria, holdings, prompts, revisions, variants
from arena.arenas.structs import OVERALL, Criterion, Status
from arena.base.wording import quoted
from arena.db.connection import Connection
from arena.imports.queries import imports
from arena.imports.structs import Ambiguous, ImportOptions, ImportSummary
from arena.imports.table import Reading
from arena.imports.validation.identity import lookalikes, same_variant_or_not
from arena.imports.validation.prompt_index import Entry, PromptIndex


class ImportContext:
    """Lives for one import, inside its transaction, and notes in `summary` what it adds."""

    def __init__(
        self, db: Connection, arena_id: int, options: ImportOptions, reading: Reading, summary: ImportSummary
    ) -> None:
        self.db, self.arena_id, self.options, self.summary = db, arena_id, options, summary
        self.limits, self.remarks = reading.limits, reading.remarks
        self._separate = reading.naming.separate
        self._former_names_used: set[str] = set()
        self.amended = False  # Whether anything that was already stored has been filled in.
        self.defaulted_prompts: set[int] = set()  # The ids of those of which no row has said whether they are sealed.
        self.listed_prompts: set[int] = set()  # In rows of prompts or outputs, by their numbers in the index.
        self.added_prompts: list[str] = []
        self.revised: list[tuple[int, int]] = []  # The ids of an old text and of its new one.

    async def open(self, files: list[str], actor: str) -> None:
        self.import_id = await imports.add(self.db, self.arena_id, files, actor)
        await self.read_names()

    async def read_names(self) -> None:
        known = await prompts.fingerprints(self.db, self.arena_id)
        self.prompt_ids = [prompt_id for prompt_id, *_ in known]
        may_revise = self.options.revise or self.options.sync
        self.prompt_index = PromptIndex((Entry(*each[1:]) for each in known), may_revise=may_revise)
        self.amended |= await variants.release_names(self.db, self.arena_id, list(self._separate))
        namings = await variants.namings(self.db, self.arena_id)
        self._variants = {name: each for each in namings for name in (each.name, *each.former_names)}
        self._variant_count = len(namings)
        stored = await criteria.of_arena(self.db, self.arena_id)
        self._criteria = {each.criterion.name.casefold(): each.id for each in stored}
        self._had_criteria = bool(stored)

    async def variant(self, name: str, series: str | None = None) -> variants.Naming:
        if name not in self._variants:
            self._variant_count += 1
            self.limits.check("max_variants", self._variant_count, "The number of variants")
            status: Status = "waiting" if self.options.waiting else "active"
            variant_id = await variants.add(self.db, self.arena_id, name, status, series)
            self._variants[name] = variants.Naming(variant_id, name, [], [])
            self.summary.variants.append(name)
            await holdings.add(self.db, self.import_id, "series", [variant_id] if series else [])
        elif series:
            await self._give_series(self._variants[name].id, series)
        self.present_name(name)
        return self._variants[name]

    def present_name(self, name: str) -> str:
        present = self._variants[name].name if name in self._variants else name
        if present != name:
            self._former_names_used.add(name)
        return present

    def known_variant(self, name: str) -> int | None:
        return self._variants[self.present_name(name)].id if name in self._variants else None

    def former_name_question(self, name: str) -> Ambiguous:
        return same_variant_or_not(name, self.present_name(name), "is a former name of")

    async def check_names(self) -> None:
        """An old file may use a former name. Anything new under it may be the next model's, which has taken it over."""
        for name in sorted(self._former_names_used):
            if await variants.gains_from(self.db, self._variants[name].id, self.import_id):
                raise self.former_name_question(name)
        for name, known in lookalikes(self._variants):
            one, other = self._variants[name].id, self._variants[known].id
            is_open = name in self.summary.variants and self._separate.isdisjoint((name, known))
            if is_open and not await variants.are_compared(self.db, one, other):
                raise same_variant_or_not(name, self._variants[known].name)

    async def _give_series(self, variant_id: int, series: str) -> None:
        stored = await variants.series_of(self.db, variant_id)
        if stored is None:
            await variants.set_series(self.db, variant_id, series)
            await holdings.add(self.db, self.import_id, "series", [variant_id])
            self.amended = True
        elif stored == series:
            await holdings.share(self.db, self.import_id, "series", [variant_id])

    async def criterion(self, name: str) -> int:
        """An import does not change what voters are asked, unless the arena had not settled that yet."""
        if name.casefold() not in self._criteria:
            question = OVERALL.question if name == OVERALL.name else ""
            new = Criterion(name, question, asked=not self._had_criteria)
            position = len(self._criteria)
            self._criteria[name.casefold()] = await criteria.save(self.db, self.arena_id, new, position, self.import_id)
            if not new.asked:
                self.summary.warnings.append(f"The criterion {quoted(name)} is new, and voters are not asked it.")
        return self._criteria[name.casefold()]

    async def store_prompts(self) -> None:
        """Store what the index has learnt, so that `prompt_ids` has an id for each of its entries."""
        entries, news, stored = self.prompt_index.entries, self.prompt_index.news, len(self.prompt_ids)
        amended = [number for number in news if number < stored]
        await prompts.set_keys(self.db, [(self.prompt_ids[number], entries[number].key) for number in amended])
        revised = self.prompt_index.revised
        for old, _ in revised:
            await revisions.set_aside(self.db, self.prompt_ids[old])
        new_keys = [entry.key for entry in entries[stored:]]
        self.prompt_ids += await prompts.add_keys(self.db, self.arena_id, self.import_id, new_keys)
        texts = [(self.prompt_ids[n], text, entries[n].fingerprint) for n, text in news.items() if text]
        await prompts.set_texts(self.db, self.import_id, texts)
        for old, new in revised:
            self.revised.append((self.prompt_ids[old], self.prompt_ids[new]))
            await revisions.inherit_state(self.db, *self.revised[-1])
        taken_over = {entries[new].key for _, new in revised}
        self.added_prompts += [key for key in new_keys if key not in taken_over]
        self.summary.prompts = len(self.added_prompts)
        revised.clear()
        self.amended |= bool(amended)
        news.clear()
