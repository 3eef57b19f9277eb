"""A report is laid out once, as blocks. The page, the mail, Markdown and chat messages each show all of them."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple
from urllib.parse import urlencode
from zoneinfo import ZoneInfo

import jinja2
import msgspec

from arena.base.assets import asset_folder
from arena.base.wording import counted, escaped_for_markdown
from arena.ratings import plain_words
from arena.ratings.structs import Standing
from arena.reports.deciding import in_percent
from arena.reports.structs import Contender, Report, ReportFormat, WinRate
from arena.verdicts.plain_words import rule

MEDIA_TYPES: dict[ReportFormat, str] = {"html": "text/html", "markdown": "text/markdown", "json": "application/json"}

_CHART_WIDTH = 100


class Links(NamedTuple):
    """Where a report points to. One that is printed by a command has none of them."""

    home: str | None = None  # The arena's address.
    permanent: str | None = None
    unsubscribe: str | None = None
    on_site: bool = False
    send: str | None = None


class Message(NamedTuple):
    """For a mail, a chat and a webhook of one's own."""

    subject: str
    text: str
    html: str
    chat_lines: list[str]
    json: dict[str, object]


class Row(NamedTuple):
    cells: list[str]
    bar: Sequence[int] = ()  # Whole widths: the space before the interval, its two halves, and the space after.
    is_predicted: bool = False


class Block(NamedTuple):
    title: str
    sentences: Sequence[str] = ()
    header: Sequence[str] = ()
    rows: Sequence[Row] = ()
    note: str = ""


def written(report: Report, format: ReportFormat, links: Links | None = None) -> str:
    if format == "json":
        return msgspec.json.format(msgspec.json.encode(report)).decode() + "\n"
    if format == "html":
        return _render("reports/report.html", report, links or Links())
    return _render("reports/report.md", report, links or Links(), escaped_for_markdown)


