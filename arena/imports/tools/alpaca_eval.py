"""AlpacaEval's `model_outputs.json`."""

from collections.abc import Iterator

from arena.imports.tools import chats, tool
from arena.imports.tools.tool import Answer, Fields, Skipped, Tool


def _read(record: Fields) -> Iterator[Answer]:
    output = tool.text(record["output"], "output")
    if output is None:
        raise Skipped("there is no output.")
    variant = tool.first(record, "generator", "model")
    yield Answer(output, variant, chats.instruction(record), details={"category": record.get("dataset")})


OUTPUTS = Tool(
    "AlpacaEval",
    _read,
    needs=("instruction", "output"),
    takes=("input", "generator", "model", "dataset"),
    unless=("prompt", "prompt_id", "messages"),
)
