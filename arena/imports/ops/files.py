"""Store the images of an import's prompts, one at a time, so that memory does not grow with their number."""

import asyncio

from arena.arenas.queries import files, holdings
from arena.errors import InvalidInput
from arena.imports.ops.catalogue import Catalogue
from arena.imports.remarks import Remarks, labelled
from arena.imports.validation.files import FileSource
from arena.media.image.medium import IMAGE
from arena.media.medium import fingerprint


async def add_prompt_images(
    catalogue: Catalogue, label: str, rows: list[tuple[int, int, FileSource]], remarks: Remarks
) -> None:
    """Each is a row, its prompt's number in the book, and its image. A prompt's image never changes."""
    if not rows:
        return
    rows = [(row, catalogue.prompt_ids[number], source) for row, number, source in rows]
    known = await files.of_prompts(catalogue.db, [prompt_id for _, prompt_id, _ in rows])
    for (prompt_id, source), row in {(prompt_id, source): row for row, prompt_id, source in reversed(rows)}.items():
        try:
            digest = fingerprint(content := await asyncio.to_thread(source.content))
            if prompt_id not in known:
                with labelled(source.name):
                    format = await asyncio.to_thread(IMAGE.check, content, source.claimed, catalogue.limits)
                    await asyncio.to_thread(IMAGE.measure, content)  # Only decoding finds all damage.
                image_id = await files.add(catalogue.db, catalogue.arena_id, files.File(IMAGE, format, content))
                await files.give_to_prompt(catalogue.db, prompt_id, image_id)
                await holdings.add(catalogue.db, catalogue.import_id, "prompt_image", [prompt_id])
                known[prompt_id], catalogue.amended = digest, True
            elif known[prompt_id] == digest:
                await holdings.share(catalogue.db, catalogue.import_id, "prompt_image", [prompt_id])
            else:
                raise InvalidInput(f"{source.name}: the prompt has a different image. A changed prompt needs a new id.")
        except InvalidInput as error:
            remarks.refuse(label, [row], error)
