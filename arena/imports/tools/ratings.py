"""Ratings of single outputs, as votes between the outputs that one rater rated on one prompt."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import cache, partial
from itertools import combinations, zip_longest
from typing import Any, NamedTuple

import numpy as np

from arena.base.wording import listed, quoted
from arena.errors import InvalidInput
from arena.imports.fields import RATINGS, Layout, plain
from arena.imports.table import Batch, Reading, Table, chunks
from arena.imports.tools import chats
from arena.imports.tools.sheets import OF_RATER, found_among, rating_words
from arena.imports.tools.tool import FIRST_WINS, SECOND_WINS
from arena.imports.validation import cells
from arena.imports.validation.columns import Columns
from arena.imports.validation.identity import plain_id
from arena.imports.validation.outputs import tasks_in, variant_of_file
from arena.imports.validation.runs import first_turn
from arena.imports.validation.times import times
from arena.media.text.answers import conversation_fingerprint, fingerprint
from arena.records import Conversation, as_steps

_MAX_OPPONENTS = 10  # Of one rating. All pairs would grow with the square of the variants.
_OF_OUTPUT = {
    "variant": ("variant", "model"),
    "prompt": ("prompt", "question"),
    "prompt_id": ("prompt_id", "question_id"),
    **{field: (field,) for field in ("messages", "sample")},
}
_PASSES = {
    **dict.fromkeys(("pass", "passed", "true", "yes", "y", "good", "correct", "up", "thumbs up", "👍", "✓", "✅"), 1),
    **dict.fromkeys(
        ("fail", "failed", "false", "no", "n", "bad", "incorrect", "down", "thumbs down", "👎", "✗", "❌"), 0
    ),
}
_GRADE = re.compile("([a-f])([-−+]?)")
_WITH_UNIT = re.compile(r"(.+?) ?(?:stars?|[★⭐%]|(?:/|out of) ?(\d+))")
_VOTE_FIELDS = (
    "prompt_id",
    "prompt",
    "variant_a",
    "variant_b",
    "winner",
    "sample_a",
    "sample_b",
    *OF_RATER,
    "derived",
)


class _Rating(NamedTuple):
    number: int  # Among all the ratings.
    label: str
    row: int
    variant: str
    sample: int
    value: float
    time: datetime | None


class _Group(NamedTuple):
    """The ratings that can be compared."""

    prompt_id: str | None
    prompt: Any
    voter: str | None
    criterion: str | None
    ratings: list[_Rating]


def fields_among(label: str, headers: Sequence[str], mapped: Mapping[str, str]) -> dict[str, str]:
    fields = found_among(label, headers, OF_RATER, mapped)
    return fields | found_among(label, headers, {"rating": rating_words(has_voter="voter" in fields)}, mapped)


def with_ratings(label: str, headers: Sequence[str], mapped: Mapping[str, str], layout: Layout | None) -> Layout | None:
    """A layout of outputs with the fields of their ratings, or one of ratings alone."""
    fields = fields_among(label, headers, mapped)
    if "rating" not in fields:
        return layout
    if layout:
        return layout._replace(headers=layout.headers | fields, mapped={**layout.mapped, **fields})
    fields = found_among(label, headers, _OF_OUTPUT, mapped) | fields
    # A leaderboard has variants and ratings too.
    is_rated = fields.keys() & {"prompt", "prompt_id", "messages", "voter"} or "rating" in mapped
    return Layout("votes", fields, fields, headers) if is_rated else None


def with_derived_votes(tables: list[Table], reading: Reading) -> list[Table]:
    """Ratings meet across all the tables, since each variant may have its own."""
    rated = [table for table in tables if "rating" in table.layout.headers and _holds_ratings(table, reading)]
    if not rated:
        return tables
    votes = cache(lambda: _votes(rated, reading))

    def batches() -> Iterator[Batch]:
        for chunk in chunks((row, vote, 0) for _, row, vote in votes()):
            columns = zip(*(vote for _, vote, _ in chunk), strict=True)
            yield Batch([row for row, _, _ in chunk], dict(zip(_VOTE_FIELDS, columns, strict=True)))

    layout = Layout("votes", {field: field for field in _VOTE_FIELDS}, tool=RATINGS)
    derived = Table(listed([table.label for table in rated]), layout, batches, stem=rated[0].stem)
    return [*(table for table in tables if table.kind != "votes" or "rating" not in table.layout.headers), derived]


def _holds_ratings(table: Table, reading: Reading) -> bool:
    """Beside outputs, a column of that name may hold something else."""
    if table.kind == "votes" or "rating" in reading.naming.columns:
        return True
    for cell in filter(cells.is_filled, table.cells("rating")):
        try:
            if _rating(cells.amounts(list, signed=True), cell):
                return True
        except InvalidInput:
            continue
    column = quoted(table.layout.headers["rating"])
    reading.remarks.warn(table.label, [], f"the column {column} is passed over, as it holds no ratings.")
    return False


def _rating(number: Any, cell: Any) -> tuple[str, float] | None:
    """Its scale, and its place on it. Higher is better."""
    if not (word := (cells.value(cell) or "").lower().replace("\ufe0f", "")):
        return None
    if word in _PASSES:
        return "pass or fail", _PASSES[word]
    if grade := _GRADE.fullmatch(word):
        return "letters", -3 * ord(grade[1]) + {"+": 1, "": 0}.get(grade[2], -1)
    if not word.strip("★⭐☆*"):
        return "numbers", len(word.replace("☆", ""))
    unit = _WITH_UNIT.fullmatch(word)
    try:
        value = number(unit[1] if unit else cell)
    except InvalidInput:
        if re.fullmatch(r"[\d.,]+", word):
            raise
        value = None
    if value is None:
        raise InvalidInput(f"{quoted(cell)} is not a number, stars, a grade from A to F, pass or fail")
    return f"numbers out of {unit[2]}" if unit and unit[2] else "numbers", value


def _groups(tables: list[Table], reading: Reading) -> list[_Group]:
    groups: dict[Hashable, _Group] = {}
    seen: Counter[Hashable] = Counter()
    scales: dict[Hashable, str] = {}
    count = 0
    for table in tables:
        number = cells.amounts(partial(table.cells, "rating"), doubt_points=table.separator == ";", signed=True)
        time, unnamed = times(partial(table.cells, "time")), reading.naming.variant or variant_of_file(table)
        has_prompts = not table.layout.headers.keys().isdisjoint(("prompt", "prompt_id", "messages"))
        for batch in table.batches():
            columns = Columns(table.label, batch, reading.remarks)
            given, tasks = columns.read("rating", partial(_rating, number)), tasks_in(columns, table, reading)
            variants, samples = columns.read("variant", cells.name), columns.read("sample", cells.sample)
            voters, criteria = columns.read("voter", cells.name), columns.read("criterion", cells.name)
            moments, is_rated = columns.read("time", time), given.array(bool, bool)
            columns.refuse(is_rated & ~variants.array(bool, bool) & (unnamed is None), "variant is empty.")
            columns.refuse(
                is_rated & has_prompts & ~np.array(list(map(any, tasks))), "there is no prompt or prompt_id."
            )
            rows = zip(
                batch.rows, columns.refused, given, tasks, variants, samples, voters, criteria, moments, strict=True
            )
            for row, is_refused, rating, task, variant, sample, voter, criterion, moment in rows:
                if is_refused or not rating:
                    continue
                asked = _first_turn(task.conversation or ())
                prompt = plain_id(task.prompt_id) if task.prompt_id else asked and conversation_fingerprint(asked)
                key = (prompt, voter, plain(criterion or "overall"))
                if scales.setdefault(key, rating[0]) != rating[0]:
                    cause = f"the rating cannot be compared with the prompt's others: {rating[0]}, and {scales[key]}."
                    reading.remarks.refuse(table.label, [row], cause)
                variant = variant or unnamed or ""
                # Where raters are not named, an output's second rating is that of a second rater.
                seen[key, variant, sample] += bool(prompt)
                if (place := (key, seen[key, variant, sample])) not in groups:
                    groups[place] = _Group(task.prompt_id, chats.as_cell(asked), voter, criterion, [])
                count += 1
                groups[place].ratings.append(_Rating(count, table.label, row, variant, sample, rating[1], moment))
    return list(groups.values())


def _first_turn(conversation: Conversation) -> Conversation:
    """Messages that hold the reply too give their first turn as the prompt."""
    if conversation and conversation[-1].role != "user":
        return conversation[: first_turn(as_steps(conversation))]
    return conversation


def _votes(tables: list[Table], reading: Reading) -> list[tuple[int, int, tuple[Any, ...]]]:
    """In the order in which the ratings complete them, so that a grown file begins with the votes that it had."""
    votes = []
    for group in _groups(tables, reading):
        has_prompt = group.prompt_id or group.prompt
        seed = f"{group.prompt_id or group.prompt}{group.voter}"
        alone = {rating.number: rating for rating in group.ratings}
        for a, b in (_on_one_prompt if has_prompt else _each_once)(group.ratings, seed):
            winner = FIRST_WINS if a.value > b.value else SECOND_WINS if a.value < b.value else "tie"
            time = max(a.time, b.time) if a.time and b.time else a.time or b.time
            sides = (a.variant, b.variant, winner, a.sample, b.sample)
            votes.append(
                (b.number, b.row, (group.prompt_id, group.prompt, *sides, group.voter, group.criterion, time, True))
            )
            alone.pop(a.number, None)
            alone.pop(b.number, None)
        for rating in alone.values():
            cause = "the rating gives no vote, as these files have none of another variant to compare it with."
            reading.remarks.warn(rating.label, [rating.row], cause)
        if not has_prompt:
            cause = "no prompt is given, so each rating is compared with just one other by its rater."
            reading.remarks.warn(group.ratings[0].label, [], cause)
    return sorted(votes, key=lambda vote: vote[0])


def _on_one_prompt(ratings: list[_Rating], seed: str) -> Iterator[tuple[_Rating, _Rating]]:
    """Many outputs meet their neighbours in a shuffled cycle, which neither values nor the rows' order change."""
    pairs: Iterable[tuple[_Rating, _Rating]] = combinations(ratings, 2)
    if len(ratings) > _MAX_OPPONENTS + 1:
        cycle = sorted(ratings, key=lambda each: fingerprint(f"{seed}\0{each.variant}\0{each.sample}"))
        steps = range(1, _MAX_OPPONENTS // 2 + 1)
        pairs = ((cycle[place - step], each) for place, each in enumerate(cycle) for step in steps)
    return ((a, b) if a.number < b.number else (b, a) for a, b in pairs if a.variant != b.variant)


def _each_once(ratings: list[_Rating], seed: str) -> Iterator[tuple[_Rating, _Rating]]:
    """With no prompt to cluster them by, votes must be independent, so no two share a rating."""
    draw = random.Random(seed)
    by_variant: defaultdict[str, list[_Rating]] = defaultdict(list)
    for rating in ratings:
        by_variant[rating.variant].append(rating)
    for own in by_variant.values():
        values = [rating.value for rating in own]
        if sorted(values) in (values, values[::-1]):  # In a sorted sheet, the best would always meet the best.
            random.Random(seed + own[0].variant).shuffle(own)
    for turn in zip_longest(*by_variant.values()):
        draw.shuffle(present := [rating for rating in turn if rating])
        yield from ((min(two), max(two)) for two in zip(present[::2], present[1::2], strict=False))
