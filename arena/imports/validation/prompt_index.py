"""Which prompt a row means: by its id, or else by its text."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from arena.arenas.dataset import NONE
from arena.base.arrays import Bools, Ints
from arena.base.wording import listed, quoted
from arena.errors import InvalidInput
from arena.imports.remarks import Remarks
from arena.imports.validation.identity import plain_id
from arena.imports.validation.votes import VoteBatch
from arena.media.text.answers import conversation_fingerprint
from arena.records import Conversation, key_of_text


@dataclass(slots=True)
class Entry:
    key: str
    fingerprint: bytes | None = None  # None while only votes have mentioned the prompt.
    live: bool = False  # Typed in a battle. Only its id finds it, since outputs on it would never be dealt.
    revision_of: str | None = None  # For an earlier text, the key of the present one.


class PromptIndex:
    """Numbers prompts in the order they are met."""

    def __init__(self, known: Iterable[Entry] = (), *, may_revise: bool = False) -> None:
        """A prompt's earlier texts are given oldest first."""
        self.entries, self.may_revise = list(known), may_revise
        self.revised: list[tuple[int, int]] = []  # Each an old text and its new one. Callers may empty this.
        self.shortened: dict[bytes, Conversation] = {}  # Texts whose system message is a variant's, without it.
        self._stored_texts = {number for number, entry in enumerate(self.entries) if entry.fingerprint}
        self._earlier: dict[str, list[int]] = {}
        self._given: dict[str, int] = {}  # For a key, the text that a row last gave with it.
        self._assumed: set[str] = set()  # Keys that came with no text before any row gave one.
        # The prompts that are new or changed, each with its text if that was learnt. Callers may empty this.
        self.news: dict[int, Conversation | None] = {}
        self._by_key = {entry.key: number for number, entry in enumerate(self.entries)}
        self._by_plain_id = {plain_id(entry.key): number for number, entry in enumerate(self.entries)}
        self._by_text: dict[bytes, list[int]] = {}
        for number, entry in enumerate(self.entries):
            if entry.fingerprint and not entry.live:
                self._by_text.setdefault(entry.fingerprint, []).append(number)
            if entry.revision_of in self._by_key:
                self._earlier.setdefault(entry.revision_of, []).append(number)
        for key in self._earlier:
            if text := self.entries[self._by_key[key]].fingerprint:
                self._by_key.setdefault(key_of_text(key, text), self._by_key[key])

    def find(self, key: str | None, conversation: Conversation | None) -> int:
        if conversation is None:
            if key is None:
                return NONE
            if (key := self._as_known(key, None)) in self._given:
                return self._given[key]
            self._assumed.add(key)
            return self._number(key)
        text = conversation_fingerprint(conversation)
        if key is None and text in self.shortened:
            return self.find(None, self.shortened[text])
        key = key and self._as_known(key, text)
        twins, generated = self._by_text.get(text, []), _generated_key(text)
        if key is None and twins:
            return self._only(twins)
        if key is not None and key not in self._by_key and generated in self._by_key and generated not in self._earlier:
            return self._give_key(self._by_key.pop(generated), key)

        number = self._number(key := key or generated)
        if (stored := self._with_text(key, text)) is not None:
            number = stored
        else:
            if self.entries[number].fingerprint is not None:
                number = self._revise(key, text)
            self.entries[number].fingerprint, self.news[number] = text, conversation
            self._by_text.setdefault(text, []).append(number)
        self._given[key] = number
        return number

    def with_text(self, text: bytes) -> list[int]:
        return self._by_text.get(text, [])

    def has_text(self, key: str | None, conversation: Conversation) -> bool:
        text = conversation_fingerprint(conversation)
        if key is None:
            return bool(self.with_text(text))
        return (key := self._as_known(key, text)) in self._by_key and self._with_text(key, text) is not None

    def shorten(self, number: int, conversation: Conversation) -> None:
        """The prompt stays the same one."""
        entry = self.entries[number]
        self._by_text[entry.fingerprint or b""].remove(number)
        entry.fingerprint = conversation_fingerprint(conversation)
        self._by_text.setdefault(entry.fingerprint, []).append(number)

    def texts_of(self, key: str) -> list[int]:
        """The present one first, then back in time."""
        return [self._by_key[key], *reversed(self._earlier.get(key, ()))]

    def possible_texts(self, key: str | None, conversation: Conversation | None) -> list[int]:
        """Those of a revised prompt that a row with its id may mean. Empty if the prompt was never revised."""
        if not (self._earlier and key) or (key := self._as_known(key, None)) not in self._earlier:
            return []
        number = self._with_text(key, conversation_fingerprint(conversation)) if conversation else None
        return self.texts_of(key) if number is None else [number]

    def is_given(self, key: str) -> bool:
        """Whether a row has said which text the id stands for."""
        return self._as_known(key, None) in self._given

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

    def judged_texts(self, votes: VoteBatch, numbers: Ints) -> tuple[Ints, Bools]:
        """After `of_votes`: the texts that rows give for revised prompts, and which rows leave that open."""
        numbers, any_text = numbers.copy(), np.zeros(len(numbers), bool)
        is_revised = votes.prompt_id.array(lambda key: bool(self.possible_texts(key, None)), bool)
        for place in np.flatnonzero(is_revised).tolist():
            texts = self.possible_texts(votes.prompt_id.at(place), votes.conversation.at(place))
            numbers[place], any_text[place] = texts[0], len(texts) > 1
        return numbers, any_text

    def _with_text(self, key: str, text: bytes) -> int | None:
        return next((number for number in self.texts_of(key) if self.entries[number].fingerprint == text), None)

    def _revise(self, key: str, text: bytes) -> int:
        old = self._by_key[key]
        entry = self.entries[old]
        changed = f"prompt {quoted(key)} already has a different text"
        if (
            old not in self._stored_texts
            or entry.key != key
            or entry.live
            or entry.revision_of
            or not entry.fingerprint
        ):
            raise InvalidInput(f"{changed}. A changed prompt needs a new id.")
        for twin in (self.entries[number] for number in self._by_text.get(text, [])):
            # Prompts that shared their old text, as those about images do, may share the new one.
            if self._with_text(other := twin.revision_of or twin.key, entry.fingerprint) is None:
                raise InvalidInput(
                    f"{changed}, and this one is that of {quoted(other)}, so the ids may be mixed up. "
                    "If they are right, revise the prompt on its page."
                )
        if not self.may_revise:
            raise InvalidInput(
                f"{changed}. If it is a correction, give --revise (on the page, tick “Revise a prompt”): "
                "outputs and votes stay with the old text. If it is another prompt, give it a new id."
            )
        if key in self._assumed:
            raise InvalidInput(f"{changed}, and an earlier row has only its id. Give the text in its first row.")
        entry.key, entry.revision_of = key_of_text(key, entry.fingerprint), key
        self._by_key[entry.key] = self._by_key.pop(key)
        self._earlier.setdefault(key, []).append(old)
        self._by_key[key_of_text(key, text)] = self._by_plain_id[plain_id(key)] = new = self._number(key)
        self.revised.append((old, new))
        return new

    def _as_known(self, key: str, text: bytes | None) -> str:
        """`1.0` finds the prompt `1`, unless their texts differ."""
        if key in self._by_key or (number := self._by_plain_id.get(plain_id(key))) is None:
            return key
        entry = self.entries[number]
        is_same = text is None or entry.fingerprint is None or self._with_text(entry.key, text) is not None
        return entry.key if is_same else key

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
