"""What an import does to the set of prompts as a whole: what it adds, revises and drops."""

from arena.arenas.ops.access import found
from arena.arenas.queries import holdings, log, prompts, revisions
from arena.base.roles import User
from arena.base.wording import listed, quoted
from arena.errors import InvalidInput
from arena.imports.ops.context import ImportContext
from arena.imports.structs import PromptSetChanges, Revision
from arena.records import transcript

_BEFORE_DIFFERENCE, _EXCERPT = 30, 90


async def finish(context: ImportContext) -> None:
    for old_id, new_id in context.revised:
        await revisions.inherit_details(context.db, old_id, new_id)
    if not (context.options.revise or context.options.sync):
        return
    changes = context.summary.prompt_changes = PromptSetChanges(added=context.added_prompts)
    if context.options.sync:
        await _sync(context, changes)
    changes.revised = [await _revision(context, *each) for each in context.revised]
    context.amended |= bool(changes.revised or changes.dropped or changes.brought_back)


async def add_to_log(context: ImportContext, user: User) -> None:
    changes = context.summary.prompt_changes or PromptSetChanges()
    revised = [each.prompt_id for each in changes.revised]
    for action, keys in (("revised", revised), ("retired", changes.dropped), ("brought back", changes.brought_back)):
        if keys:
            await log.add(context.db, context.arena_id, user, action, listed(keys, 50))


async def _sync(context: ImportContext, changes: PromptSetChanges) -> None:
    db, ids, index = context.db, context.prompt_ids, context.prompt_index
    if not context.listed_prompts:
        raise InvalidInput("These files list no prompts, so they cannot be the whole set. Leave out --sync.")
    keys = {}  # Of the prompts that are listed, by the id of the text that each is to have.
    for number in sorted(context.listed_prompts):
        key = index.entries[number].revision_of or index.entries[number].key
        texts = index.texts_of(key)
        if number == next(each for each in texts if each in context.listed_prompts):
            keys[ids[number]] = key
            if number != texts[0]:
                await revisions.go_back(db, ids[texts[0]], ids[number])
                context.revised.append((ids[texts[0]], ids[number]))
    dropped = await prompts.retire_all_but(db, context.arena_id, list(keys))
    await holdings.add(db, context.import_id, "retired", dropped)
    changes.dropped = list(dropped.values())
    by_file, by_owner = await prompts.bring_back_dropped(db, list(keys))
    changes.brought_back = [keys[each] for each in by_file]
    if by_owner:
        names = listed([quoted(keys[each]) for each in by_owner])
        context.summary.warnings.append(f"An owner has retired these, and they stay so: {names}.")


async def _revision(context: ImportContext, old_id: int, new_id: int) -> Revision:
    """Only a preview quotes the texts, since they may be sealed and a nightly job's log is kept."""
    old, new = [
        found(await prompts.find(context.db, context.arena_id, each), "such prompt") for each in (old_id, new_id)
    ]
    if not context.options.dry_run:
        return Revision(new.prompt_id)
    texts = [transcript(each.messages or ()) for each in (old, new)]
    differences = (place for place, (a, b) in enumerate(zip(*texts, strict=False)) if a != b)
    start = max(0, next(differences, min(map(len, texts))) - _BEFORE_DIFFERENCE)
    before, after = (
        "…" * bool(start) + text[start : start + _EXCERPT] + "…" * (len(text) > start + _EXCERPT) for text in texts
    )
    return Revision(new.prompt_id, before, after)
