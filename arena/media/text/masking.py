"""Hide the names of variants in text that a voter will see."""

import re
import unicodedata
from collections.abc import Iterable
from copy import copy
from functools import lru_cache
from typing import Self

from arena.media.text.introductions import I_AM, introductions
from arena.records import Conversation

MASK = "▒▒▒"  # The same for every name, and with no meaning in Markdown.
_DISTINCTIVE_LENGTH = 6
_WORD = re.compile(r"[^\W\d_]+|\d+")
_LATIN = "[a-zà-öø-ÿ]"
_BETWEEN_WORDS = r"(?:[^\w\n]|_){0,4}"
_DIGIT = re.compile(r"\d")
_VERSION = re.compile(r"[vV][\d.]+")
_LETTER_CODE = re.compile(r"[A-Da-d][\W\d]+")  # Such as A1 or C++.
_MAX_PROMPT_SEARCHED = 20_000
# "I am new, a model", "As the baseline model, I" or a signature, but not "I am new to this".
_AS_OWN_NAME = (
    rf"(?<![a-z])(?=[-—–我]|i[ '’c]|m[ye] |call|je |soy|as )(?P<lead>(?:{I_AM})(?:called |named |the )?"
    r"|\bas (?:the )?(?=[^,\n]{1,40}, I\b)|(?:^|(?<=\n))(?:—|–|--) ?)"
    r"(?P<stars>[*`\"“]{0,2})NAME"
    r"(?=[*`\"”]{0,2}(?:[,.!;:，。！](?!\w)|[，。！]|\r?\n|$| (?:model|variant|assistant|and I|here|[—–(])))"
)
_WORDS = """
    a about active adapter advanced after agent aggressive ai all alpha alt alternative an analyst and answer api
    assistant augmented auto average b backup bad balanced bare base baseline basic batch beam before best beta better
    big black blue bold bot branch brief bronze build c cached canary candidate careful casual chain challenger
    champion chat chatbot cheap checkpoint chosen classic clean clear clone cloud code coder cold command compact
    complete complex concise config conservative constant context control copy core correct creative current custom d
    dark data debug deep default delta demo dense deployed detailed dev development direct distilled draft dummy early
    easy edge edited editor empty engine enhanced ensemble epoch exact example existing experiment experimental expert
    extended extra fallback fancy fast faster few filtered final fine finetune finetuned first fix fixed flash focused
    formal free fresh friendly full gamma general generated generic gold golden good greedy green ground grounded
    guided hard head heavy helper helpful high hosted hot huge human hybrid ideal improved incumbent initial instant
    instruct internal iteration judge large larger last late latest lean left legacy light lite live llm local long
    longer loose low machine main manual master max medium merged method micro mid middle min mine mini minimal mixed
    mock mode model modern modified naive nano native natural neural neutral new newer newest next nightly no noisy
    none normal null of off official offline old older on one online open optimised optimized option oracle orange
    original other ours output padded patch patched pilot pipeline plain planner playful plus policy polite precise
    premium pretrained preview previous primary prior private pro prod production prompt proposed prototype pruned
    public pure quality quantised quantized quick rag random raw real reasoning red ref reference refined regular
    rejected release remote reranked response retrieval revised reward rewrite rich right robust round rule rules run
    safe sample sampling search second secondary seed semantic setup shadow sharp short shorter shot silver simple
    single slim slow small smaller smart soft source sparse stable stage staging standard static step stock strict
    strong structured student summary super synthetic system target teacher temp template terse test the theirs
    thinking third thorough thought three tiny today tool tools top trained treatment trial truth tuned turbo two
    ultra update updated user v vanilla variant vector verbose version warm weak web white wide winner with without
    wordy worse worst writer wrong yellow zero
"""
_ORDINARY_WORDS = frozenset(_WORDS.split())


