"""Items as rows of Arena's own fields."""

from collections.abc import Generator, Iterator
from typing import Any

from arena.imports.fields import Kind, fields_of
from arena.imports.tools.tool import Answer, Battle, Question
from arena.imports.validation.cells import storable
from arena.media.text.answers import fingerprint
from arena.records import Conversation, is_plain

Row = tuple[Kind, dict[str, Any]]


class Rows:
    """For one pass over a file. Every pass numbers samples alike, so one pass's votes fit another's outputs."""

    def __init__(self) -> None:
        self._samples: dict[bytes, dict[bytes, int]] = {}

    def of(self, item: Question | Answer | Battle) -> Iterator[Row]:
        if isinstance(item, Question):
            yield _row("prompts", item, prompt_id=item.prompt_id)
        elif isinstance(item, Answer):
            yield from self._output(item)
        else:
            yield from self._battle(item)

    def _battle(self, battle: Battle) -> Iterator[Row]:
        vote = {"variant_a": battle.variants[0], "variant_b": battle.variants[1], "winner": battle.winner}
        details = {field: cell for field, cell in battle.details.items() if field != "variant"}
        for side, variant, text in zip("ab", battle.variants, battle.texts or (), strict=False):
            answer = Answer(text, variant, battle.prompt, details=details)
            vote[f"sample_{side}"] = yield from self._output(answer)
        yield _row("votes", battle, **vote)

    def _output(self, answer: Answer) -> Generator[Row, None, int]:
        """Returns the sample. An answer that has come before gives no second row."""
        kind, cells = _row("outputs", answer, prompt_id=answer.prompt_id, variant=answer.variant, output=answer.text)
        if "sample" not in cells:
            turns = (f"{message.role}\0{message.content.strip()}" for message in answer.prompt)
            place = _digest("\0".join([str(cells.get("variant")), str(cells.get("prompt_id")), *turns]))
            known, text = self._samples.setdefault(place, {}), _digest(answer.text)
            if text in known:
                return known[text]
            cells["sample"] = known[text] = len(known)
        yield kind, cells
        return int(cells["sample"])


def _row(kind: Kind, item: Question | Answer | Battle, **cells: Any) -> Row:
    cells |= {"prompt": _prompt(item.prompt)} | {key: cell for key, cell in item.details.items() if cell is not None}
    return kind, {field: cells[field] for field in fields_of(kind) if cells.get(field) is not None}


def _prompt(conversation: Conversation) -> str | list[dict[str, str]] | None:
    if is_plain(conversation):
        return conversation[0].content
    return [{"role": message.role, "content": message.content} for message in conversation] or None


def _digest(text: str) -> bytes:
    return fingerprint(storable(text))
