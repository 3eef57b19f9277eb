"""Which votes a board is made from."""

import msgspec


class Filters(msgspec.Struct, frozen=True, kw_only=True):
    criterion: str | None = None
    category: str | None = None
    style: bool = True
