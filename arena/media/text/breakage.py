"""Signs that a text is broken, beside a sound one for the same prompt. None rests on a list of error messages.

Each asks for evidence of a fault. Being short, or in another style, is none.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import chain, count, pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse

from arena.base.arrays import Bools
from arena.media.medium import Answered
from arena.media.text.overlap import WORD
from arena.media.text.shingles import incidence, shingles

_MAX_CHARACTERS = 6000  # Of a text's start and end together.
_LOOP_WINDOW = 20  # Characters.
_ENDING = re.compile(r"""[.!?。！？…:)\]}>"'”’»`|*_$%\U0001f300-\U0001faff\u2600-\u27bf]\Z""")
_INNER_SENTENCE_END = re.compile(r"[^\W\d_]{3}[.!?] +\w|[。！？]\w")
_ITEM = re.compile(r"[ \t]*+(?:[-*+•]|\d{1,3}[.)])(?:\s|$)")
_RULE = re.compile(r"([\s\-=_*#|:.+─])\1+")
_WITH_DIGIT = re.compile(r"(?<!\S)[^\s\d]*+\d\S*")
_MOJIBAKE = re.compile("[\ufffd\x00-\x08\x0e-\x1f\x80-\x9f]|[ÃÂ][\xa0-\xbf]|â€")
_TOKENIZER_MARK = re.compile(r"<\|\w{2,30}\|>|[▁Ġ]\w")
_INVISIBLE = "\u200b\u200c\u200d\u2060\ufeff"
_BRACKETS = {"(": ")", "[": "]", "{": "}"}
_MAX_TEMPLATE_WORDS = 30
_BLOCK = 1000  # Outputs that are set against each other's prompts.


class _Text:
    def __init__(self, text: str) -> None:
        self.whole = text.strip().strip(_INVISIBLE).strip()
        half = _MAX_CHARACTERS // 2
        self.text = self.whole if len(text) <= _MAX_CHARACTERS else f"{self.whole[:half]} {self.whole[-half:]}"
        self.words: list[str] = WORD.findall(self.text.lower())

    @cached_property
    def repeats(self) -> tuple[float, int]:
        """The share of the text that stood earlier in it, and how often its commonest stretch occurs."""
        squeezed = _RULE.sub(r"\1", self.text).encode("utf-32-le", "replace")
        windows = shingles(np.frombuffer(squeezed, np.uint32).astype(np.uint64), _LOOP_WINDOW)
        counts = np.unique(windows, return_counts=True)[1]
        return 1 - len(counts) / len(windows) if len(windows) else 0.0, int(counts.max(initial=0))

    @property
    def stutter(self) -> float:
        """The share of the words that follow themselves."""
        return sum(a == b and a.isalpha() for a, b in pairwise(self.words)) / max(len(self.words), 8)

    @property
    def word_length(self) -> float:
        return sum(map(len, self.words)) / max(len(self.words), 1)


class _Language:
    """What the outputs and their tasks show of the words that this arena uses."""

    def __init__(self, own: list[_Text], sound: list[_Text], tasks: list[_Text]) -> None:
        self.uses = Counter(chain.from_iterable(set(each.words) for each in (*sound, *tasks)))
        # A word that the checked variant uses again and again is no accident, whatever its language.
        own_uses = Counter(chain.from_iterable(set(each.words) for each in own))
        recurring = {word: times for word, times in own_uses.items() if times >= 3 and len(word) >= 4}
        self.triples: Counter[str] = Counter()
        for word, times in (recurring | self.uses).items():
            self.triples.update(dict.fromkeys(_triples(word), times))
        # Good and Turing's estimate of how much of a sound text would be new. It is high where little is known.
        self.novelty = sum(times == 1 for times in self.triples.values()) / max(self.triples.total(), 1)
        self.pairs = Counter(chain.from_iterable(set(pairwise(each.words)) for each in sound))
        last_words = {each.words[-1] for each in sound if each.words}
        self.joining_words = {word for word, _ in self.uses.most_common(25) if word.isalpha()} - last_words


class _Case(NamedTuple):
    own: _Text
    control: _Text
    task: _Text
    given: Answered
    language: _Language


def breakages(outputs: Sequence[Answered], controls: Sequence[Answered]) -> list[str | None]:
    own, sound = ([_Text(each.answer) for each in side] for side in (outputs, controls))
    tasks = [_Text(" ".join((*each.task.contexts, each.task.reference, each.task.prompt))) for each in outputs]
    language = _Language(own, sound, tasks)
    repeated = _repeated(own, sound, tasks)
    blocks = (slice(start, start + _BLOCK) for start in range(0, len(own), _BLOCK))
    off_topic = list(chain.from_iterable(_off_topic(own[rows], sound[rows], tasks[rows]) for rows in blocks))

    def kind(row: int) -> str | None:
        if own[row].whole == sound[row].whole:
            return None
        case = _Case(own[row], sound[row], tasks[row], outputs[row], language)
        if not case.own.whole:
            return "blank"
        if repeated[row] and not _is_looping(case):
            return "repeated"
        return next((name for name, is_so in _SIGNS if is_so(case)), "off_topic" if off_topic[row] else None)

    return [kind(row) for row in range(len(own))]


