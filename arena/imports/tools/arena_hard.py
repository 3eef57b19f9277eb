"""Arena-Hard v2.0's questions and model answers."""

from collections.abc import Iterator

from arena.errors import InvalidInput
from arena.imports.tools import chats, tool
from arena.imports.tools.tool import Answer, Fields, Question, Skipped, Tool
from arena.imports.validation.runs import first_turn
from arena.records import as_messages


def _questions(record: Fields) -> Iterator[Question]:
    if not (prompt := chats.prompt(record["prompt"], "prompt")):
        raise InvalidInput("prompt is empty.")
    yield Question(tool.identifier(record, "uid"), prompt)


def _answers(record: Fields) -> Iterator[Answer]:
    messages = chats.turns(record["messages"], "messages")
    if not messages or messages[-1].role != "assistant" or messages[-1].content == "$ERROR$":
        raise Skipped("the request failed.")
    # A system message belongs to the model's set-up, and the question is the same without it.
    prompt = as_messages(tuple(message for message in messages[:-1] if message.role == "user"))
    details, steps = {"system_prompt": chats.system_prompt(messages) or None}, messages[first_turn(messages) : -1]
    yield Answer(messages[-1].content or "", record["model"], prompt, tool.identifier(record, "uid"), details, steps)


_OWN_LAYOUTS = ("output", "response", "winner")
QUESTIONS = Tool("Arena-Hard questions", _questions, needs=("uid", "prompt", "category|cluster"), unless=_OWN_LAYOUTS)
ANSWERS = Tool(
    "Arena-Hard answers", _answers, needs=("uid", "model", "messages"), unless=_OWN_LAYOUTS, questions=QUESTIONS
)
