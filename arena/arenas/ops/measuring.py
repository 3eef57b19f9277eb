"""What is worked out about an output once, when it is stored."""

from arena.arenas.queries.outputs import Key, NewOutput
from arena.media.medium import Content, Medium, fingerprint
from arena.media.text.masking import Masker
from arena.records import Conversation


def new_output(
    key: Key, medium: Medium, content: Content, masker: Masker, later_turns: Conversation | None, *, cut_off: bool
) -> NewOutput:
    """A file is stored apart, and the caller adds its id."""
    text, measured = content if isinstance(content, str) else "", medium.measure(content, later_turns)
    return NewOutput(
        *key,
        medium=medium.name,
        text=text,
        fingerprint=fingerprint(content),
        answer_fingerprint=measured.fingerprint,
        style=measured.style,
        cut_off=cut_off or medium.answer_in(text).cut_off,
        self_naming=masker.finds_name(medium.replies(later_turns, text)),
        later_turns=later_turns,
    )
