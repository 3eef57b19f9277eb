"""Tell a table's layout from its headers: another tool's, or Arena's own."""

from collections.abc import Iterable
from functools import partial

from arena.imports.fields import Layout, Naming, headers_named, layout_of, plain
from arena.imports.table import Recogniser
from arena.imports.tools import (
    alpaca_eval,
    arena_hard,
    chatbot_arena,
    inspect_ai,
    label_studio,
    lm_eval,
    mt_bench,
    openai_batch,
    preference_pairs,
    promptfoo,
    ratings,
    sheets,
)
from arena.media import MEDIA

_IN_ORDER = (
    *(chatbot_arena.CONVERSATIONS, chatbot_arena.RESPONSES, label_studio.TASKS, preference_pairs.PAIRS),
    *(promptfoo.RESULTS, lm_eval.SAMPLES, openai_batch.INPUT, openai_batch.OUTPUT, alpaca_eval.OUTPUTS),
    *(mt_bench.ANSWERS, mt_bench.QUESTIONS, arena_hard.ANSWERS, arena_hard.QUESTIONS),
)
TOOLS = {tool.name: tool for tool in (*_IN_ORDER, sheets.WIDE, sheets.SIDE_BY_SIDE, inspect_ai.SAMPLES)}

# Arena's own fields, which count in any tool's file that has them.
DETAILS = (
    *("prompt_id", "variant", "sealed", "category", "reference", "series", "cost", "latency_ms"),
    *("vote_id", "voter", "criterion", "time", "comment", "escaped"),
)

# Votes that differ from Arena's only in their headers: those that mark the layout, and what some of them mean.
_SPELLINGS = (
    (("left", "right", "winner"), {"voter": "worker"}),  # Evalica
    (("left", "right", "winner", "model_x", "model_y"), {"prompt_id": "prompt"}),  # Evalica's LLMFAO
    (("model_a", "model_b", "winner"), {"prompt_id": "question_id", "voter": "judge", "time": "tstamp"}),  # Battles
)


def recogniser(naming: Naming) -> Recogniser:
    return partial(_recognise, naming)


def _recognise(naming: Naming, label: str, headers: Iterable[str]) -> Layout | None:
    headers = list(headers)
    mapped = naming.among(headers)
    present = {plain(header[:100]) for header in (*headers, *mapped)}
    if naming.variants and (sheet := sheets.layout_of(label, headers, mapped, naming)):
        return sheet
    tool = next((each for each in _IN_ORDER if each.marked_by(present)), None)
    if tool and not _is_to_be_read_as_it_stands(naming, mapped):
        wanted = {plain(name): name for name in (*DETAILS, *tool.headers) if name not in mapped}
        columns = headers_named(label, wanted.values(), headers) | mapped
        return Layout("outputs", columns, columns, headers, tool.name)
    usual = Naming(_usual_spellings(present)).among(headers)
    mapped = {field: header for field, header in usual.items() if header not in mapped.values()} | mapped
    layout = layout_of(label, headers, mapped, sides_given=naming.sides is not None, expected=naming.expected)
    if naming.expected:
        return layout
    if layout and layout.kind == "votes":  # Its outputs may stand beside it, unless it gives their numbers.
        return layout if "sample_a" in layout.headers else sheets.layout_of(label, headers, mapped, naming) or layout
    has_variants = not present.isdisjoint(("variant", "model"))
    if not (layout or has_variants or naming.guesses):
        return None
    is_rated = layout is None and "rating" in ratings.fields_among(label, headers, mapped)
    if layout is None and (naming.guesses or is_rated):
        # With no variant or rating beside them, answers may be a data set's references.
        spellings = {"prompt": ("prompt", "question"), "output": sheets.ANSWERS if has_variants or is_rated else ()}
        spelled = sheets.found_among(label, headers, spellings, mapped)
        layout = layout_of(label, headers, spelled | mapped) or sheets.layout_of(label, headers, mapped, naming)
        if layout and layout.tool:
            return layout
    return ratings.with_ratings(label, headers, mapped, layout)


def _is_to_be_read_as_it_stands(naming: Naming, mapped: dict[str, str]) -> bool:
    """Someone who says where the content is, or that it is scores, means no other tool's layout."""
    contents = {
        *(medium.field for medium in MEDIA.values()),
        "transcript",
        "result",
        *(["prompt"] if naming.expected else []),
    }
    return naming.expected == "benchmarks" or not contents.isdisjoint(mapped)


def _usual_spellings(present: set[str]) -> dict[str, str]:
    return {
        field: header
        for marks, spellings in _SPELLINGS
        if present.issuperset(map(plain, marks))
        for field, header in spellings.items()
        if plain(field) not in present
    }
