"""What is worked out about an output once, when it is stored."""

from arena.content.answers import answer_of, fingerprint, replies
from arena.content.masking import Masker
from arena.content.style import measure
from arena.db.outputs import Key, NewOutput
from arena.model.endpoints import Completion
from arena.model.records import Conversation


def text_output(key: Key, text: str, masker: Masker, later_turns: Conversation | None, *, cut_off: bool) -> NewOutput:
    said = replies(later_turns, text)
    return NewOutput(
        *key,
        text=text,
        fingerprint=fingerprint(text),
        answer_fingerprint=fingerprint(said.strip()),
        style=measure(said),
        cut_off=cut_off or answer_of(text).cut_off,
        self_naming=masker.finds_name(said),
        later_turns=later_turns,
    )


def generated_output(
    key: Key, completion: Completion, masker: Masker, later_turns: Conversation | None = None
) -> NewOutput:
    return text_output(key, completion.text, masker, later_turns, cut_off=completion.cut_off)._replace(
        latency_ms=completion.latency_ms,
        prompt_tokens=completion.prompt_tokens,
        completion_tokens=completion.completion_tokens,
    )
