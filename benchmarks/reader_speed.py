"""How much longer sheets, ratings and other tools' logs take to read and check at ten times the size."""

import csv
import json
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import openpyxl

from arena.config import Limits
from arena.imports.fields import Naming
from arena.imports.formats.sources import tables_of_files
from arena.imports.table import File, Reading
from arena.imports.validation.outputs import read_outputs
from arena.imports.validation.votes import read_votes
from benchmarks.figures import Figure, Options, figure
from testbed.reading import CASES

_MAX_RATIO = 13  # About ten.
_NESTED = {"prompt": "inputs.question", "output": "outputs.answer"}


def measure(_: Options) -> Iterator[Figure]:
    cases: dict[str, tuple[Callable[[Path, int], None], int]] = {
        "a column for each variant, by prompts": (partial(_wide, variants=4), 500),
        "a column for each variant, by variants": (lambda path, variants: _wide(path, 200, variants), 5),
        "a tab for each variant": (_tabs, 300),
        "side by side": (_side_by_side, 500),
        "ratings, by prompts": (partial(_rated, variants=5), 300),
        "ratings, from 5 to 50 variants": (lambda path, variants: _rated(path, 200, variants), 5),
        "ratings, from 20 to 200 variants": (lambda path, variants: _rated(path, 50, variants), 20),
        "nested fields": (_nested, 1000),
        "Inspect, .json": (partial(_inspect, packed=False), 100),
        "Inspect, .eval": (partial(_inspect, packed=True), 100),
    }
    with tempfile.TemporaryDirectory() as folder:
        for case, (write, usual) in cases.items():
            seconds = []
            for size in (usual, 10 * usual):
                write(path := Path(folder, "file"), size)
                seconds.append(min(_seconds(path, _NESTED if write is _nested else {}) for _ in range(3)))
            yield figure(f"{case} ({seconds[0]:.2f} s)", seconds[1] / seconds[0], "{:.1f} times", most=_MAX_RATIO)


def _seconds(path: Path, columns: dict[str, str]) -> float:
    start, reading = time.process_time(), Reading(Limits(), naming=Naming(columns))
    with reading.cleanup:
        for table in tables_of_files([File.local(path)], reading):
            list(read_votes(table, reading) if table.kind == "votes" else read_outputs(table, reading))
    reading.remarks.raise_errors()
    return time.process_time() - start


def _answer(prompt: int, variant: int) -> str:
    return f"Answer {variant} to question {prompt}. " * 20


def _save(path: Path, header: list[str], rows: Iterable[Iterable[Any]]) -> None:
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([header, *rows])


def _wide(path: Path, prompts: int, variants: int) -> None:
    rows = ([f"Question {prompt}?", *(_answer(prompt, each) for each in range(variants))] for prompt in range(prompts))
    _save(path, ["prompt", *(f"v{each}" for each in range(variants))], rows)


def _tabs(path: Path, prompts: int) -> None:
    book = openpyxl.Workbook(write_only=True)
    for variant in range(4):
        sheet = book.create_sheet(f"v{variant}")
        for row in [("prompt", "output"), *((f"Question {each}?", _answer(each, variant)) for each in range(prompts))]:
            sheet.append(row)
    book.save(path)


def _side_by_side(path: Path, prompts: int) -> None:
    rows = ((f"Question {each}?", _answer(each, 0), _answer(each, 1), f"v{each % 2}") for each in range(prompts))
    _save(path, ["prompt", "v0", "v1", "winner"], rows)


def _rated(path: Path, prompts: int, variants: int) -> None:
    cells = product(range(prompts), range(variants))
    rows = (
        (f"Question {prompt}?", f"v{each}", _answer(prompt, each), prompt * each % 5, "r1") for prompt, each in cells
    )
    _save(path, ["prompt", "variant", "output", "rating", "voter"], rows)


def _nested(path: Path, prompts: int) -> None:
    runs = ({"inputs": {"question": f"{each}?"}, "outputs": {"answer": _answer(each, 0)}} for each in range(prompts))
    path.write_text("\n".join(map(json.dumps, runs)))


def _inspect(path: Path, prompts: int, *, packed: bool) -> None:
    log = json.loads((CASES / "inspect/plover.json").read_text())
    samples = [log["samples"][0] | {"id": each} for each in range(prompts)]
    if not packed:
        path.write_text(json.dumps(log | {"samples": samples}, indent=2))
        return
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("_journal/start.json", json.dumps(log | {"samples": None}))
        for sample in samples:
            archive.writestr(f"samples/{sample['id']}_epoch_1.json", json.dumps(sample))
