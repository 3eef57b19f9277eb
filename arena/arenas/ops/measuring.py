"""What is worked out about an output once, when it is stored."""

from arena.arenas.queries.outputs import Key, NewOutput
from arena.media.text.answers import answer_of, fingerprint, replies
from arena.media.text.masking import Masker
from arena.media.text.style import measure
from arena.records import Conversation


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
