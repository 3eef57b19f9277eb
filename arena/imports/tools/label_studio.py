"""Label Studio's JSON export of a project with a Pairwise control."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from arena.errors import InvalidInput
from arena.imports.tools import chats, tool
from arena.imports.tools.tool import Battle, Fields, Item, Note, Tool
from arena.imports.validation.runs import first_turn
from arena.records import Steps

# The export leaves out the labelling set-up, so the task's data is known only by its usual names.
_PROMPT = ("prompt", "question", "instruction", "messages", "input")
_ANSWER = ("answer", "response", "output", "completion", "text")
_VARIANT = ("variant", "model")
_SIDES = (("_a", "_b"), ("1", "2"), ("_1", "_2"), ("A", "B"), ("_left", "_right"))


def _read(record: Fields) -> Iterator[Item]:
    data = tool.decoded(record["data"])
    if not isinstance(data, Mapping):
        raise InvalidInput("data must be an object.")
    prompt = chats.prompt(tool.first(data, *_PROMPT), "the task's prompt")
    (steps_a, a), (steps_b, b) = map(_run, _pair(data, _ANSWER))
    texts = (a, b) if prompt and a is not None and b is not None else None
    if texts is None:
        yield Note("the task's data has no prompt with answer1 and answer2, so its votes have no outputs.")
    for annotation in tool.items(record["annotations"], "annotations"):
        if tool.at(annotation, "was_cancelled"):
            yield Note("a cancelled annotation is left out.")
            continue
        if not (choices := _choices(annotation)):
            yield Note("an annotation with no pairwise choice is left out.")
        annotator = tool.at(annotation, "completed_by")
        for control, side in choices:
            details = {
                "voter": tool.first(annotator, "email", "id") or annotator,
                "time": tool.at(annotation, "created_at"),
                "criterion": control if record["several_controls"] else None,
                "prompt_id": data.get("prompt_id"),
            }
            yield Battle(prompt, _pair(data, _VARIANT), texts, side, details, (steps_a, steps_b))


def _run(answer: Any) -> tuple[Steps, str | None]:
    if not chats.uses_tools(answer):
        return (), chats.content(answer, "the task's answer")
    turns = chats.turns(answer, "the task's answer")
    return chats.answered(turns[first_turn(turns) :])


def _choices(annotation: Any) -> list[tuple[Any, Any]]:
    results = tool.at(annotation, "result")
    return [
        (result.get("from_name"), side)
        for result in (results if isinstance(results, list) else [])
        if tool.at(result, "type") == "pairwise"
        and (side := tool.at(result, "value", "selected")) not in (None, "none")
    ]


def _pair(data: Fields, stems: Iterable[str]) -> tuple[Any, Any]:
    names = ((stem + left, stem + right) for stem in stems for left, right in _SIDES)
    return next(((data[a], data[b]) for a, b in names if a in data and b in data), (None, None))


def _survey(records: Iterable[Fields]) -> Fields:
    """Controls that are answered together are criteria. One that was only renamed along the way is not."""
    lists = (tool.decoded(record["annotations"]) for record in records)
    annotations = (annotation for each in lists if isinstance(each, list) for annotation in each)
    return {"several_controls": any(len(_choices(annotation)) > 1 for annotation in annotations)}


TASKS = Tool("Label Studio", _read, needs=("annotations", "data"), unless=("output", "winner"), survey=_survey)
