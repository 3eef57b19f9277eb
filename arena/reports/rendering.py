"""A report as a page or a mail, as Markdown or plain text, as JSON, and as a chat message."""

import re
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

import jinja2
import msgspec

from arena.base.assets import asset_folder
from arena.ratings import plain_words
from arena.ratings.structs import Standing
from arena.reports.structs import Report, ReportFormat

MEDIA_TYPES: dict[ReportFormat, str] = {"html": "text/html", "markdown": "text/markdown", "json": "application/json"}

_CHART_WIDTH = 100
_ROWS_IN_CHAT = 10
_MARKDOWN_MARKS = re.compile(r"[\\`*_\[\]<>|~&#$@]|:(?=//)|(?<=www)\.|^[-+]|(?<=^\d)[.)]")


class Links(NamedTuple):
    """Where a report points to. One that is printed by a command has none of them."""

    archive: str | None = None
    permanent: str | None = None
    unsubscribe: str | None = None


class Message(NamedTuple):
    """For a mail, a chat and a webhook of one's own."""

    subject: str
    text: str
    html: str
    chat_lines: list[str]
    json: dict[str, object]


def written(report: Report, format: ReportFormat, links: Links | None = None) -> str:
    if format == "json":
        return msgspec.json.format(msgspec.json.encode(report)).decode() + "\n"
    if format == "html":
        return _render("reports/report.html", report, links)
    return _render("reports/report.md", report, links, text=lambda words: _MARKDOWN_MARKS.sub(r"\\\g<0>", words))


def report_message(report: Report, links: Links) -> Message:
    return Message(
        subject=f"{report.arena}, {_period(report)}: {plain_words.headline(report.standings)}",
        text=_render("reports/report.md", report, links, text=str),
        html=written(report, "html", links),
        chat_lines=_chat_lines(report),
        json={"type": "report", "link": links.permanent, "report": report},
    )


def vote_request(arena: str, links: Links) -> Message:
    """It names no variant, so that those who vote stay blind."""
    lines = [f"{arena} needs your votes", "A decision waits for them. Ten pairs from you will help to settle it."]
    return Message(
        subject=lines[0],
        text=f"{lines[1]}\n\nVote now: {links.permanent}\n\nStop these reminders: {links.unsubscribe}\n",
        html=_TEMPLATES.get_template("reports/vote_request.html").render(lines=lines, links=links),
        chat_lines=lines,
        json={"type": "vote_request", "link": links.permanent, "arena": arena},
    )


def _chat_lines(report: Report) -> list[str]:
    rows = [
        f"{'–' if row.trusted is False else f'{row.rank}.'} {row.variant}: "
        f"{row.rating:.0f} ({row.low:.0f} to {row.high:.0f}){_source_note(report, row)}"
        for row in report.standings.standings[:_ROWS_IN_CHAT]
    ]
    return [f"{report.arena}, {_period(report)}", " ".join(report.summary), *rows]


def _render(template: str, report: Report, links: Links | None, **helpers: Any) -> str:
    return _TEMPLATES.get_template(template).render(
        report=report,
        links=links or Links(),
        period=_period(report),
        rows=[
            (row, _bar(report, row), _change(report, row), _source_note(report, row))
            for row in report.standings.standings
        ],
        words=plain_words,
        **helpers,
    )


def _period(report: Report) -> str:
    until = report.until.astimezone(ZoneInfo(report.zone))
    return f"{'week to' if report.week else 'as of'} {until.day} {until:%B %Y}"


def _bar(report: Report, row: Standing) -> list[int]:
    """Whole widths that fill the chart: the space before the interval, its two halves, and the space after."""
    rows = report.standings.standings
    low, high = min(each.low for each in rows), max(each.high for each in rows)
    start, middle, end = (
        round(_CHART_WIDTH * (value - low) / (high - low or 1)) for value in (row.low, row.rating, row.high)
    )
    return [start, middle - start, end - middle, _CHART_WIDTH - end]


def _change(report: Report, row: Standing) -> str:
    movement = next((each for each in report.movements if each.variant == row.variant), None)
    if movement is None:
        return "new" if report.movements and row.source != "predicted" else ""
    arrow = ("▲ " if movement.change > 0 else "▼ ") if movement.beyond_noise else ""
    return f"{arrow}{round(movement.change):+d}".replace("+0", "0")


def _source_note(report: Report, row: Standing) -> str:
    if row.source != "predicted":
        return ""
    return ", predicted" if report.evaluator_trusted and row.trusted is not False else ", predicted and not trusted"


_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(asset_folder("templates")),
    autoescape=jinja2.select_autoescape(["html"]),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
