"""Inputs that are made to be slow. Each family gives, for a size in bytes, the work that is to be timed."""

import json
from functools import partial

from arena.arenas.ops.outputs import shown_output
from arena.audit.scan.training_text import TrainingText
from arena.judges.checks import checker_of
from arena.judges.instructions import judgment_in
from arena.judges.structs import JsonCheck, ReferenceCheck
from arena.media.text.answers import answer_of
from arena.media.text.masking import Masker
from arena.media.text.plain import plain
from arena.media.text.style import measure
from testbed import layouts
from testbed.fuzz import samples
from testbed.fuzz.mutations import zipped
from testbed.fuzz.targets import MASKER, read_files, read_stream
from testbed.image_files import write_folder

_ACCENTS = "\u0301\u0316"  # Out of their order, so that normalising has to sort them.
_RUNS = (
    *("[", "![", "[a](", "[]", "[a](<", '[a](b "', "(", "<", "<a:", "&", "&#", "\\", "`", "`a``", "```\n", "~~~a\n"),
    *("*", "*a ", "**a", "_a ", "*_", "~~a ", "a*", "> ", ">\n", "- ", "- a\n", "1. ", "#", "# a\n", "a\n", "a", " "),
    *("$", "$a ", "$$a", "$$\n", "\\(", "\\[", "\\[\n", "\\[" + "a " * 2000, "|", "|a|\n|-|\n", "\t", " \n", "\r"),
    *(
        "<think>",
        "<think></think>",
        *("heron-", "I am ", "I'm Claude, ", "I am a model made by A ", "As an AI ", "as the base, ", "我是", "\n—"),
        *(
            "a = 1\n",
            "# a\n\n",
            "f()\n\n",
            "if a:\n",
            "a(",
            "\n a",
            "__a",
            "**注",
            "**a *",
            "|a|\n|-|\n|" + "$|`<br>" * 99,
        ),
        "heron-v7",
        "😀\u200d",
        _ACCENTS,
        "a" * 10 + "&",
        "a" * 10 + "[",
        "a" * 10 + "<",
    ),
)
LANGUAGES = ("python", "cpp", "java", "csharp", "js", "html", "css", "bash", "ruby", "perl", "markdown", "kotlin")
CODE = ("a", "\n", '"\\', "<a ")


