"""What differs between variants is no part of their prompt: a system message, or the turns after the first."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace as with_fields
from functools import cached_property
from typing import NamedTuple

from msgspec.structs import replace

from arena.imports.remarks import IgnoredRemarks
from arena.imports.table import Reading, Table
from arena.imports.validation.outputs import OutputRecord, read_outputs
from arena.imports.validation.prompt_index import PromptIndex
from arena.imports.validation.runs import first_turn
from arena.media.text.answers import conversation_fingerprint, fingerprint
from arena.records import Conversation, as_messages, as_steps, is_plain, split_system

_Group = str | bytes  # A prompt's id, or without one the fingerprint of its text after any system message.
Uses = set[tuple[str, bytes]]  # Variants, each with the fingerprint of a system message that it was given.
_NO_SYSTEM = fingerprint("")


class _Survey(NamedTuple):
    systems: defaultdict[_Group, Uses]
    turns: defaultdict[str, set[tuple[str, bytes, bytes]]]  # By id: a variant, its first turn and all its turns.


class Matching:
    """For one import. The tables are read once more, but only when a row has more than a plain prompt."""

    def __init__(self, index: PromptIndex, tables: Iterable[Table], reading: Reading) -> None:
        self._index, self._tables = index, [table for table in tables if table.kind == "outputs"]
        self._reading = with_fields(reading, remarks=IgnoredRemarks())
        self._with_system: Mapping[int, Conversation] = {}
        self._by_rest: defaultdict[bytes, list[int]] = defaultdict(list)
        self._stored_uses: defaultdict[int, Uses] = defaultdict(set)
        self._apart: set[_Group] = set()  # Where every system message is its variant's.
        self._known_apart: set[tuple[_Group, bytes]] = set()  # Those that are stored so.

    def note_stored(self, with_system: Mapping[int, Conversation]) -> None:
        """The arena's prompts that begin with a system message, by their numbers in the index."""
        self._with_system = with_system
        for number, conversation in with_system.items():
            self._by_rest[conversation_fingerprint(split_system(conversation)[1])].append(number)

    def is_needed(self, records: Iterable[OutputRecord]) -> bool:
        return any(each.conversation and (self._with_system or not is_plain(each.conversation)) for each in records)

    def in_doubt(self) -> set[int]:
        """The stored prompts to which a row gives another system message."""
        return {
            number
            for group, uses in self._survey.systems.items()
            for number in self._stored(group)
            if {system for _, system in uses} != {self._system_of(number)}
        }

    def settle(
        self, stored: Iterable[tuple[int, str, str | None]] = (), present_name: Callable[[str], str] = str
    ) -> dict[int, Conversation]:
        """Given the variant and the own system message of the outputs on those prompts, says which lose theirs."""
        for number, variant, system in stored:
            self._stored_uses[number].add((variant, _digest(system) if system else self._system_of(number)))
        losing: dict[int, Conversation] = {}
        for group, given in self._survey.systems.items():
            numbers = self._stored(group)
            for number in (number for number in numbers if number not in self._with_system):
                self._known_apart.update((group, system) for _, system in self._stored_uses[number])
            uses = {(present_name(variant), system) for variant, system in given}
            if self._differ(group, uses, numbers):
                self._apart.add(group)
                losing |= {number: self._with_system[number] for number in numbers if number in self._with_system}
        for number, conversation in losing.items():
            self._index.shorten(number, split_system(conversation)[1])
        return losing

    def matched(self, record: OutputRecord) -> OutputRecord:
        if not record.conversation or (is_plain(record.conversation) and not record.steps):
            return record
        if record.former_prompt and self._index.has_text(record.prompt_id, record.former_prompt):
            return replace(record, conversation=record.former_prompt)
        system, rest = split_system(whole := record.conversation)
        group = record.prompt_id or conversation_fingerprint(rest)
        is_declared = system == record.system_prompt and not self._index.has_text(record.prompt_id, whole)
        if system and (is_declared or group in self._apart or (group, _digest(system)) in self._known_apart):
            own = "\n\n".join(dict.fromkeys(filter(None, (record.system_prompt, system))))
            record = replace(record, conversation=rest, system_prompt=own)
            if not record.prompt_id:
                self._index.shortened[conversation_fingerprint(whole)] = rest
        return self._cut(record, record.prompt_id) if record.prompt_id else record

    def _cut(self, record: OutputRecord, key: str) -> OutputRecord:
        """Where the stored prompt ends, or else after the first turn if the variants go on differently."""
        index, conversation = self._index, record.conversation or ()
        if record.medium.is_file or record.later_turns or index.has_text(key, conversation):
            return record
        turns = as_steps(conversation) + record.steps
        ends = [end for end in range(1, len(turns)) if turns[end - 1].role == "user" != turns[end].role]
        is_known = index.known(key, None) is not None and not (index.may_revise and not record.steps)
        cuts = (end for end in (*ends, len(turns)) if is_known and index.has_text(key, as_messages(turns[:end])))
        if (cut := next(cuts, None)) is None and not is_plain(conversation) and self._diverge(key):
            cut = first_turn(turns)
        return replace(record, conversation=as_messages(turns[:cut]), steps=turns[cut:]) if cut else record

    def _diverge(self, key: str) -> bool:
        variants, first, whole = ({row[column] for row in self._survey.turns[key]} for column in range(3))
        return len(variants) > 1 and len(first) == 1 and len(whole) > 1

    def _differ(self, group: _Group, uses: Uses, numbers: list[int]) -> bool:
        """Without an id, a variant that has several system messages for one question shows them to be prompts."""
        if len(numbers) > 1:
            return False
        for number in numbers:
            is_revision = self._index.may_revise and isinstance(group, str) and len({each for _, each in uses}) == 1
            if is_revision or (number in self._with_system and not self._stored_uses[number]):
                return False
            if isinstance(group, str) and number in self._with_system and not self._has_same_rest(group, number):
                return False
            uses = uses | (self._stored_uses[number] or ({("", _NO_SYSTEM)} if isinstance(group, str) else set()))
        return len({system for _, system in uses}) > 1 and len({variant for variant, _ in uses}) == len(uses)

    def _has_same_rest(self, key: str, number: int) -> bool:
        first, _ = _turns(split_system(self._with_system[number])[1])
        return all(each == first for _, each, _ in self._survey.turns[key])

    def _stored(self, group: _Group) -> list[int]:
        if isinstance(group, bytes):
            return [*self._index.with_text(group), *self._by_rest.get(group, ())]
        number = self._index.known(group, None)
        return [] if number is None or self._index.entries[number].fingerprint is None else [number]

    def _system_of(self, number: int) -> bytes:
        return _digest(split_system(self._with_system.get(number, ()))[0])

    @cached_property
    def _survey(self) -> _Survey:
        survey = _Survey(defaultdict(set), defaultdict(set))
        for record in self._records():
            system, rest = split_system(record.conversation or ())
            survey.systems[record.prompt_id or conversation_fingerprint(rest)].add((record.variant, _digest(system)))
            if record.prompt_id:
                survey.turns[record.prompt_id].add((record.variant, *_turns(rest)))
        return survey

    def _records(self) -> Iterator[OutputRecord]:
        for table in self._tables:
            for batch in read_outputs(table, self._reading):
                yield from (record for record in batch.records if record.conversation)


def _turns(conversation: Conversation) -> tuple[bytes, bytes]:
    first = conversation[: first_turn(as_steps(conversation))]
    return conversation_fingerprint(first), conversation_fingerprint(conversation)


def _digest(system: str) -> bytes:
    return fingerprint(system.strip())