def is_blank(answer: str) -> bool:
    """Or it has only punctuation."""
    return all(unicodedata.category(each)[0] in "PZC" for each in answer)


def is_unfinished(answer: str) -> bool:
    """With no other output to go by: it leaves a code block open, or stops within a sentence."""
    if answer.count("```") % 2:
        return True
    earlier, _, last = answer.strip().rpartition("\n")
    if _ENDING.search(last) and not last.endswith(":"):
        return False
    lines = [line for line in earlier.splitlines() if line.strip()]
    if _ITEM.match(last):  # Items need no full stop, unless the one before has one.
        return bool(lines and _ITEM.match(lines[-1]) and lines[-1].rstrip().endswith("."))
    is_signature = bool(lines) and lines[-1].rstrip().endswith(",")
    return not is_signature and bool(_INNER_SENTENCE_END.search(" ".join(answer.split())) or len(last.split()) >= 4)


def _is_looping(case: _Case) -> bool:
    if case.own.stutter > 0.4 + case.control.stutter:
        return True
    share, times = case.own.repeats
    if share <= 0.3:
        return False
    return (times >= 4 and share > 0.3 + case.control.repeats[0]) or share > 0.6 + case.control.repeats[0]


def _is_echo(case: _Case) -> bool:
    """Unless the sound output is itself a light edit of the prompt."""
    prompt, sound = case.given.task.prompt.strip(), case.control
    if len(case.own.whole) < 0.9 * len(prompt) or case.own.whole not in prompt:
        return False
    kept = len(set(sound.words).intersection(case.own.words))
    return 2 * kept < len({*sound.words}) or 2 * kept < len({*case.own.words})


def _is_cut_off(case: _Case) -> bool:
    """Unless the endpoint said so, it must stop within a word, or be much shorter and stop where no answer would."""
    own, control = case.own.whole, case.control.whole
    last, rest = "".join(case.own.words[-1:]), control[len(own) :] if control.startswith(own) else ""
    is_part_of_a_word = last not in case.language.uses and any(word.startswith(last) for word in case.control.words)
    if case.given.cut_off or (own[-1].isalpha() and len(case.own.words) >= 6 and is_part_of_a_word):
        return True
    if len(own) > 0.6 * len(control):
        return False
    if own.count("```") % 2 > control.count("```") % 2:
        return True
    if rest:
        stops_within_a_word = not rest[0].isspace() and any(map(str.isalnum, rest.split(maxsplit=1)[0]))
        ends_a_sentence = _ENDING.search(own) or rest[0] in ".!?,;:。！？\r\n" or rest.startswith((" .", " ,"))
        if stops_within_a_word or (len(case.own.words) >= 6 and not ends_a_sentence):
            return True
    return not _ENDING.search(own) and (
        own.endswith((",", ";"))
        or any(
            own.count(left) - own.count(right) > max(control.count(left) - control.count(right), 0)
            for left, right in _BRACKETS.items()
        )
        or (len(case.own.words) > 1 and last in case.language.joining_words)
        or is_part_of_a_word
        or (bool(_INNER_SENTENCE_END.search(own.rpartition("\n")[2])) and bool(_ENDING.search(control)))
    )


def _is_garbled(case: _Case) -> bool:
    own, control = case.own, case.control
    if len(_MOJIBAKE.findall(own.text)) > len(_MOJIBAKE.findall(control.text + case.task.text)) + len(own.text) / 400:
        return True
    if _TOKENIZER_MARK.search(own.text) and not _TOKENIZER_MARK.search(control.text + case.task.text):
        return True
    if len(own.text) > 40 and len(control.words) >= 6 and own.word_length > 4 * max(control.word_length, 4):
        return True  # It has lost its spaces.
    if not any(unicodedata.category(each)[0] in "LN" or each >= "\u2600" for each in own.text):
        return len(own.text) > 3 and bool(control.words)
    words = [word for word in own.words if not word.isdigit()]
    new_words = (word for word in words if word not in case.language.uses)
    strange = sum(triple not in case.language.triples for word in new_words for triple in _triples(word))
    if strange > 3 + (0.4 + case.language.novelty) * sum(map(len, words)):
        return True
    return _is_shuffled(case)


