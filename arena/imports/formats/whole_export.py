"""Read the file that `arena export ARENA all` writes: its settings at once, and its records as tables."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import msgspec

from arena.base.wording import quoted
from arena.errors import InvalidInput
from arena.imports import whole
from arena.imports.fields import Kind, Layout, fields_of, layout_of
from arena.imports.table import Record, Table, table_of_records
from arena.imports.validation.cells import storable
from arena.media import attachment_fields

_Records = Callable[[], Iterator[Record]]
_LINES: dict[str, type[whole.Line]] = {
    "arena": whole.ArenaLine,
    "criterion": whole.CriterionLine,
    "variant": whole.VariantLine,
    "voter": whole.VoterLine,
    "prompt": whole.PromptLine,
    "exclusion": whole.ExclusionLine,
}
_TABLES: dict[str, Kind] = {"prompt": "prompts", "output": "outputs", "vote": "votes"}
_CONTENT = {"prompt", "messages", *attachment_fields()}


def begins_whole_export(first: Any) -> bool:
    return isinstance(first, dict) and first.get(whole.KIND) == "arena" and "version" in first


def read_whole_export(label: str, records: _Records, size: int) -> list[Table]:
    settings = Table(label, Layout("settings", {}), lambda: iter(()), setup=_setup(label, records))
    tables = [
        table_of_records(label, partial(_rows, records, line), size, partial(_layout, kind))
        for line, kind in _TABLES.items()
    ]
    return [settings, *filter(None, tables)]


def _layout(kind: Kind, label: str, headers: Iterable[str]) -> Layout | None:
    return layout_of(label, headers, expected="prompts" if kind == "prompts" else None)


def _rows(records: _Records, line: str) -> Iterator[Record]:
    fields = {"prompt_id", *_CONTENT} if line == "prompt" else set(fields_of(_TABLES[line]))
    for row, record, position in records():
        if record[whole.KIND] == line and (line != "prompt" or not _CONTENT.isdisjoint(record)):
            yield row, {field: cell for field, cell in record.items() if field in fields}, position


def _setup(label: str, records: _Records) -> whole.Setup:
    found: dict[str, list[Any]] = {line: [] for line in _LINES}
    last: Any = None
    count = 0
    for row, last, _ in records():
        line = str(last.get(whole.KIND)) if isinstance(last, dict) else ""
        if line == "arena" and str(last.get("version")) != str(whole.VERSION):
            raise InvalidInput(f"{label}: this export is from a later version of Arena. Upgrade to import it.")
        if line not in (*_LINES, *_TABLES, "end") or (line == "arena" and count):
            raise InvalidInput(f"{label}, line {row}: this line is no part of the export. Import it unchanged.")
        count += 1
        try:
            if line in _LINES:
                found[line].append(msgspec.convert(storable(last), _LINES[line], strict=False))
        except msgspec.ValidationError as error:
            raise InvalidInput(f"{label}, line {row}: the {line} cannot be read ({error}).") from None
    if last[whole.KIND] != "end" or str(last.get("lines")) != str(count):
        raise InvalidInput(f"{label}: the export is cut short, or lines were added or removed. Export it again.")
    [arena], *others = found.values()
    return _checked(label, whole.Setup(arena, *others))


def _checked(label: str, setup: whole.Setup) -> whole.Setup:
    names = {
        "criterion": [each.name for each in setup.criteria],
        "variant": [each.name for each in setup.variants],
        "voter": [each.name for each in setup.voters],
        "prompt": [each.prompt_id for each in setup.prompts],
    }
    for line, listed in names.items():
        if twice := [name for name, count in Counter(listed).items() if count > 1]:
            raise InvalidInput(f"{label}: the {line} {quoted(twice[0])} has two lines.")
    mentioned = [("voter", each.voter) if each.voter else ("prompt", each.prompt_id) for each in setup.exclusions]
    mentioned += [("prompt", each.revision_of) for each in setup.prompts if each.revision_of]
    for line, name in mentioned + ([("variant", setup.arena.baseline)] if setup.arena.baseline else []):
        if name not in names[line]:
            raise InvalidInput(f"{label}: the {line} {quoted(name)} is mentioned, and has no line.")
    return setup
