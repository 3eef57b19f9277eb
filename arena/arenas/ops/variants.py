"""Browsing and changing variants, and retiring the older checkpoints of a series."""

import asyncio
from collections.abc import Container

from msgspec.structs import replace

from arena.arenas.ops.access import found, managing, reading
from arena.arenas.queries import factors, log, outputs, series, variants
from arena.arenas.structs import SeriesRule, Variant, VariantChanges
from arena.base.names import check_known, checked_factors, checked_name, optional_name
from arena.base.paging import Page
from arena.base.wording import listed, quoted
from arena.db.connection import Connection
from arena.errors import Conflict, InvalidInput
from arena.media.text.answers import answer_of
from arena.media.text.masking import Masker
from arena.runtime import Caller


async def page(caller: Caller, name: str, cursor: int = 0, named: str | None = None) -> Page[Variant]:
    async with reading(caller, name, "owner") as (db, arena):
        return await variants.page(db, arena.id, cursor, named)


async def get(caller: Caller, name: str, variant_id: int) -> Variant:
    async with reading(caller, name, "owner") as (db, arena):
        return found(await variants.find(db, arena.id, variant_id), "such variant")


async def names(caller: Caller, name: str) -> list[str]:
    async with reading(caller, name, "viewer") as (db, arena):
        return sorted(variant.name for variant in await variants.namings(db, arena.id))


async def change(caller: Caller, name: str, variant_id: int, changes: VariantChanges) -> Variant:
    async with managing(caller, name) as (db, arena):
        old = found(await variants.find(db, arena.id, variant_id), "such variant")
        new = _checked(old, replace(old, **changes.given()))
        for other in await variants.namings(db, arena.id):
            taken = {new.name, *new.former_names} & {other.name, *other.former_names}
            if taken and other.id != new.id:
                raise Conflict(f"{quoted(min(taken))} is a present or former name of {quoted(other.name)}.")
        await variants.save(db, new)
        if new.factors != old.factors:
            await factors.replace(db, new.id, new.factors)
        if (new.name, new.aliases, new.former_names) != (old.name, old.aliases, old.former_names):
            await recount_self_naming(db, new)
        if (new.status, new.series) != (old.status, old.series):
            await retire_older(db, caller, arena.id, spared={new.id})
        if new.name != old.name:
            await log.add(db, arena.id, caller.user, "renamed", f"{old.name} to {new.name}")
        return found(await variants.find(db, arena.id, variant_id), "such variant")


def _checked(old: Variant, new: Variant) -> Variant:
    name = checked_name(new.name, "The name")
    former_names = [*new.former_names, old.name]
    return replace(
        new,
        name=name,
        series=optional_name(new.series, "The series"),
        author=optional_name(new.author, "The author"),
        factors=checked_factors(new.factors),
        aliases=_distinct(new.aliases, "The alias"),
        former_names=[former for former in _distinct(former_names, "The former name") if former != name],
    )


def _distinct(names: list[str], what: str) -> list[str]:
    return list(dict.fromkeys(checked_name(name, what) for name in names if name.strip()))


async def recount_self_naming(db: Connection, variant: Variant) -> None:
    masker = Masker([variant.name, *variant.former_names], variant.aliases)

    def self_naming(batch: list[tuple[int, str]]) -> list[int]:
        return [output_id for output_id, text in batch if masker.finds_name(answer_of(text).text)]

    output_ids = []
    async for batch in outputs.texts_of_variant(db, variant.id):
        output_ids += await asyncio.to_thread(self_naming, batch)
    await outputs.set_self_naming(db, variant.id, output_ids)


async def set_rule(caller: Caller, name: str, rule: SeriesRule) -> SeriesRule:
    async with managing(caller, name) as (db, arena):
        check_known("series", rule.name, list(await series.of_arena(db, arena.id)))
        if rule.keep_active is not None and rule.keep_active < 1:
            raise InvalidInput("A series must keep at least one checkpoint active.")
        await series.set_rule(db, arena.id, rule.name, rule.keep_active)
        await retire_older(db, caller, arena.id)
        return rule


async def retire_older(db: Connection, caller: Caller, arena_id: int, spared: Container[int] = ()) -> dict[int, str]:
    """Apply every series' rule, and return the names retired, by id. A baseline or a question's variant stays."""
    older = {
        checkpoint.id: checkpoint.name
        for keep_active, checkpoints in (await series.of_arena(db, arena_id)).values()
        if keep_active
        for checkpoint in [each for each in checkpoints if each.active][:-keep_active]
        if not checkpoint.needed and checkpoint.id not in spared
    }
    if older:
        await series.retire(db, list(older))
        await log.add(db, arena_id, caller.user, "retired, by the rule of its series,", listed([*older.values()], 50))
    return older
