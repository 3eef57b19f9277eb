"""Which votes a board is made from, and how."""

from datetime import date
from typing import Literal

import msgspec

Method = Literal["bradley_terry", "elo"]


class Filters(msgspec.Struct, frozen=True, kw_only=True):
    criterion: str | None = None
    category: str | None = None
    voter: str | None = None
    since: date | None = None  # Days in UTC, both included.
    until: date | None = None
    style: bool = True
    all_prompts: bool = False  # Open and leaked ones too.

    @property
    def counts_every_vote(self) -> bool:
        return not (self.category or self.voter or self.since or self.until)
