"""Sound input of every kind, for the fuzzer to start from."""

import csv
import io
import json
from datetime import datetime
from functools import cache

import openpyxl
from PIL import Image, ImageCms

from testbed import layouts
from testbed.fuzz.mutations import members_of
from testbed.image_files import data_url, encoded, picture

PNG = encoded(picture(size=(8, 8)))
_VOTE = {"prompt_id": "p0", "variant_a": "heron", "variant_b": "plover", "winner": "a", "sample_a": 1, "vote_id": "v1"}
_OUTPUT = {"prompt_id": "p0", "prompt": "Why?", "variant": "heron", "output": 'Café, "so"\nit is.', "cost": 0.5}

# Each is the kind to ask for, and records.
OWN = (
    (None, [_VOTE | {"time": "25/03/2026 14:30", "voter": "ana"}, _VOTE | {"winner": "tie", "time": 1760000000}]),
    (
        None,
        [_OUTPUT | {"sealed": True, "sample": 1}, _OUTPUT | {"messages": layouts.chat("Why?"), "escaped": "output"}],
    ),
    (None, [_OUTPUT | {"cut_off": True, "later_turns": layouts.chat("So?"), "prompt_image": data_url(PNG)}]),
    (None, [{"prompt": "Draw", "variant": "heron", "image": image} for image in (data_url(PNG), "heron/p0.png")]),
    ("prompts", [{"prompt_id": "p0", "prompt": "Why?", "category": "art", "reference": "So.", "sealed": False}]),
    ("results", [{"prompt_id": "p0", "variant": "heron", "result": result} for result in ("pass", -0.5, "")]),
    ("results", [_VOTE, _VOTE | {"winner": "abstain"}]),
    ("benchmarks", [{"variant": "heron", "MMLU": "71.5%", "Elo": 1200, "Licence": "MIT"}]),
    ("benchmarks", [{"variant": "heron", "benchmark": "MMLU", "score": 71.5}]),
)
# Each is the records of files that come together.
FOREIGN = (
    *([[record]] for record in (layouts.ALPACA, layouts.HARNESS, layouts.PROMPTFOO, layouts.PAIR, layouts.battle())),
    [[layouts.QUESTION], [layouts.ANSWER]],
    [[layouts.HARD_QUESTION], [layouts.hard_answer("Because.")]],
    [[layouts.request("r1", "Why?")], [layouts.response("r1", "Because.")]],
    [[layouts.task(layouts.annotation("left", "right"), model_a="heron", model_b="plover")]],
    [[{"chosen": "Human: Why?\n\nAssistant: So.", "rejected": layouts.chat("Why?", "No.")}]],
    [[_VOTE | {"sample_a": None, "prompt": "Why?"}]],
    [
        [
            {
                "prompt": '["Why?"]',
                "response_a": '["So."]',
                "response_b": '["No."]',
                "winner_model_a": 1,
                "model_a": "heron",
                "model_b": "plover",
            }
        ]
    ],
)
BUNDLE = {"run/heron/p0.png": PNG, "run/plover/p0.png": PNG, "run/prompts.csv": b"prompt_id,prompt\np0,Draw\n"}
NAMING_BUNDLE = {"heron/p0.png": PNG, "outputs.csv": b"prompt,variant,image\nDraw,heron,heron/p0.png\n"}