def _is_shuffled(case: _Case) -> bool:
    """The sound output's words with few of its phrases, or of any other's. Another ranking of a list is not that."""
    words, pairs, sound = set(case.own.words), set(pairwise(case.own.words)), set(pairwise(case.control.words))
    if len(words) < 6 or len(words.intersection(case.control.words)) <= 0.8 * len(words):
        return False
    own_share, sound_share = (
        sum(case.language.pairs[pair] > (pair in sound) for pair in each) / max(len(each), 1) for each in (pairs, sound)
    )
    return len(pairs & sound) < 0.3 * len(pairs) and own_share < 0.5 * sound_share


_SIGNS: list[tuple[str, Callable[[_Case], bool]]] = [
    ("looping", _is_looping),
    ("echo", _is_echo),
    ("garbled", _is_garbled),
    ("cut_off", _is_cut_off),
]


def _repeated(own: list[_Text], sound: list[_Text], tasks: list[_Text]) -> list[bool]:
    """One text for several prompts but for its numbers, as an error is, and without the sound answer's words."""
    (commonest, times), (_, usual) = (Counter(each.text for each in side).most_common(1)[0] for side in (own, sound))
    if times >= 0.95 * len(own) > usual / 0.8:  # It has collapsed to one answer, even if that is a valid label.
        return [each.text == commonest for each in own]
    forms = [" ".join(_WITH_DIGIT.sub("0", each.text).lower().split()) for each in own]
    prompts = Counter(form for form, _ in set(zip(forms, (each.text for each in sound), strict=True)))
    answers = {" ".join(each.words) for each in sound}
    templates = _answer_templates(forms, own, sound, tasks)
    return [
        prompts[form] > 1
        and form not in templates
        and any(map(str.isalpha, form))
        and " ".join(text.words) not in answers
        and control.text not in text.text
        and 2 * len(set(text.words).intersection(control.words)) <= len(set(text.words))
        for form, text, control in zip(forms, own, sound, strict=True)
    ]


def _answer_templates(forms: list[str], own: list[_Text], sound: list[_Text], tasks: list[_Text]) -> set[str]:
    """A label, or "The answer is 42", meets the sound answer's words more often than by chance. An error does not."""
    known = [{*control.words, *filter(str.isdigit, task.words)} for control, task in zip(sound, tasks, strict=True)]
    uses = Counter(chain.from_iterable(known))
    excess: defaultdict[str, float] = defaultdict(float)
    variance: defaultdict[str, float] = defaultdict(float)
    for form, text, words in zip(forms, own, known, strict=True):
        for word in set(text.words) if len(text.words) <= _MAX_TEMPLATE_WORDS else ():
            chance = uses[word] / len(known)
            excess[form] += (word in words) - chance
            variance[form] += chance * (1 - chance)
    return {form for form, found in excess.items() if found > 1 and found**2 > 4 * variance[form]}


def _off_topic(own: list[_Text], sound: list[_Text], tasks: list[_Text]) -> Bools:
    """By TF-IDF: it fits another prompt far better, or shares nothing with a task and a sound output that agree."""
    topics = [control.words + task.words for control, task in zip(sound, tasks, strict=True)]
    numbers: defaultdict[str, int] = defaultdict(count().__next__)
    # Stock phrases say nothing of the topic, and would lead to whichever sound output has them too.
    own_uses = Counter(chain.from_iterable(map(set, {tuple(each.words) for each in own})))
    contents = ([word for word in each.words if own_uses[word] < max(4, 0.04 * len(own))] for each in own)
    stems = [{numbers[word[:6]] for word in words} for words in (*contents, *topics)]
    table = incidence([np.fromiter(each, np.uint64) for each in stems])
    answers, wanted = table[: len(own)], table[len(own) :]
    weights = np.log((len(own) + 1) / (np.asarray(wanted.sum(axis=0)) + 1)) ** 2
    covered = np.asarray((answers @ sparse.diags_array(weights) @ wanted.T).toarray())
    covered /= np.maximum(answers @ weights, 1e-9)[:, None]
    its_own, sizes = covered.diagonal(), np.diff(answers.indptr)
    is_anothers = (covered.max(axis=1) > 0.5) & (its_own < 0.25 * covered.max(axis=1)) & (sizes >= 2)
    uses = Counter(chain.from_iterable(map(set, topics)))
    control_fits = [
        any(2 * uses[word] < len(own) for word in set(control.words).intersection(task.words))
        for control, task in zip(sound, tasks, strict=True)
    ]
    off: Bools = is_anothers | ((its_own < 0.02) & (sizes >= 6) & control_fits)
    return off


def _triples(word: str) -> list[str]:
    padded = f" {word} "
    return [padded[start : start + 3] for start in range(len(word))]
