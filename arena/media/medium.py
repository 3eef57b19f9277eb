"""What Arena needs to know of a kind of output.

An output's *content* is a string, or the bytes of a file. Its *answer* stands for it in the evaluator and the audit:
what a voter read of the string, or the file's digest.
"""

import base64
import hashlib
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from html import escape
from typing import Any, NamedTuple

import numpy as np

from arena.base.arrays import Floats, Ints, Vectors
from arena.config import Limits
from arena.errors import InvalidInput
from arena.media.features import Described, Feature, Peers, Task, as_bytes, relative_difference
from arena.media.inspection import Inspection
from arena.media.text import answers
from arena.media.text.answers import Answer
from arena.media.text.masking import Masker
from arena.records import Conversation

Content = str | bytes


class Measured(NamedTuple):
    fingerprint: bytes  # Of what a voter perceives. Two outputs with the same one tie automatically.
    style: tuple[float, ...]  # For each of the medium's `style`.


class StyleMeasure(NamedTuple):
    name: str
    more: str  # The words for having more of it,
    less: str  # and less.
    example: str  # A difference that is easy to picture,
    example_difference: float  # and its `relative_difference`.
    controlled: bool = True  # False for one that tells of damage. That is substance, and is listed last.

    @property
    def effect_deviation(self) -> float:
        """Of the prior on its effect: the example is seldom worth over 120 points. Without one, two variants that
        always differ in this measure could never be told apart."""
        return max(1.0, 1 / (3 * self.example_difference))


class Alteration(NamedTuple):
    """A change to an output's content whose effect on a voter is known: none, or for the worse."""

    change: str
    harmful: bool
    alter: Callable[[Any], Content]


class StyleStripper(NamedTuple):
    """For a medium whose style can be taken off an answer, and not only subtracted from its score."""

    stock_phrases: Callable[[Sequence[str], Ints], Ints]
    strip: Callable[[Sequence[str], Ints, Ints], list[str]]
    on_topic: Callable[[Sequence[str], str, Sequence[str]], list[str]]
    removes: tuple[str, ...]  # The style terms that nothing is left of.


class Answered(NamedTuple):
    """One output, as the checks for breakage see it."""

    answer: str
    task: Task
    style: Floats
    cut_off: bool


