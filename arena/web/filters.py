"""What `web/filters.html` needs to offer the filters."""

from typing import Any

from arena.arenas.ops import arenas, prompts
from arena.arenas.ops.access import arena_for
from arena.arenas.snapshot import Filters
from arena.ratings.ops import analyses, views
from arena.runtime import Caller


async def filter_form(caller: Caller, name: str, filters: Filters) -> dict[str, Any]:
    arena = await arena_for(caller, name, "viewer")
    return {
        "arena": arena,
        "filters": filters,
        "criterion": await analyses.chosen_criterion(caller, name, filters.criterion),
        "criteria": [criterion.name for criterion in await arenas.criteria_of(caller, name)],
        "categories": await prompts.categories(caller, name),
        "has_exposed_prompts": await views.has_exposed_prompts(caller, name),
        "voters": await views.voter_names(caller, name) if arena.role == "owner" else [],
    }
