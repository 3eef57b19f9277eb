"""Where a model says what it is called or who made it. The mask hides these names, and the audit counts them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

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
_VERSION = rf"(?:[- ]?[vVR]?\d[A-Za-z\d]{{0,5}}(?:\.\d{{1,3}})?|[- ](?:{_EDITIONS})(?![a-z])){{0,4}}+"
_KNOWN = rf"(?<![A-Za-z])(?P<known>{_MAKERS}|{_MODELS}){_VERSION}(?![a-z])"
_ANY_NAME = r"(?!(?:AI|I|LLM|An?|The|Not|Just)\b)[A-Z][\w-]{1,30}+(?:\.\d)?(?: [A-Z\d][\w-]{0,30}+){0,4}+"

I_AM = r"(?i:\b(?:I am|I['’]m|my name is|call me|je suis|je m['’]appelle|ich bin|ich heiße|soy|me llamo) )|我是|我叫"
_A_MODEL = (
    r"(?:\b(?:AI|LLM|[Aa]ssistant|[Cc]hatbot|model|artificial intelligence|KI|IA|Sprachmodell|modèle|modelo)\b"
    r"|模型|助手)"
)
_MADE = r"(?:made|built|created|developed|trained|designed|fine-tuned|powered)"
_FEW_WORDS = r"(?:[\w*-]{1,20}+,? ){0,5}?"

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
    rf"|\bThis is (?=(?:{_MODELS}){_VERSION}(?:[,.!]| here| speaking))"
    rf"|\bI(?: was| have been|['’]ve been) (?=(?:\w{{1,20}} and )?{_MADE} (?:by|at) ))"
)
_REST_OF_SENTENCE = re.compile(r"(?:[^.!?。！？\n]|\.(?=\d)){0,200}+")
# What follows these words is about the user's question, and no longer about the model.
_NEXT_CLAUSE = re.compile(r"\b(?:I (?!am\b|was\b)|you\b|but\b(?! I)|so\b|to\b)")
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
