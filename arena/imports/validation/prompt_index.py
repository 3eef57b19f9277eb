"""Which prompt a row means: by its id, or else by its text."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from arena.arenas.snapshot import NONE
from arena.base.arrays import Ints
from arena.base.wording import listed, quoted
from arena.errors import InvalidInput
from arena.imports.remarks import Remarks
from arena.imports.validation.identity import plain_id
from arena.imports.validation.votes import VoteBatch
from arena.media.text.answers import conversation_fingerprint
from arena.records import Conversation


@dataclass(slots=True)
class Entry:
    key: str
    fingerprint: bytes | None = None  # None while only votes have mentioned the prompt.
    live: bool = False  # Typed in a battle. Only its id finds it, since outputs on it would never be dealt.


class PromptIndex:
    """Numbers prompts in the order they are met."""

    def __init__(self, known: Iterable[Entry] = ()) -> None:
        self.entries = list(known)
        # The prompts that are new or changed, each with its text if that was learnt. Callers may empty this.
        self.news: dict[int, Conversation | None] = {}
        self._by_key = {entry.key: number for number, entry in enumerate(self.entries)}
        self._by_plain_id = {plain_id(entry.key): number for number, entry in enumerate(self.entries)}
        self._by_text: dict[bytes, list[int]] = {}
        for number, entry in enumerate(self.entries):
            if entry.fingerprint and not entry.live:
                self._by_text.setdefault(entry.fingerprint, []).append(number)

    def find(self, key: str | None, conversation: Conversation | None) -> int:
        if conversation is None:
            return NONE if key is None else self._number(self._as_known(key, None))
        text = conversation_fingerprint(conversation)
        key = key and self._as_known(key, text)
        twins = self._by_text.get(text, [])
        if key is None and twins:
            return self._only(twins)
        if key is not None and key not in self._by_key and _generated_key(text) in self._by_key:
            return self._give_key(self._by_key.pop(_generated_key(text)), key)

        number = self._number(key or _generated_key(text))
        entry = self.entries[number]
        if entry.fingerprint is None:
            entry.fingerprint, self.news[number] = text, conversation
            self._by_text.setdefault(text, []).append(number)
        elif entry.fingerprint != text:
            raise InvalidInput(
                f"prompt {quoted(entry.key)} already has a different text. A changed prompt needs a new id."
            )
        return number

    def known(self, key: str | None, conversation: Conversation | None) -> int | None:
        """Like `find`, but it adds nothing."""
        if key is not None or conversation is None:
            return self._by_key.get(self._as_known(key or "", None))
        twins = self._by_text.get(conversation_fingerprint(conversation))
        return self._only(twins) if twins else None

    def of_votes(self, label: str, votes: VoteBatch, remarks: Remarks) -> Ints:
        """Each vote's prompt, or `NONE`. A vote's text only finds a prompt for a row that has no id."""
        keys = [key for key in votes.prompt_id.values if key]
        # All are looked up before any is added, since two forms of a new id in one file are two prompts.
        known = {key: self._as_known(key, None) for key in keys}
        numbers: Ints = votes.prompt_id.array(lambda key: self._number(known[key]) if key else NONE)
        if not any(votes.conversation.values):
            return numbers
        by_text = np.full(len(votes.conversation.values), NONE)
        for code in np.unique(votes.conversation.codes[numbers == NONE]):
            try:
                by_text[code] = self.find(None, votes.conversation.values[code])
            except InvalidInput as error:
                places = np.flatnonzero((votes.conversation.codes == code) & (numbers == NONE))
                remarks.refuse(label, [votes.rows[place] for place in places.tolist()], error)
        return np.where(numbers == NONE, by_text[votes.conversation.codes], numbers)

    def _as_known(self, key: str, text: bytes | None) -> str:
        """`1.0` finds the prompt `1`, unless their texts differ."""
        if key in self._by_key or (number := self._by_plain_id.get(plain_id(key))) is None:
            return key
        entry = self.entries[number]
        return entry.key if text is None or entry.fingerprint in (None, text) else key

    def _number(self, key: str) -> int:
        if key not in self._by_key:
            self._by_key[key] = len(self.entries)
            self._by_plain_id.setdefault(plain_id(key), len(self.entries))
            self.news[len(self.entries)] = None
            self.entries.append(Entry(key))
        return self._by_key[key]

    def _only(self, twins: list[int]) -> int:
        if len(twins) > 1:
            keys = listed([quoted(self.entries[number].key) for number in twins])
            raise InvalidInput(f"the prompts {keys} all have this text. Add a prompt_id to say which is meant.")
        return twins[0]

    def _give_key(self, number: int, key: str) -> int:
        self.entries[number].key, self._by_key[key] = key, number
        self._by_plain_id.setdefault(plain_id(key), number)
        self.news.setdefault(number, None)
        return number


def _generated_key(text: bytes) -> str:
    return f"p-{text.hex()[:16]}"
