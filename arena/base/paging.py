"""Lists are paged by cursor: the id of the last item seen."""

from typing import Generic, Protocol, TypeVar

import msgspec

PAGE_SIZE = 100


class _HasId(Protocol):
    @property
    def id(self) -> int: ...


Item = TypeVar("Item", bound=_HasId)


class Page(msgspec.Struct, Generic[Item], frozen=True):
    items: list[Item]
    next_cursor: int | None


def page_of(items: list[Item]) -> Page[Item]:
    """From a query for one more than `PAGE_SIZE`."""
    return Page(items[:PAGE_SIZE], items[PAGE_SIZE - 1].id if len(items) > PAGE_SIZE else None)
