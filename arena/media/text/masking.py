"""Hide the names of variants in text that a voter will see, and those by which a model introduces itself."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from copy import copy
from functools import lru_cache
from typing import NamedTuple, Self

from arena.records import Conversation

_MAKERS = (
    "OpenAI|Anthropic|Google|DeepMind|Meta|Microsoft|Mistral|Cohere|Alibaba|DeepSeek|xAI|AI21|Amazon|NVIDIA|IBM|Baidu|"
    "Zhipu|Moonshot|Databricks|MosaicML|Stability AI|Hugging ?Face|LMSYS|LAION|AI2|Allen Institute|"
    "阿里云|阿里巴巴|百度|深度求索|智谱|月之暗面"
)
_MODELS = (
    "ChatGPT|GPT|Claude|Gemini|Gemma|Bard|PaLM|LLaMA|Llama|Mixtral|Qwen|Grok|Kimi|ChatGLM|Phi|OLMo|Vicuna|Alpaca|"
    "Falcon|Dolly|Copilot|Open-? ?Assistant|通义千问|文心一言"
)
_EDITIONS = "AI|Cloud|Group|Labs?|Research|DeepMind|PBC|Opus|Sonnet|Haiku|Pro|Flash|Ultra|Turbo|[Mm]ini|Large|Instruct"
_ANY_NAME = r"(?!(?:AI|I|LLM|An?|The|Not|Just)\b)[A-Z][\w-]{1,30}+(?:\.\d)?(?: [A-Z\d][\w-]{0,30}+){0,4}+"
I_AM = r"(?i:\b(?:I am|I['’]m|my name is|call me|je suis|je m['’]appelle|ich bin|ich heiße|soy|me llamo) )|我是|我叫"
_A_MODEL = (
    r"(?:\b(?:AI|LLM|[Aa]ssistant|[Cc]hatbot|model|artificial intelligence|KI|IA|Sprachmodell|modèle|modelo)\b"
    r"|模型|助手)"
)
_MADE = r"(?:made|built|created|developed|trained|designed|fine-tuned|powered)"
_FEW_WORDS = r"(?:[\w*-]{1,20}+,? ){0,5}?"
_REST_OF_SENTENCE = re.compile(r"(?:[^.!?。！？\n]|\.(?=\d)){0,200}+")
# What follows these words is about the user's question, and no longer about the model.
_NEXT_CLAUSE = re.compile(r"\b(?:I (?!am\b|was\b)|you\b|but\b(?! I)|so\b|to\b)")
MASK = "▒▒▒"  # The same for every name, and with no meaning in Markdown.
_DISTINCTIVE_LENGTH = 6
_WORD = re.compile(r"[^\W\d_]+|\d+")
_LATIN = "[a-zà-öø-ÿ]"
_BETWEEN_WORDS = r"(?:[^\w\n]|_){0,4}"
_DIGIT = re.compile(r"\d")
_VERSION = re.compile(r"[vV][\d.]+")
_LETTER_CODE = re.compile(r"[A-Da-d][\W\d]+")  # Such as A1 or C++.
_MAX_PROMPT_SEARCHED = 20_000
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
_EDITION = rf"(?:[- ]?[vVR]?\d[A-Za-z\d]{{0,5}}(?:\.\d{{1,3}})?|[- ](?:{_EDITIONS})(?![a-z])){{0,4}}+"
_KNOWN = rf"(?<![A-Za-z])(?P<known>{_MAKERS}|{_MODELS}){_EDITION}(?![a-z])"

# Only where a model speaks of itself: an answer may well be about Google or a llama.
_OPENING = re.compile(
    rf"(?<![A-Za-z])(?=[Ii][ '’c]|[Mm][ye] |[CcJjSs][aeo]|As |This |我)(?:(?:{I_AM})\**(?:"
    rf"{_KNOWN}(?!['’]s(?! {_FEW_WORDS}{_A_MODEL})| [A-Z][a-z])"  # I'm Claude
    rf"|(?P<unknown>{_ANY_NAME})\**(?=, (?:an?|your|the) {_FEW_WORDS}{_A_MODEL})"  # I'm Tern, an AI assistant
    rf"|(?:not |just |actually |only )?(?:an?|eine?|une?) {_FEW_WORDS}{_A_MODEL}"  # I am a language model
    rf"|(?<=[是叫])[^。！？\n]{{0,40}}?(?:模型|助手)"
    rf"|(?=based on |not (?:{_MODELS})|{_MADE} by ))"
    rf"|\bAs an? {_FEW_WORDS}{_A_MODEL}(?=[^.!?\n]{{0,80}}?\b(?:I|my)\b)"
    rf"|\bAs (?=(?:{_MODELS})[^.!?\n]{{0,60}}?, I\b)"
    rf"|\bThis is (?=(?:{_MODELS}){_EDITION}(?:[,.!]| here| speaking))"
    rf"|\bI(?: was| have been|['’]ve been) (?=(?:\w{{1,20}} and )?{_MADE} (?:by|at) ))"
)
_NAME = re.compile(
    rf"{_KNOWN}|(?:(?:{_MADE} (?:by|at)|{_A_MODEL} (?:by|from|called|named)) (?:the |researchers (?:at|from) )?\**)"
    rf"(?!{_MAKERS}|{_MODELS})(?P<unknown>{_ANY_NAME})"
)


class Introduction(NamedTuple):
    """One name in it, with its place in the text."""

    start: int
    end: int
    name: str  # Without any version.
    is_known: bool  # As a maker or a model. Any other may be a role that the prompt gave.


def introductions(text: str) -> Iterator[Introduction]:
    """In the order of the text. "I'm Claude, made by Anthropic" gives two."""
    position = 0
    while opening := _OPENING.search(text, position):
        rest = _REST_OF_SENTENCE.match(text, opening.end())
        end = rest.end() if rest else opening.end()
        if clause := _NEXT_CLAUSE.search(text, opening.end(), end):
            end = clause.start()
        position = opening.start()
        if opening["unknown"]:
            yield Introduction(*opening.span("unknown"), opening["unknown"], is_known=False)
            position = opening.end()
        for found in _NAME.finditer(text, position, end):
            span = found.span() if found["known"] else found.span("unknown")
            yield Introduction(*span, found["known"] or found["unknown"], is_known=bool(found["known"]))
        position = max(end, opening.end())


# "I am new, a model", "As the baseline model, I" or a signature, but not "I am new to this".
_AS_OWN_NAME = (
    rf"(?<![a-z])(?=[-—–我]|i[ '’c]|m[ye] |call|je |soy|as )(?P<lead>(?:{I_AM})(?:called |named |the )?"
    r"|\bas (?:the )?(?=[^,\n]{1,40}, I\b)|(?:^|(?<=\n))(?:—|–|--) ?)"
    r"(?P<stars>[*`\"“]{0,2})NAME"
    r"(?=[*`\"”]{0,2}(?:[,.!;:，。！](?!\w)|[，。！]|\r?\n|$| (?:model|variant|assistant|and I|here|[—–(])))"
)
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
