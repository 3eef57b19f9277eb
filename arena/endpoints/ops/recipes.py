"""Variants that are made from an endpoint."""

import re

from msgspec.structs import replace

from arena.arenas.ops.access import found, managing, reading
from arena.arenas.ops.variants import recount_self_naming, retire_older
from arena.arenas.queries import outputs as images
from arena.arenas.queries import variants
from arena.arenas.structs import Status, Variant
from arena.base.names import checked_name, optional_name
from arena.base.wording import quoted
from arena.db.connection import Connection
from arena.endpoints.ops.endpoints import checked_use
from arena.endpoints.queries import recipes
from arena.endpoints.structs import NewRecipe, Recipe, RecipeChanges
from arena.errors import Conflict
from arena.runtime import Caller


async def add(caller: Caller, name: str, new: NewRecipe) -> Variant:
    """The variant is created if it is new. Repeating this changes nothing."""
    async with managing(caller, name) as (db, arena):
        new = replace(new, variant=checked_name(new.variant, "The variant"), model=checked_name(new.model, "The model"))
        caller.settings.check("max_text_bytes", len(new.system_prompt.encode()), "The system prompt")
        await checked_use(db, new.endpoint, new.sampling)
        if (medium := await images.medium_of(db, arena.id)) and not medium.is_prose:
            raise Conflict(f"An endpoint gives text, which cannot be paired with this arena's {medium.many}.")
        variant_id = await _variant(db, caller, arena.id, new)
        old = await recipes.find(db, variant_id)
        if old and (old.model, old.system_prompt, old.sampling) != (new.model, new.system_prompt, new.sampling):
            raise Conflict(
                f"{quoted(new.variant)} has another model or other settings. A changed model is a new variant."
            )
        await recipes.save(db, variant_id, replace(new, live=old.live) if old else new)
        return found(await variants.find(db, arena.id, variant_id), "such variant")


async def get(caller: Caller, name: str, variant_id: int) -> Recipe | None:
    async with reading(caller, name, "owner") as (db, arena):
        return await recipes.find(db, found(await variants.find(db, arena.id, variant_id), "such variant").id)


async def change(caller: Caller, name: str, variant_id: int, changes: RecipeChanges) -> Recipe:
    async with managing(caller, name) as (db, arena):
        recipe = replace(await recipe_of(db, arena.id, variant_id), **changes.given())
        if "endpoint" in changes.given():
            await checked_use(db, recipe.endpoint, recipe.sampling)
        await recipes.save(db, variant_id, recipe)
        return recipe


async def recipe_of(db: Connection, arena_id: int, variant_id: int) -> Recipe:
    variant = found(await variants.find(db, arena_id, variant_id), "such variant")
    if recipe := await recipes.find(db, variant.id):
        return recipe
    raise Conflict(f"{quoted(variant.name)} is not made from an endpoint. Give it an endpoint and a model first.")


async def _variant(db: Connection, caller: Caller, arena_id: int, new: NewRecipe) -> int:
    known = await variants.namings(db, arena_id)
    for each in known:
        if new.variant in each.former_names:
            raise Conflict(
                f"{quoted(new.variant)} is a former name of {quoted(each.name)}. Use that, or choose another name."
            )
        if new.variant == each.name:
            if not (new.same_model or await recipes.find(db, each.id)):
                raise Conflict(
                    f"{quoted(each.name)} was imported, and another model's outputs would count as its own. Choose "
                    "another name. If it is this very model, say so: on the page, by --same-model or by `same_model`."
                )
            old = found(await variants.find(db, arena_id, each.id), "such variant")
            if unknown := [alias for alias in _aliases(new.model) if alias not in each.every_name]:
                await variants.save(db, named := replace(old, aliases=[*old.aliases, *unknown]))
                await recount_self_naming(db, named)
            return each.id
    caller.settings.check("max_variants", len(known) + 1, "The number of variants")
    status: Status = "waiting" if new.waiting else "active"
    series = optional_name(new.series, "The series")
    variant_id = await variants.add(db, arena_id, new.variant, status, series, _aliases(new.model))
    await retire_older(db, caller, arena_id)
    return variant_id


def _aliases(model: str) -> list[str]:
    """A model may say its own name. One like `default` is an ordinary word, and is not masked."""
    short = model.rpartition("/")[2]
    return [short] if re.search(r"[\d:-]", short) else []
