"""Fit the samples of a file of battles among those that the arena has.

Such a file has no sample numbers, so its reader counts from 0. Another file may have done the same for other answers.
"""

from collections.abc import Iterable
from itertools import chain, count

from arena.arenas.queries import outputs
from arena.db.connection import Connection
from arena.imports.validation.outputs import OutputRecord
from arena.media.medium import fingerprint

_RUN = 4

Keyed = list[tuple[outputs.Key, OutputRecord]]


class Renumbering:
    """For one file: its outputs are placed first, and its votes then follow them."""

    def __init__(self) -> None:
        self._moved: dict[outputs.Key, int] = {}

    async def place(self, db: Connection, keyed: Keyed) -> Keyed:
        """Each output goes to the sample that has its text already, or else to the first free one."""
        taken = await _stored(db, {(variant, prompt) for (variant, prompt, _), _ in keyed})
        placed = []
        for (variant, prompt, sample), record in keyed:
            texts, text = taken[variant, prompt], fingerprint(record.content())
            known = (number for number, stored in texts.items() if stored == text)
            found = next(chain(known, (number for number in count() if number not in texts)))
            texts[found] = text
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
