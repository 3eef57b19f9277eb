"""Store an import's images, one at a time, so that memory does not grow with their number."""

import asyncio

from arena.arenas.queries import holdings, images, outputs
from arena.errors import InvalidInput
from arena.imports.ops.catalogue import Catalogue
from arena.imports.remarks import Remarks
from arena.imports.validation.images import content_of, digest_of, loaded
from arena.media.image import pixels as pictures
from arena.records import ImageSource


async def read(source: ImageSource) -> tuple[bytes, bytes]:
    """The file, and its digest."""
    content = await asyncio.to_thread(content_of, source)
    return content, await asyncio.to_thread(digest_of, content)


async def image_output(
    catalogue: Catalogue, key: outputs.Key, source: ImageSource, content: bytes, digest: bytes
) -> outputs.NewOutput:
    def measure() -> tuple[str, bytes, tuple[float, ...]]:
        image = loaded(source, content, catalogue.limits)
        return image.format, pictures.pixel_fingerprint(image.pixels), pictures.measure(image.pixels)

    format, pixels, style = await asyncio.to_thread(measure)
    image_id = await images.add(catalogue.db, catalogue.arena_id, digest, images.Stored(format, content))
    return outputs.NewOutput(*key, "", digest, pixels, style, image_id=image_id)


async def add_prompt_images(
    catalogue: Catalogue, label: str, rows: list[tuple[int, int, ImageSource]], remarks: Remarks
) -> None:
    """Each is a row, its prompt's number in the book, and its image. A prompt's image never changes."""
    if not rows:
        return
    rows = [(row, catalogue.prompt_ids[number], source) for row, number, source in rows]
    known = await images.of_prompts(catalogue.db, [prompt_id for _, prompt_id, _ in rows])
    for (prompt_id, source), row in {(prompt_id, source): row for row, prompt_id, source in reversed(rows)}.items():
        try:
            content, digest = await read(source)
            if prompt_id not in known:
                format = (await asyncio.to_thread(loaded, source, content, catalogue.limits)).format
                image_id = await images.add(catalogue.db, catalogue.arena_id, digest, images.Stored(format, content))
                await images.give_to_prompt(catalogue.db, prompt_id, image_id)
                await holdings.add(catalogue.db, catalogue.import_id, "prompt_image", [prompt_id])
                known[prompt_id], catalogue.amended = digest, True
            elif known[prompt_id] == digest:
                await holdings.share(catalogue.db, catalogue.import_id, "prompt_image", [prompt_id])
            else:
                raise InvalidInput(f"{source.name}: the prompt has a different image. A changed prompt needs a new id.")
        except InvalidInput as error:
            remarks.refuse(label, [row], error)
