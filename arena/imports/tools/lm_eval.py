"""What lm-evaluation-harness writes with `--log_samples`. `doc_id` starts anew in each task, so it is no prompt id."""

from collections.abc import Iterator

from arena.errors import InvalidInput
from arena.imports.tools import chats, tool
from arena.imports.tools.tool import Answer, Fields, Item, Note, Tool


def _read(record: Fields) -> Iterator[Item]:
    arguments = tool.decoded(record["arguments"])
    context = tool.at(arguments, "gen_args_0", "arg_0") or tool.at(arguments, 0, 0)
    if isinstance(context, list) and len(context) == 1 and isinstance(context[0], str):
        context = context[0]  # A chat for an API is logged as its JSON, in a list.
    prompt = chats.prompt(context, "arguments")
    target = record.get("target")
    details = {"reference": "\n".join(map(str, target)) if isinstance(target, list) else target}
    for response in tool.items(tool.at(tool.decoded(record["resps"]), 0), "the first of resps"):
        if isinstance(response, list):
            raise InvalidInput("this task logs likelihoods, not text. Only generate_until tasks have outputs.")
        if (output := tool.text(response, "resps")) is None:
            yield Note("a request failed, so it is left out.")
        else:
            yield Answer(output, prompt=prompt, details=details)


SAMPLES = Tool("lm-evaluation-harness", _read, needs=("doc_id", "arguments", "resps"), takes=("target",))
