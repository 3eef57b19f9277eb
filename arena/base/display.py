"""A result as a table: in a terminal, in a notebook, and as a data frame. Users' text stays text in all three."""

import io
import shutil
import sys
from collections.abc import Sequence
from html import escape
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec

if TYPE_CHECKING:
    from pandas import DataFrame

_WIDTH_OF_A_PIPE = 400
_CHART_WIDTH = 220
_CONTROLS = dict.fromkeys(
    [*range(10), *range(11, 32), *range(127, 160), *range(0x202A, 0x202F), *range(0x2066, 0x206A)], "\ufffd"
)


class Row(NamedTuple):
    cells: Sequence[str]
    interval: tuple[float, float, float] | None = None  # Low, estimate and high.


class Display(NamedTuple):
    headline: str
    header: Sequence[str]
    rows: Sequence[Row]
    notes: Sequence[str]
    words: int = 0  # The column that holds words. Those after it hold numbers.
    zero: float | None = None  # Where the chart has a line.


class Result(msgspec.Struct, frozen=True, kw_only=True):
    def to_dict(self) -> dict[str, Any]:
        """The same plain data that `--json` and the API give."""
        plain: dict[str, Any] = msgspec.to_builtins(self)
        return plain


class ShownResult(Result, frozen=True, kw_only=True):
    """One that has `warnings`, and a table at its heart."""

    def display(self) -> Display:
        raise NotImplementedError

    def _records(self) -> tuple[Sequence[msgspec.Struct], type[msgspec.Struct]]:
        raise NotImplementedError

    def to_pandas(self) -> "DataFrame":
        from pandas import DataFrame

        records, kind = self._records()
        return DataFrame(msgspec.to_builtins(records), columns=list(kind.__struct_fields__))

    def __repr__(self) -> str:
        return as_text(self._with_warnings())

    def _repr_html_(self) -> str:
        return _as_html(self._with_warnings())

    def _with_warnings(self) -> Display:
        display = self.display()
        return display._replace(notes=[*display.notes, *(f"Warning: {each}" for each in self.to_dict()["warnings"])])


def as_text(display: Display) -> str:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    def text(words: str) -> Text:
        return Text(words.translate(_CONTROLS))

    width = shutil.get_terminal_size().columns if sys.stdout and sys.stdout.isatty() else _WIDTH_OF_A_PIPE
    console = Console(file=(written := io.StringIO()), width=width, color_system=None, force_jupyter=False)
    console.print(text(display.headline))
    if display.rows:
        columns = (
            Column(text(title), justify="right" if place > display.words else "left", overflow="fold")
            for place, title in enumerate(display.header)
        )
        table = Table(*columns, box=box.SIMPLE_HEAD)
        for row in display.rows:
            table.add_row(*map(text, row.cells))
        console.print(table)
    for note in filter(None, display.notes):
        console.print(text(note))
    return "\n".join(line.rstrip() for line in written.getvalue().splitlines())


def _as_html(display: Display) -> str:
    """The classes keep Jupyter from typesetting what stands between two dollar signs."""
    ends = [end for row in display.rows for end in row.interval or ()] + [
        each for each in [display.zero] if each is not None
    ]
    low, high = min(ends, default=0), max(ends, default=0)

    def across(value: float) -> str:
        return f"{8 + (_CHART_WIDTH - 16) * (value - low) / (high - low or 1):.1f}"

    def chart(interval: tuple[float, float, float] | None) -> str:
        if not interval:
            return ""
        start, middle, end = map(across, interval)
        zero = "" if display.zero is None else f'<path d="M{across(display.zero)} 0v18" stroke="#888"/>'
        bar = f'<path d="M{start} 9H{end}" stroke="#7f9fe8" stroke-width="4" stroke-linecap="round"/>'
        dot = f'<circle cx="{middle}" cy="9" r="4" fill="#2f5bd7"/>'
        return f'<svg width="{_CHART_WIDTH}" height="18">{zero}{bar}{dot}</svg>'

    def line(tag: str, cells: Sequence[str], last: str) -> str:
        sides = ("right;white-space:nowrap" if place > display.words else "left" for place in range(len(cells)))
        inner = "".join(
            f'<{tag} style="text-align:{side}">{escape(cell)}</{tag}>' for cell, side in zip(cells, sides, strict=True)
        )
        return f"<tr>{inner}<{tag}>{last}</{tag}></tr>"

    rows = "".join(line("td", row.cells, chart(row.interval)) for row in display.rows)
    table = f"<table>{line('th', display.header, '')}{rows}</table>" if rows else ""
    notes = "".join(f'<p style="white-space:pre-wrap">{escape(note.strip())}</p>' for note in display.notes if note)
    return f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{escape(display.headline)}</b></p>{table}{notes}</div>'
