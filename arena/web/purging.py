"""The parameters that every route which deletes records shares."""

from dataclasses import dataclass
from typing import TypeAlias

from litestar.di import NamedDependency, Provide
from litestar.params import FromQuery, SkipValidation

from arena.arenas.structs import Purge, Target
from arena.maintenance.ops import purges
from arena.runtime import Caller


@dataclass(frozen=True)
class _Order:
    confirm: str
    dry_run: bool

    async def __call__(self, caller: Caller, arena: str, target: Target, target_id: int) -> Purge:
        if self.dry_run:
            return await purges.preview(caller, arena, target, target_id)
        return await purges.purge(caller, arena, target, target_id, self.confirm)


async def _order(confirm: FromQuery[str] = "", dry_run: FromQuery[bool] = False) -> _Order:
    return _Order(confirm, dry_run)


Purging: TypeAlias = NamedDependency[SkipValidation[_Order]]
DEPENDENCIES = {"purge": Provide(_order)}
