"""Images that no table names. Either their paths say what they are, or they are passed over with a warning."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import PurePosixPath

from arena.base.wording import counted, listed, quoted
from arena.errors import InvalidInput
from arena.imports.fields import Layout
from arena.imports.formats.bundles import Bundle
from arena.imports.remarks import UNNUMBERED
from arena.imports.table import Batch, ReadFile, Reading, Table
from arena.imports.validation.files import is_data_url
from arena.media import file_fields, medium_of_file

_ADVICE = "Lay them out as variant/prompt_id.png, or name them in a table's column 'image'."


def tables_of_unnamed(bundles: list[Bundle], tables: list[Table], reading: Reading) -> list[Table]:
    bundles = [bundle for bundle in bundles if bundle.images]
    if not bundles:
        return []
    of_outputs, of_prompts = _named_in(tables, *file_fields()), _named_in(tables, "prompt_image")
    wants_no_outputs = reading.naming.expected == "prompts" or any(
        table.kind == "outputs" and table.layout.headers.keys().isdisjoint(file_fields()) for table in tables
    )
    found = []
    for bundle in bundles:
        named = {path for path, image in bundle.images.items() if image in of_outputs or image in of_prompts}
        rest = [path for path in bundle.images if path not in named]
        if not of_outputs.isdisjoint(bundle.images.values()) or (named and wants_no_outputs):
            outputs, spare = [], rest
        else:  # What lies among the prompts' images is no variant's.
            folders = {path.parent for path in named}
            outputs = [path for path in rest if path.parent not in folders]
            spare = [path for path in rest if path.parent in folders]
        if spare:
            some = listed([quoted(path) for path in spare], 3)
            cause = f"passed over {counted(len(spare), 'image')} that no row names: {some}."
            reading.remarks.warn(bundle.label, [], cause)
        if outputs:
            found.append(_by_layout(bundle, sorted(outputs, key=str), reading))
    return found


def _named_in(tables: list[Table], *fields: str) -> set[ReadFile]:
    named = set()
    for table in tables:
        if table.locate and table.kind in ("outputs", "prompts"):
            for cell in table.cells(*fields):
                if isinstance(cell, str) and cell.strip() and not is_data_url(cell):
                    with suppress(InvalidInput):  # It is reported with its row.
                        named.add(table.locate(cell.strip()))
    return named


def _by_layout(bundle: Bundle, paths: list[PurePosixPath], reading: Reading) -> Table:
    """As outputs at `variant/prompt_id.ext`. If all are in one folder, the given variant goes before its name."""
    folders = {path.parent: path for path in paths}
    _check_layout(bundle.label, paths, folders, reading)
    variants = [path.parent.name for path in paths]
    if len(folders) == 1:
        if not (only := reading.naming.variant or variants[0] or bundle.stem):
            raise InvalidInput(f"{bundle.label}: no folder names their variant. Give it, or send their folder.")
        variants = [only] * len(paths)
    columns: dict[str, Sequence[str | None]] = {"prompt_id": [path.stem for path in paths], "variant": variants}
    media = [medium_of_file(path.name) for path in paths]
    for medium in filter(None, set(media)):
        columns[medium.field] = [str(path) if own is medium else None for path, own in zip(paths, media, strict=True)]
    batch = Batch([UNNUMBERED] * len(paths), columns, len(paths))
    layout = Layout("outputs", {name: name for name in columns})
    by_name = {str(path).strip(): bundle.images[path] for path in paths}
    return Table(bundle.label, layout, lambda: iter([batch]), len(paths), locate=by_name.__getitem__)


def _check_layout(
    label: str, paths: list[PurePosixPath], folders: dict[PurePosixPath, PurePosixPath], reading: Reading
) -> None:
    """`folders` has an image for each folder that holds any."""

    def unclear(one: PurePosixPath, other: PurePosixPath, cause: str) -> InvalidInput:
        return InvalidInput(f"{label}: {quoted(one, 200)} and {quoted(other, 200)} {cause}. {_ADVICE}")

    in_order = sorted(folders, key=lambda folder: folder.parts)
    for outer, inner in pairwise(in_order):
        if inner.parts[: len(outer.parts)] == outer.parts:
            raise unclear(folders[outer], folders[inner], "lie at different depths, so one of them has no variant")
    outputs: dict[tuple[str, str], PurePosixPath] = {}
    for path in paths:
        if (first := outputs.setdefault((path.parent.name, path.stem), path)) != path:
            raise unclear(first, path, f"are both the output of {quoted(path.parent.name)} for one prompt")
    if len({folder.name for folder in folders}) < len(folders):
        reading.remarks.warn(label, [], "folders of the same name count as one variant.")
