"""A table's rows as checked columns of votes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any

import numpy as np

from arena.base.arrays import Bools, Ints
from arena.base.wording import quoted
from arena.imports.fields import RATINGS, Naming, plain
from arena.imports.structs import Ambiguous, Winners
from arena.imports.table import Batch, Reading, Table
from arena.imports.validation import cells
from arena.imports.validation.columns import Coded, Columns
from arena.imports.validation.identity import is_stored_key
from arena.imports.validation.times import times
from arena.judges.structs import ABSTAINED
from arena.records import A_WINS, B_WINS, BOTH_BAD, DEFAULT_CRITERION, TIE, Conversation

KEYWORDS = {
    **dict.fromkeys(("a", "modela", "varianta", "answera", "responsea", "outputa", "left"), A_WINS),
    **dict.fromkeys(("b", "modelb", "variantb", "answerb", "responseb", "outputb", "right"), B_WINS),
    **dict.fromkeys(("tie", "draw", "same", "equal", "bothgood"), TIE),
    **dict.fromkeys(("bothbad", "tiebothbad", "neither"), BOTH_BAD),
}
_ACCEPTED = "a, b, tie, both_bad, model_a, model_b, left, right, draw, tie (bothbad), or the winner's name"
_MEANINGS = {A_WINS: "the left-hand side", B_WINS: "the right-hand side", TIE: "a tie", BOTH_BAD: "that both are bad"}
_EXPORTED_FIELDS = {"vote_id", "sample_a", "sample_b", "criterion", "time"}
_ABSTENTIONS = ("", "abstain", "error")
_UNKNOWN = -2


@dataclass(frozen=True)
class VoteBatch:
    rows: Sequence[int]
    variant_a: Coded[str]
    variant_b: Coded[str]
    winner: Ints
    prompt_id: Coded[str | None]
    conversation: Coded[Conversation | None]
    sample_a: Coded[int]
    sample_b: Coded[int]
    voter: Coded[str | None]
    criterion: Coded[str]
    time: Coded[datetime | None]
    comment: Coded[str | None]
    vote_id: Coded[str | None]
    automatic: Bools
    derived: Bools
    position: int


def read_votes(table: Table, reading: Reading, *, may_abstain: bool = False) -> Iterator[VoteBatch]:
    """A batch with bad rows is left out, and they are reported to `reading.remarks`."""
    time = times(lambda: table.cells("time"))
    for batch in table.batches():
        columns = Columns(table.label, batch, reading.remarks)
        variant_a, variant_b = _variants(columns, reading.naming)
        names = list(map(reading.naming.rename, variant_a.values))
        meaning = "sides" if _is_export(batch) or table.layout.tool == RATINGS else reading.naming.winners
        votes = VoteBatch(
            rows=batch.rows,
            variant_a=Coded(names, variant_a.codes),
            variant_b=Coded(names, variant_b.codes),
            winner=_winners(table, columns, variant_a, variant_b, meaning, may_abstain),
            prompt_id=columns.read("prompt_id", cells.name),
            conversation=columns.read("prompt", partial(cells.prompt, reading.limits)),
            sample_a=columns.read("sample_a", cells.sample),
            sample_b=columns.read("sample_b", cells.sample),
            voter=columns.read("voter", cells.name),
            criterion=columns.read("criterion", _criterion),
            time=columns.read("time", time),
            comment=columns.read("comment", lambda cell: cells.long_text(reading.limits, cell) or None),
            vote_id=columns.read("vote_id", cells.name),
            automatic=columns.read("automatic_tie", cells.flag).array(bool, bool),
            derived=columns.read("derived", cells.flag).array(bool, bool),
            position=batch.position,
        )
        columns.refuse(votes.automatic & (votes.winner != TIE), "an automatic tie must have the winner 'tie'.")
        if not columns.refused.any():
            yield votes


def _criterion(cell: Any) -> str:
    name = cells.name(cell) or DEFAULT_CRITERION
    return DEFAULT_CRITERION if name.lower() == DEFAULT_CRITERION else name


def _variants(columns: Columns, naming: Naming) -> tuple[Coded[str], Coded[str]]:
    """Both sides, coded by one list of names, as they are written."""
    a, b = (columns.read(side, lambda cell: cells.name(cell) or "") for side in ("variant_a", "variant_b"))
    names = list(dict.fromkeys(a.values + b.values))
    code_of = {name: code for code, name in enumerate(names)}
    a, b = (Coded(names, side.array(code_of.__getitem__)) for side in (a, b))
    if "" in code_of:
        columns.refuse(a.codes == code_of[""], "variant_a is empty.")
        columns.refuse(b.codes == code_of[""], "variant_b is empty.")
    renamed = np.unique([naming.rename(name) for name in names], return_inverse=True)[1]
    itself = renamed[a.codes] == renamed[b.codes]
    for code in np.unique(a.codes[itself]):
        columns.refuse(itself & (a.codes == code), f"{quoted(names[code])} is compared against itself.")
    return a, b


def _is_export(batch: Batch) -> bool:
    """Arena writes sides, whatever the variants are called."""
    if not batch.columns.keys() >= _EXPORTED_FIELDS:
        return False
    return all(isinstance(cell, str) and is_stored_key(cell) for cell in batch.columns["vote_id"])


def _winners(
    table: Table, columns: Columns, a: Coded[str], b: Coded[str], meaning: Winners | None, may_abstain: bool
) -> Ints:
    words = columns.read("winner", lambda cell: cells.name(cell) or "")
    keyword: Ints = words.array(_keyword)
    name = _by_name(words, a, b, str)  # The exact name first: `Heron` and `heron` may be the two sides.
    name = np.where(name == _UNKNOWN, _by_name(words, a, b, str.casefold), name)
    name = np.where((name == _UNKNOWN) & words.array(_is_side_letter, bool), _by_name(words, a, b, _without_noun), name)
    both_ways = np.flatnonzero((keyword != _UNKNOWN) & (name != _UNKNOWN) & (keyword != name))
    if meaning is None and len(both_ways):
        place = int(both_ways[0])
        raise Ambiguous(
            f"{table.label}, row {columns.rows[place]}: the winner {quoted(words.at(place))} may mean the variant of "
            f"that name, or {_MEANINGS[keyword[place]]}.",
            "winners",
            {"names": "The winners are the variants' names", "sides": "The winners are sides or ties"},
        )
    if meaning == "names":
        winner = np.where((name == _UNKNOWN) & (keyword >= TIE), keyword, name)
    else:
        winner = np.where(keyword == _UNKNOWN, name, keyword)
    if may_abstain:
        winner[(winner == _UNKNOWN) & words.array(lambda word: word.lower() in _ABSTENTIONS, bool)] = ABSTAINED

    for code in np.unique(words.codes[winner == _UNKNOWN]):
        word, rows = words.values[code], words.codes == code
        fault = f"{quoted(word)} is not understood" if word else "is empty"
        accepted = "the winner's name, tie or both_bad" if meaning == "names" else _ACCEPTED
        columns.refuse(rows & (winner == _UNKNOWN), f"winner {fault}. Use {accepted}.")
    return winner


def _by_name(words: Coded[str], a: Coded[str], b: Coded[str], spelling: Callable[[str], str]) -> Ints:
    numbers = {spelling(name): number for number, name in enumerate(a.values) if name}
    named, left, right = (column.array(lambda name: numbers.get(spelling(name), -1)) for column in (words, a, b))
    return np.select(
        [(left == right) | (named < 0), named == left, named == right], [_UNKNOWN, A_WINS, B_WINS], _UNKNOWN
    )


def _is_side_letter(word: str) -> bool:
    return word.lower() in ("a", "b")


def _without_noun(name: str) -> str:
    """`B` may be short for `Model B`."""
    return plain(name).removeprefix("model").removeprefix("variant")


def _keyword(word: str) -> int:
    # `a+` and `B?` are not keywords: they may be names, or mean something else.
    only_separators = all(letter.isalnum() or letter in " _-()" for letter in word)
    return KEYWORDS.get(plain(word), _UNKNOWN) if only_separators else _UNKNOWN