class Masker:
    """Finds names in any letter case and however their parts are joined: `Heron V7`, `heron_v7`, `heronv-7`.

    A name that is an ordinary word, such as `baseline`, is masked only where an output calls itself so.
    An alias is never taken for one, since an owner has asked for it to be masked.
    """

    def __init__(self, names: Iterable[str], aliases: Iterable[str] = ()) -> None:
        self._anywhere, self._as_own_name = _patterns(frozenset(names), frozenset(aliases))
        self._prompt = ""
        self._words_of_prompt: set[str] = set()
        self._is_for_output = True

    def for_answers_to(self, conversation: Conversation) -> Self:
        """A word that the prompt uses is its subject, and so no sign of who answers. `heron-v7` is no word."""
        masker, prompt = copy(self), "\n".join(each.content for each in conversation if each.role != "assistant")
        masker._prompt = prompt
        masker._words_of_prompt = {_key(name) for name in self._anywhere.findall(prompt) if not _DIGIT.search(name)}
        return masker

    def for_message(self, role: str) -> Self:
        """Only a model introduces itself: a user may well be called Claude."""
        masker = copy(self)
        masker._is_for_output = role == "assistant"
        return masker

    def mask(self, text: str) -> str:
        if self._is_for_output:
            text = self._as_own_name.sub(rf"\g<lead>\g<stars>{MASK}", self._without_introductions(text))
        return self._anywhere.sub(lambda name: name[0] if _key(name[0]) in self._words_of_prompt else MASK, text)

    def finds_name(self, text: str) -> bool:
        return bool(self._anywhere.search(text) or self._as_own_name.search(text))

    def _without_introductions(self, text: str) -> str:
        kept, position = [], 0
        for start, end, name, is_known in introductions(text):
            if is_known or name not in self._prompt[:_MAX_PROMPT_SEARCHED]:
                own = self._anywhere.match(text, start)  # A variant's name may go on, as `claude-tuned` does.
                kept.append(text[position:start])
                position = max(end, own.end() if own else 0, position)
        return MASK.join([*kept, text[position:]])


@lru_cache(maxsize=64)
def _patterns(names: frozenset[str], aliases: frozenset[str]) -> tuple[re.Pattern[str], re.Pattern[str]]:
    """For names wherever they stand, and for those that are words where an output calls itself so."""
    # One letter or a bare number cannot be told from ordinary text.
    usable = [name for name in names | aliases if len(name) > 1 and any(letter.isalpha() for letter in name)]
    ordinary = {name for name in usable if name not in aliases and _is_ordinary(name)}
    # `run-7` is a name as it is written, though "run 7" is not.
    as_written = {name for name in ordinary if _DIGIT.search(name) and not _VERSION.fullmatch(name) and " " not in name}
    spelled = {name: _joined(name) for name in usable if name not in ordinary}
    anywhere = _any_of(spelled | {name: re.escape(name) for name in as_written})
    words = _any_of({name: _joined(name) for name in usable if name in ordinary or not _DIGIT.search(name)})
    return re.compile(anywhere, re.IGNORECASE), re.compile(_AS_OWN_NAME.replace("NAME", words), re.IGNORECASE)


def _is_ordinary(name: str) -> bool:
    return all(
        word.isdigit() or word in _ORDINARY_WORDS for word in _WORD.findall(name.lower())
    ) and not _LETTER_CODE.fullmatch(name)


def _any_of(patterns: dict[str, str]) -> str:
    if not patterns:
        return "(?!)"
    longest_first = sorted(patterns, key=lambda name: (-len(name), name))
    # Names come in families, so their few first words rule out most places without trying each name there.
    first_words = "|".join(sorted({_parts(name)[0] for name in patterns}))
    return f"(?={first_words})(?:{'|'.join(_bounded(name, patterns[name]) for name in longest_first)})"


def _key(spelling: str) -> str:
    return "".join(_WORD.findall(unicodedata.normalize("NFC", spelling))).casefold()


def _parts(name: str) -> list[str]:
    words = _WORD.findall(name)
    return list(map(_literal, words if len("".join(words)) > 2 else [name]))


def _joined(name: str) -> str:
    return _BETWEEN_WORDS.join(_parts(name))


def _bounded(name: str, pattern: str) -> str:
    letters = "".join(_WORD.findall(name))
    if len(letters) >= _DISTINCTIVE_LENGTH and not letters.isalpha() and not _is_ordinary(name):
        return pattern
    # `tern` must not hit `pattern`. The boundary is Latin-only, as Chinese puts no space around a name.
    end = r"(?!\d)" if letters[-1].isdigit() else f"(?!{_LATIN})"
    return f"(?<!{_LATIN}){pattern}{end}"


def _literal(word: str) -> str:
    """An accent may be part of its letter, or follow it."""
    forms = dict.fromkeys((unicodedata.normalize("NFC", word), unicodedata.normalize("NFD", word)))
    return f"(?:{'|'.join(map(re.escape, forms))})"