MARKDOWN = (
    *("*", "**", "_", "~~", "`", "```", "```python\n", "```html\n", "\n```\n", "\n", "\n\n", "\r", "\t", "    ", " "),
    *(
        "> ",
        "- ",
        "1. ",
        "# ",
        "---",
        "===",
        "|a|b|\n|-|-|\n",
        "|",
        "[",
        "]",
        "](",
        ")",
        "![",
        "(",
        "<",
        ">",
        '"',
        "\\",
    ),
    *("$", "$$", "\\(", "\\)", "\\[", "\\]", "x^2", "&", "&#104;", "&#xD800;", "&#0;", "&amp;", "<https://", "xn--"),
    *(
        "<script>",
        "<img src=x onerror=y>",
        "javascript:",
        "https://a.test/",
        "[a](http://",
        "%",
        "@",
        "a",
        "é",
        "\u0301",
    ),
    *(
        "heron-v7",
        "Heron V7",
        "&#104;eron-v7",
        "heron\\-v7",
        "<think>",
        "</think>",
        "\u2028",
        "\x0b",
        "\xa0",
        "²",
        "😀",
    ),
    *("{", "}", '{"verdict": "a"}', "VERDICT: ", "51", "1.5"),
)
PATTERN = (
    *("(", ")", "[", "]", "{", "}", "{2}", "{9,}", "*", "+", "?", "|", "\\", "a", ".", "^", "$", "-", "\\1", "\\p{L}"),
    *(
        "(?i)",
        "(?x)",
        "(?a)",
        "(?u)",
        "(?L)",
        "(?V1)",
        "(?V0)",
        "(?<=",
        "(?P<a>",
        "(?(1)",
        "{e<=1}",
        "\\N{",
        "\\g<",
        "[:",
    ),
)
EVENTS = (
    {"choices": [{"delta": {"reasoning": "Hm."}}]},
    {"choices": [{"delta": {"content": "Café"}, "finish_reason": "stop"}]},
    {"choices": [], "usage": {"prompt_tokens": 3, "completion_tokens": 2}},
)


def as_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def as_json(records, rng):
    columns = {key: [record.get(key) for record in records] for key in _keys(records)} if _are_flat(records) else {}
    by_row = {key: dict(enumerate(column)) for key, column in columns.items()}
    return json.dumps(rng.choice((records, {"rows": records}, columns, by_row)), indent=rng.choice((None, 1))).encode()


def as_csv(records, separator=",", encoding="utf-8"):
    csv.writer(text := io.StringIO(), delimiter=separator).writerows(rows_of(records))
    return text.getvalue().encode(encoding, "replace")


def as_workbook(rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def as_parquet(records):
    import pyarrow.parquet

    header, *rows = rows_of(records)
    columns = {key: [row[place] for row in rows] for place, key in enumerate(header)}
    of_one_type = {
        key: cells if len(set(map(type, cells))) == 1 else list(map(str, cells)) for key, cells in columns.items()
    }
    pyarrow.parquet.write_table(pyarrow.table(of_one_type), file := io.BytesIO(), compression="none")
    return file.getvalue()


def rows_of(records):
    records = [record for record in records if isinstance(record, dict)] if isinstance(records, list) else []
    keys = _keys(records)
    cells = ([record.get(key) for key in keys] for record in records)
    return [
        keys,
        *([json.dumps(cell) if isinstance(cell, list | tuple | dict) else cell for cell in row] for row in cells),
    ]


@cache
def workbook_parts(number):
    """The parts that are read, with a date and merged cells."""
    header, *rows = rows_of(OWN[number][1])
    parts = members_of(as_workbook([[*header, "made"], *([*row, datetime(2026, 3, 4)] for row in rows)]))  # noqa: DTZ001
    sheet, merge = "xl/worksheets/sheet1.xml", b'</sheetData><mergeCells><mergeCell ref="A2:A3"/></mergeCells>'
    parts[sheet] = parts[sheet].replace(b"</sheetData>", merge)
    return {name: content for name, content in parts.items() if not name.startswith(("docProps", "xl/theme"))}


@cache
def images():
    small, found = picture(size=(16, 12)), []
    exif = Image.Exif()
    exif[0x0112] = 6
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    for format, mode, options in (
        *(("png", mode, {}) for mode in ("RGB", "RGBA", "LA", "1", "I;16")),
        ("png", "P", {"transparency": 0}),
        ("png", "RGB", {"transparency": (0, 0, 0), "icc_profile": profile, "exif": exif}),
        *(("jpeg", mode, {"exif": exif}) for mode in ("RGB", "L", "CMYK")),
        ("jpeg", "RGB", {"progressive": True, "icc_profile": profile}),
        *(("webp", "RGBA", {"lossless": lossless, "exif": exif}) for lossless in (False, True)),
    ):
        small.convert("L" if mode == "I;16" else "RGB").convert(mode).save(file := io.BytesIO(), format, **options)
        found.append(file.getvalue())
    return found


def _keys(records):
    return list(dict.fromkeys(key for record in records for key in record))


def _are_flat(records):
    return isinstance(records, list) and all(isinstance(record, dict) for record in records)
