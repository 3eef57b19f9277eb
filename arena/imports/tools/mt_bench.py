"""MT-Bench's questions and model answers. Arena-Hard v0.1 has the same layout.

Each turn is a prompt. A later turn holds the user's earlier turns but no replies, as those differ between variants:
they are the output's steps.
"""

from collections.abc import Iterator

from arena.errors import InvalidInput
from arena.imports.tools import chats, tool
from arena.imports.tools.tool import Answer, Fields, Item, Note, Question, Tool
from arena.records import Step, Steps

_FAILED = ("$ERROR$", "ERROR")  # What FastChat writes in place of an answer.
_MAX_TURNS = 100  # Each repeats all before it, so the work grows with the square of their number.
_MAX_DIGITS = 9  # A longer id is a hash that happens to have no letters.


def _questions(record: Fields) -> Iterator[Question]:
    turns = [chats.content(turn, "turns") for turn in tool.items(record["turns"], "turns")]
    if not turns or len(chats.asked(*turns)) < len(turns):
        raise InvalidInput("a turn is empty.")
    if len(turns) > _MAX_TURNS:
        raise InvalidInput(f"there are more than {_MAX_TURNS} turns.")
    references = tool.decoded(record.get("reference"))
    for turn in range(len(turns)):
        reference = tool.at(references if isinstance(references, list) else [references], turn)
        details = {"reference": chats.content(reference, "reference")}
        yield Question(_prompt_id(record, turn), chats.asked(*turns[: turn + 1]), details)


def _answers(record: Fields) -> Iterator[Item]:
    variant = tool.first(record, "model_id", "model")
    for sample, choice in enumerate(tool.items(record["choices"], "choices")):
        earlier: Steps = ()
        for turn, reply in enumerate(tool.items(tool.at(choice, "turns"), "a choice's turns")):
            output = chats.content(reply, "turns")
            if output is None or output in _FAILED:
                yield Note("a request failed, so its turn is left out.")
            else:
                yield Answer(
                    output, variant, prompt_id=_prompt_id(record, turn), details={"sample": sample}, steps=earlier
                )
                earlier = (*earlier, Step("assistant", output))[-_MAX_TURNS:]


def _prompt_id(record: Fields, turn: int) -> str:
    question = tool.identifier(record, "question_id")
    if question.isdigit() and len(question) <= _MAX_DIGITS:
        return f"q{question}-t{turn + 1}"
    return f"{question}-t{turn + 1}" if turn else question


QUESTIONS = Tool(
    "MT-Bench questions",
    _questions,
    needs=("question_id", "turns"),
    takes=("reference",),
    unless=("output", "response", "winner"),
)
ANSWERS = Tool("MT-Bench answers", _answers, needs=("question_id", "choices", "model_id|model"), questions=QUESTIONS)