def filled(unit, size):
    return unit * max(1, size // len(unit.encode()))


def _show(text, masker=MASKER):
    return partial(shown_output, text, masker, cut_off=False)


def _table(size):
    """Each short row is filled up to the width of the header."""
    columns = size // 100
    return f"{'|a' * columns}\n{'|-' * columns}\n" + filled("a\n", size // 20) + filled("a", size * 9 // 10)


def _code(language, unit, size):
    lines = filled(filled(unit, 900) + "\n" if unit.strip() else filled(unit, 190) + "a\n", min(size, 19_000))
    block = f"```{language}\n{lines}```\n"
    return filled(block, size)


def _inspect(text):
    return lambda: (answer_of(text), measure(text), plain(text), judgment_in(text), checker_of(JsonCheck())(text, None))


def _contains(unit, size):
    check = checker_of(ReferenceCheck(match="contains"))
    return partial(check, filled(unit, size) + "b", filled(unit, size // 2))


def _numbered(form, size):
    return "".join(form.format(n) for n in range(size // len(form.format(size // 10))))


def _output(**fields):
    return json.dumps({"prompt": "Why?", "output": "So."} | fields, ensure_ascii=False)


def _long_battle(size):
    a, b = (layouts.chat(*(text for n in range(size // 160) for text in ("?", f"{side}{n}"))) for side in "ab")
    return json.dumps(layouts.battle(conversation_a=a, conversation_b=b))


def _pandas_columns(size):
    return '{"prompt": {"0": "a"}, "output": {"0": "b"}' + _numbered(', "c{0}": {{"{0}": 1}}', size) + "}"


def _spelled(size):
    marks = (f"{n:b}".replace("0", "_").replace("1", "-") for n in range(size // 50))
    return "".join(json.dumps({"prompt": "a", f"output{mark}": "b"}) + "\n" for mark in marks)


_VOTES = "variant_a,variant_b,winner"
_FILES = {
    "CSV, many columns": ("f.csv", lambda n: f"prompt,output{_numbered(',c{}', n)}\na,b\n"),
    "CSV, many columns over short rows": ("f.csv", lambda n: f"{_VOTES}{',' * (n // 2)}\n" + filled("x,y,a\n", n // 2)),
    "CSV, an unclosed quote": ("f.csv", lambda n: 'prompt,output\na,"' + filled("b\n", n)),
    "CSV, quotes": ("f.csv", lambda n: "prompt,output\na," + filled('""', n)),
    "CSV, empty rows": ("f.csv", lambda n: "prompt,output\n" + filled(",\n", n)),
    "CSV, no header": ("f.csv", lambda n: filled("a,;\t|", n)),
    "CSV, a fault in each row": ("f.csv", lambda n: f"{_VOTES},sample_a\n" + _numbered("x,x,a,s{}\n", n)),
    "CSV, dates in words": ("f.csv", lambda n: f"{_VOTES},time\n" + _numbered("x,y,a,3 May 2026 1:02:03.{}\n", n)),
    "CSV, brackets for messages": ("f.csv", lambda n: "messages,output\n" + filled("[", n) + ",b\n"),
    "CSV, accents for a name": ("f.csv", lambda n: f"{_VOTES}\nx,y{filled(_ACCENTS, n)},a\n"),
    "CSV, accents for a number": ("f.csv", lambda n: f"prompt,output,cost\na,b,1{filled(_ACCENTS, n)}\n"),
    "CSV, digits for a time": ("f.csv", lambda n: f"{_VOTES},time\nx,y,a,{filled('1', n)}x\n"),
    "CSV, long paths": ("f.csv", lambda n: "prompt,image\n" + _numbered("a," + "b/" * 400 + "{}.png\n", n)),
    "JSON, nested brackets": ("f.json", lambda n: filled("[", n)),
    "JSON, empty arrays": ("f.json", lambda n: filled("[]", n)),
    "JSON, an unclosed string": ("f.json", lambda n: '{"prompt": "' + filled("\\n", n)),
    "JSON, many keys": ("f.json", lambda n: _output()[:-1] + _numbered(', "k{}": 1', n) + "}"),
    "JSON, sparse columns": ("f.json", _pandas_columns),
    "JSON, a long number": ("f.json", lambda n: _output()[:-1] + f', "cost": {filled("9", n)}}}'),
    "JSON Lines, a new spelling in each": ("f.jsonl", _spelled),
    "JSON Lines, a long battle": ("f.jsonl", _long_battle),
    "JSON Lines, many turns": ("f.jsonl", lambda n: json.dumps(layouts.QUESTION | {"turns": ["a"] * (n // 5)})),
    "JSON Lines, a printed array": ("f.jsonl", lambda n: json.dumps(layouts.PAIR | {"chosen": "[" + filled("} ", n)})),
    "zip, many tiny entries": ("f.zip", lambda n: zipped({f"v/{each}.png": b"" for each in range(n // 100)})),
    "zip, many folders": ("f.zip", lambda n: zipped({f"{each}/p.png": b"" for each in range(n // 100)})),
    "zip, many tables": (
        "f.zip",
        lambda n: zipped({"p.png": b""} | {f"{each}.csv": "prompt\na" for each in range(n // 100)}),
    ),
    "XLSX, many cells": ("f.xlsx", lambda n: samples.as_workbook([["prompt", "output"], *[["a", "b"]] * (n // 100)])),
}
_SCORES = {
    "scores, many columns": ("f.csv", lambda n: f"variant{_numbered(',c{}', n // 2)}\n" + filled("v,1\n", n // 2)),
    "scores, a new key in each": ("f.jsonl", lambda n: _numbered('{{"variant": "v", "c{}": 1}}\n', n)),
}


def _reading(name, make, size, folder, expected=None):
    content = make(size)
    return partial(read_files, folder, {name: content.encode() if isinstance(content, str) else content}, expected)


def _scanning(unit, size, folder):
    path = write_folder(folder, {"f.jsonl": filled(unit, size).encode()}) / "f.jsonl"
    return lambda: list(TrainingText(path))


def _label(unit):
    return ascii(unit if len(unit) < 20 else f"{unit[:4]}...{unit[-2:]}")


_MANY_NAMES = Masker(
    f"{family}-{size}b-v{n}" for family in ("heron", "llama", "qwen", "stilt") for size in range(10) for n in range(25)
)

# By group, then by name: a function of a size and a scratch folder.
FAMILIES = {
    "renderer": {
        **{_label(unit): lambda n, _, unit=unit: _show(filled(unit, n) + "a") for unit in _RUNS},
        "nested brackets": lambda n, _: _show(filled("[", n // 2) + filled("]", n // 2)),
        "longer and longer backticks": lambda n, _: _show("a".join("`" * k for k in range(int((2 * n) ** 0.5)))),
        "a wide table": lambda n, _: _show(_table(n)),
        "many wide tables": lambda n, _: _show(
            filled(f"{'|a' * 200}\n{'|-' * 200}\n" + "a\n" * 200 + "a" * 9000 + "\n\n", n)
        ),
        "1,000 names to mask": lambda n, _: _show(filled("A heron stands still in the lake. ", n), _MANY_NAMES),
    },
    "highlighter": {
        f"{language} {_label(unit)}": lambda n, _, language=language, unit=unit: _show(_code(language, unit, n))
        for language in LANGUAGES
        for unit in CODE
    },
    "answers and checks": {
        **{_label(unit): lambda n, _, unit=unit: _inspect(filled(unit, n)) for unit in _RUNS},
        **{f"reference {_label(unit)}": lambda n, _, unit=unit: _contains(unit, n) for unit in ("a", "1 ", _ACCENTS)},
    },
    "file readers": {
        **{label: partial(_reading, *file) for label, file in _FILES.items()},
        **{label: partial(_reading, *file, expected="benchmarks") for label, file in _SCORES.items()},
    },
    "training text": {_label(unit): partial(_scanning, unit) for unit in ("\\", "\\u", "[ ", '"', " \n[", "\\ud83d")},
    "chat streams": {
        _label(unit): lambda n, _, unit=unit: partial(read_stream, filled(unit, n).encode(), 100)
        for unit in ("a", "\n", "data: {}\n\n", ": ping\n")
    },
}