def report_message(report: Report, links: Links) -> Message:
    return Message(
        subject=f"{_title(report)}: {report.summary[0]}",
        text=_render("reports/report.md", report, links),
        html=written(report, "html", links),
        chat_lines=list(_chat_lines(report)),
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


def _render(template: str, report: Report, links: Links, text: Callable[[str], str] = str) -> str:
    return _TEMPLATES.get_template(template).render(
        title=_title(report),
        summary=report.summary,
        blocks=_blocks(report),
        targets=_targets(report, links),
        links=links,
        text=text,
    )


def _chat_lines(report: Report) -> Iterator[str]:
    yield from (_title(report), " ".join(report.summary))
    for block in _blocks(report):
        yield f"{block.title}:"
        yield from (f"• {sentence}" for sentence in block.sentences)
        for row in block.rows:
            named = [f"{name} {cell}" for name, cell in zip(block.header[1:], row.cells[1:], strict=True) if cell]
            yield f"• {row.cells[0]}: {'; '.join(named)}"
        yield from filter(None, [block.note])


def _title(report: Report) -> str:
    until = report.until.astimezone(ZoneInfo(report.zone))
    title = f"{report.arena}, {'week to' if report.week else 'as of'} {until.day} {until:%B %Y}"
    return f"{title} (a demo, with simulated votes)" if report.simulated else title


def _blocks(report: Report) -> list[Block]:
    sections = [Block(each.title, each.sentences) for each in report.sections]
    above = 1 if report.decision else 0  # What changed. A report of an older release has no such section.
    blocks = [_contenders(report), *sections[:above], _leaderboard(report), *sections[above:]]
    return [each for each in blocks if each.sentences or each.rows]


def _targets(report: Report, links: Links) -> dict[str, str]:
    targets, at = {}, {"snapshot": report.snapshot} if report.snapshot else {}
    if links.home and (decision := report.decision) and decision.candidate:
        two = {"candidate": decision.candidate, "baseline": decision.baseline}
        label, query = ("Ask for these votes", two) if decision.action == "vote" else ("See the evidence", two | at)
        targets[label] = f"{links.home}/compare?{urlencode(query)}"
    if links.home and at:
        targets["Open its snapshot"] = f"{links.home}/leaderboard?{urlencode(at)}"
    others = {"Open this report in Arena": links.permanent, "Unsubscribe": links.unsubscribe}
    return targets | {label: link for label, link in others.items() if link}


def _contenders(report: Report) -> Block:
    baselines, criteria = {each.baseline for each in report.contenders}, list(report.leaders)
    is_one = len(baselines) == 1
    rows = []
    for each in report.contenders:
        rates = {rate.criterion: _win_rate(rate, report.rule.get(rate.criterion, 0)) for rate in each.win_rates}
        name = each.variant if is_one else f"{each.variant} against {each.baseline}"
        rows.append(Row([name, _call(report, each), *(rates.get(criterion, "–") for criterion in criteria)]))
    notes = ["Win rates, a tie counting half, with 95% intervals that hold however often you look."]
    notes.append("▲ is clearly better and ▼ clearly worse.")
    if criteria:
        notes.append(f"To pass, a contender must be {rule(report.rule or {report.standings.criterion: 0})}.")
    if not report.baseline:
        notes.append("No baseline is set, so each meets the best other variant.")
    if report.not_compared:
        notes.append(
            f"Not compared: {counted(report.not_compared, 'variant')} with no rating, or further from passing."
        )
    title = f"Against {min(baselines)}" if is_one else "Contenders"
    return Block(title, (), ["Contender", "Verdict", *criteria], rows, " ".join(notes))


def _call(report: Report, contender: Contender) -> str:
    if contender.source == "checks":
        return "broken"
    if contender.verdict == "better":
        return "predicted to pass" if contender.source == "predicted" else "passes"
    call = "fails" if contender.verdict == "worse" else "undecided"
    return f"{call} on {contender.criterion}" if len(report.rule) > 1 else call


def _win_rate(rate: WinRate, margin: float) -> str:
    is_ahead = rate.verdict == "better" and (not margin or rate.low > 0.5)
    mark = "▲ " if is_ahead else "▼ " if rate.verdict == "worse" else ""
    return f"{mark}{in_percent(rate)}{', predicted' * (rate.source == 'predicted')}"


def _leaderboard(report: Report) -> Block:
    board, notes = report.standings, [plain_words.basis(report.standings)]
    header = ["Variant", "Rank", "Rating"] + ["Change"] * bool(report.movements)
    rows = []
    for row in board.standings:
        rank = "–" if row.trusted is False else plain_words.rank_range(row)
        interval = "baseline" if row.variant == board.baseline else f"{row.low:.0f} to {row.high:.0f}"
        cells = [row.variant + _remark(report, row), rank, f"{row.rating:.0f} ({interval})", _change(report, row)]
        rows.append(Row(cells[: len(header)], _bar(report, row), row.source == "predicted"))
    if report.movements:
        notes.append("Change is in points since the last report, less any shift of the whole scale.")
        notes.append("▲ and ▼ mark what is beyond noise.")
    return Block("Leaderboard", (), header, rows, " ".join(notes + board.warnings))


def _bar(report: Report, row: Standing) -> list[int]:
    rows = report.standings.standings
    low, high = min(each.low for each in rows), max(each.high for each in rows)
    start, middle, end = (
        round(_CHART_WIDTH * (value - low) / (high - low or 1)) for value in (row.low, row.rating, row.high)
    )
    return [start, middle - start, end - middle, _CHART_WIDTH - end]


def _change(report: Report, row: Standing) -> str:
    movement = next((each for each in report.movements if each.variant == row.variant), None)
    if movement is None:
        return "new" if row.source != "predicted" else ""
    arrow = ("▲ " if movement.change > 0 else "▼ ") if movement.beyond_noise else ""
    return f"{arrow}{round(movement.change):+d}".replace("+0", "0")


def _remark(report: Report, row: Standing) -> str:
    if row.source != "predicted":
        return ", retired" if row.variant in report.retired else ""
    return ", predicted" if report.evaluator_trusted and row.trusted is not False else ", predicted and not trusted"


_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(asset_folder("templates")),
    autoescape=jinja2.select_autoescape(["html"]),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
