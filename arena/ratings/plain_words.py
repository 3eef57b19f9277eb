"""Standings as sentences, for readers who will not look at the numbers."""

from arena.base.display import Display, Row
from arena.base.wording import counted, listed
from arena.media import style_measure
from arena.ratings.bradley_terry import POINTS_PER_LOG_ODDS
from arena.ratings.structs import Factors, Provenance, Standing, Standings, StyleEffect

_NOTICEABLE_POINTS = 10
_ADVICE = {
    "took data from this snapshot": "",
    "overrule the checks": "Read those outputs before you ship it.",
    "never compared": "Have them answer the same prompts, and vote.",
    "one prompt, so": "Import outputs on more prompts.",
    "The votes cover only": "",
    "too few to decide on": "Vote on more prompts.",
    "the rating is rough": "More votes will firm it up.",
}


def voted(standings: Standings) -> list[Standing]:
    return [row for row in standings.standings if row.source != "predicted"]


def contenders(standings: Standings) -> list[str]:
    """Who could be first, by votes alone: a prediction never leads."""
    # A report that was stored before rows told of their trust has ranks that made room for every prediction.
    ranked = [row for row in standings.standings if row.source == "predicted" and row.trusted is not False]
    return [row.variant for row in voted(standings) if row.rank_best <= 1 + sum(each.low > row.high for each in ranked)]


def headline(standings: Standings) -> str:
    first = contenders(standings)
    if not first:
        return "No votes yet."
    if len(first) == 1:
        return f"{first[0]} leads, and the lead is clear."
    if len(first) > 3:
        return f"Too close to call: {first[0]} is ahead, but any of {len(first)} could be first."
    return f"Too close to call: {listed(first, last='or')} could be first."


def raw_lead(factors: Factors, factor: str) -> str:
    if not (level := factors.raw_leaders.get(factor)):
        return ""
    return f"With style included, {level} is clearly best. The votes cannot yet tell its merit from its style."


def notice(warnings: list[str]) -> tuple[str, str] | None:
    """The gravest warning that the reader can act on, and what to do about it."""
    return next(((each, advice) for cue, advice in _ADVICE.items() for each in warnings if cue in each), None)


def basis(standings: Standings) -> str:
    votes = counted(standings.votes, "vote")
    voters = f" by {counted(standings.voters, 'voter')}" if standings.voters else ""
    prompts = f" on {counted(standings.prompts, 'prompt')}" if standings.prompts else ""
    ties = f", and {counted(standings.automatic_ties, 'automatic tie')}" if standings.automatic_ties else ""
    kind = "Style-controlled" if standings.style_control else "Raw"
    share = "All" if standings.derived_votes == standings.votes else f"{standings.derived_votes:,}"
    derived = f" {share} of the votes are derived from ratings of single outputs." if standings.derived_votes else ""
    return f"{kind} ratings for {standings.criterion}, from {votes}{voters}{prompts}{ties}.{derived}"


def origin(provenance: Provenance | None) -> str:
    if not provenance:
        return ""
    made = f"Snapshot {provenance.snapshot}, of" if provenance.snapshot else "Made on"
    return f"{made} {provenance.made_on}. Arena {provenance.version}, votes with the digest {provenance.votes_digest}."


def display(board: Standings) -> Display:
    rows = [
        Row(
            [
                *(rank(row), row.variant, f"{row.rating:.1f}", f"{row.low:.1f} – {row.high:.1f}", rank_range(row)),
                *(f"{row.raw_rating:.1f}", f"{row.votes:,}", row.source + ", untrusted" * (row.trusted is False)),
            ],
            (row.low, row.rating, row.high),
        )
        for row in board.standings
    ]
    notes = [basis(board), *style_worth(board)] if rows else []
    if board.unrated:
        notes.append(f"No votes {'that count ' if board.left_out.votes else ''}yet: {', '.join(board.unrated)}")
    header = "#", board.by or "Variant", "Rating", "95% interval", "Rank spread", "Raw", "Votes", "Source"
    return Display(headline(board), header, rows, [*notes, origin(board.provenance)], words=1)


def rank(row: Standing) -> str:
    return "–" if row.trusted is False else str(row.rank)


def rank_range(row: Standing) -> str:
    return str(row.rank) if row.rank_best == row.rank_worst else f"{row.rank_best}–{row.rank_worst}"


def style_worth(standings: Standings) -> list[str]:
    """Length, which everyone asks about, and whichever other terms clearly matter."""
    told = [term for term, effect in standings.style.items() if term == "length" or effect.low * effect.high > 0]
    sentences = [_worth(term, standings.style[term]) for term in told]
    if unclear := [term for term in standings.style if term not in told]:
        sentences.append(f"The votes show no clear effect of {listed(unclear, last='or')}.")
    return sentences


def style_flatters(standings: Standings) -> list[str]:
    """Whose raw rating style raises most, and whose it lowers most."""
    if not standings.style:
        return []
    gains = sorted((row.raw_rating - row.rating, row.variant) for row in voted(standings))
    # As in the audit. Both columns pin a baseline at 1000, which would pass its own gain on to the others.
    mean, against = (
        sum(gain for gain, _ in gains) / len(gains),
        " against the average variant" * bool(standings.baseline),
    )
    (loss, held_back), (gain, flattered) = gains[0], gains[-1]
    sentences = []
    if gain - mean >= _NOTICEABLE_POINTS:
        sentences.append(f"Style flatters {flattered} most, by {gain - mean:.0f} points{against}.")
    if mean - loss >= _NOTICEABLE_POINTS:
        sentences.append(f"Style holds {held_back} back most, by {mean - loss:.0f} points{against}.")
    return sentences or [f"Style moves no rating by as much as {_NOTICEABLE_POINTS} points."]


def _worth(term: str, effect: StyleEffect) -> str:
    example, difference = style_measure(term).example, style_measure(term).example_difference
    verb, sign = ("is worth", 1) if effect.effect >= 0 else ("costs", -1)
    low, points, high = sorted(
        round(sign * value * difference * POINTS_PER_LOG_ODDS) for value in (effect.low, effect.effect, effect.high)
    )
    doubt = ", so perhaps nothing" if effect.low * effect.high <= 0 else ""
    return f"{example} {verb} {counted(points, 'point')} ({low} to {high}{doubt})."