class Medium(ABC):
    """A new medium needs the attributes and methods that have no default here."""

    name: str  # Stored with each output. `templates/media/NAME.html` shows one, if there is such a file.
    field: str  # Holds the content in imports and exports.
    one: str  # For messages: "an image",
    many: str  # and "images".
    extensions: frozenset[str] = frozenset()  # With any, the content is a file.
    size_limit = "max_image_bytes"  # The setting that bounds such a file.
    is_prose = False  # Endpoints can generate it, and program checks can read it.

    @property
    def is_file(self) -> bool:
        return bool(self.extensions)

    # Storing and exporting

    def check(self, content: Any, claimed: str, limits: Limits) -> str:
        """Refuse a file that is unfit, or else name its format. `claimed` is its extension or media type."""
        return claimed.rpartition("/")[2].removeprefix(".").lower()

    @abstractmethod
    def measure(self, content: Any, later_turns: Conversation | None = None) -> Measured: ...

    def data_url(self, format: str, content: bytes) -> str:
        return f"data:{self.name}/{format};base64,{base64.b64encode(content).decode()}"

    # Showing, to a voter or a judge

    route = "images"  # In the address of such a file.
    served_type = "application/octet-stream"

    def answer_in(self, text: str) -> Answer:
        """The part of a string that is shown."""
        return Answer(text)

    def replies(self, later_turns: Conversation | None, text: str) -> str:
        """All that a voter read from one side of a conversation."""
        return self.answer_in(text).text

    def html(self, answer: str, masker: Masker | None) -> str:
        return escape(masker.mask(answer) if masker else answer)

    def served(self, content: bytes) -> bytes:
        """A file without all that could tell its variant, such as its metadata."""
        raise InvalidInput(f"Arena cannot show {self.many}.")

    def chat_part(self, content: bytes) -> dict[str, object]:
        """A file as a part of a chat message."""
        raise InvalidInput(f"A language model cannot be sent {self.many}.")

    # Style

    style: tuple[StyleMeasure, ...]  # Stored measures are in this order.
    simple_measure: str  # The evaluator must beat two rules: that more of this wins, and that less does.
    simple_rules: tuple[str, str]

    @property
    def style_names(self) -> list[str]:
        return [measure.name for measure in self.style]

    @property
    def style_terms(self) -> list[str]:
        return [measure.name for measure in self.style if measure.controlled]

    def style_differences(self, a: Floats, b: Floats) -> Floats:
        """From two sides' measures, a column for each of `style_terms`."""
        return relative_difference(a, b)[..., : len(self.style_terms)]

    def style_caveat(self, varying_terms: list[str]) -> str | None:
        if varying_terms:
            return None
        return f"The {self.many} never differ in the measures of style, so style control changes nothing."

    # The evaluator

    signals: Sequence[Feature[Any]]  # Measured on an output alone.
    peer_features: Sequence[Feature[Peers]] = ()  # Measured against the voted outputs on its prompt.
    pattern_size: int  # The lengths of two vectors whose cosines tell how alike two outputs are.
    material_size: int
    view_words = ("a form", "contents", "a meaning")  # For those two and the embedding,
    view_weights: tuple[float, ...] = (1, 1, 1)  # and how much each is expected to say about merit.
    reads_attachment = False  # `describe` is given the prompt's file, where that is of this medium too.
    min_scale = 0.0  # A difference is never scaled up as if less than this were usual.
    version = "1"  # Descriptions and embeddings are cached under it. Change it with their recipe.
    alterations: Sequence[Alteration] = ()
    prediction_error = 2.0  # How far predicted ratings miss, against those of text.
    probe_size = 96  # How many outputs are altered.
    style_stripper: StyleStripper | None = None
    embedding_setting: str | None = None

    def plain(self, answer: str) -> str:
        """Equal for answers that differ only in formatting."""
        return answer

    @abstractmethod
    def describe(self, content: Any, task: Task) -> Vectors:
        """One row: the signals, the pattern and the material. A string is `plain`. A file's task has no text."""

    def parts(self, description: Vectors) -> Described:
        signals, pattern, material = np.split(description, np.cumsum([len(self.signals), self.pattern_size]), axis=-1)
        return Described(signals, self.view_as_bytes(pattern), self.view_as_bytes(material))

    def view_as_bytes(self, view: Vectors) -> np.typing.NDArray[np.int8]:
        return as_bytes(view)

    def resemblance(self, first: Described, second: Described) -> Floats | float:
        """For outputs that are not equal, from 0 up to 1 where a voter would take them for the same."""
        return 0.0

    def embed(self, model: str, contents: Iterable[Any]) -> Vectors:
        raise InvalidInput(f"There are no embeddings for {self.many}.")

    def breakages(self, outputs: Sequence[Answered], controls: Sequence[Answered]) -> list[str | None]:
        """For each output, how it is broken, if a sound variant's output on its prompt shows that it is."""
        places = Counter(each.answer for each in outputs)
        usual = {each.answer for each in controls}
        return ["repeated" if places[each.answer] > 1 and each.answer not in usual else None for each in outputs]

    def is_blank(self, output: Answered) -> bool:
        """This and the next are told from the output alone."""
        return False

    def is_unfinished(self, output: Answered) -> bool:
        return False

    # Explanations

    @property
    def properties(self) -> list[str]:
        """What an explanation may name, besides style."""
        return [signal.words for signal in self.signals]

    def traits(self, output: Answered, description: Vectors | None) -> tuple[Sequence[float], set[str]]:
        """A value for each of `properties`, and the output's phrases. Only a file comes with its description."""
        description = self.describe(self.plain(output.answer), output.task) if description is None else description
        return description[: len(self.signals)].tolist(), set()

    def quotation(self, phrase: str, answers: Sequence[str]) -> str:
        """One of those phrases, as these answers have it."""
        return phrase

    # The audit

    inspection: type[Inspection] = Inspection


def fingerprint(content: Content) -> bytes:
    """Of what is stored. An output with another one under the same names is refused."""
    return hashlib.sha256(content).digest()[:16] if isinstance(content, bytes) else answers.fingerprint(content)
