"""A team's camps, each with its own standings, and the places where they part."""

import statistics
from collections.abc import Iterator, Mapping

import numpy as np
from msgspec.structs import replace

from arena.arenas.dataset import Dataset
from arena.ratings.bradley_terry import POINTS_PER_LOG_ODDS
from arena.ratings.comparisons import comparisons_of
from arena.ratings.held_out import prompt_caveats
from arena.ratings.leaderboard import board_of
from arena.ratings.structs import Standings
from arena.taste import words
from arena.taste.division import Division, Pattern, Place, division_of
from arena.taste.hierarchy import hierarchy_of
from arena.taste.structs import Camp, CampDifference, Camps, Rating, VoterPlace

_CAMP_NAMES = ("Camp 1", "Camp 2")
_UNNAMED = "Anonymous"


def camps_of(dataset: Dataset, names: Mapping[int, str], *, style: bool = True, baseline: str | None = None) -> Camps:
    """`names` are by the values of `dataset.votes.voter`. `style` sets how camps are rated, not who is in them."""
    board = board_of(dataset, style=style, baseline=baseline)
    team, division = board.standings, Division(Pattern.TOO_FEW_VOTERS)
    if fit := board.fit if style else board_of(dataset).fit:
        division = division_of(hierarchy_of(dataset.votes, comparisons_of(dataset, style=True), fit.parameters))
    places = sorted(division.places, key=lambda place: -place.position)
    camps = []
    if division.pattern is Pattern.CAMPS:
        camps = [
            _camp(name, [place.voter for place in places if place.camp == camp], names, dataset, team)
            for camp, name in enumerate(_CAMP_NAMES)
        ]
    voters = [_voter_place(place, names) for place in places]
    partings = sorted(_differences(*camps), key=lambda each: (each.kind == "style", -each.gap)) if camps else []
    return Camps(
        criterion=dataset.criterion,
        style_control=team.style_control,
        baseline=team.baseline,
        verdict=division.pattern.verdict,
        tastes_differ=bool(places),
        voters=voters,
        camps=camps,
        partings=partings,
        sentences=words.of_camps(division.pattern, voters, camps, partings),
        warnings=prompt_caveats(dataset) + words.camp_warnings(dataset.votes, camps),
    )


def _voter_place(place: Place, names: Mapping[int, str]) -> VoterPlace:
    ends = (place.position + reach for reach in (0, -place.margin, place.margin))
    position, low, high = (round(POINTS_PER_LOG_ODDS * end, 1) for end in ends)
    camp = None if place.camp is None else _CAMP_NAMES[place.camp]
    name = names.get(place.voter, _UNNAMED)
    return VoterPlace(name=name, votes=place.votes, position=position, low=low, high=high, camp=camp)


def _camp(name: str, members: list[int], names: Mapping[int, str], dataset: Dataset, team: Standings) -> Camp:
    theirs = replace(dataset, votes=dataset.votes.where(np.isin(dataset.votes.voter, members)))
    board = board_of(theirs, style=team.style_control, baseline=team.baseline).standings
    # A camp that never met some variants has another mean. The team's ratings put it back on the common scale.
    on_team = {row.variant: row.rating for row in team.standings}
    offset = 0 if board.baseline else statistics.fmean(on_team[row.variant] - row.rating for row in board.standings)
    return Camp(
        name=name,
        voters=sorted(names.get(voter, _UNNAMED) for voter in members),
        votes=board.votes,
        ratings={
            row.variant: Rating(*(round(value + offset, 1) for value in (row.rating, row.low, row.high)))
            for row in board.standings
        },
        style=board.style,
    )


def _differences(first: Camp, second: Camp) -> Iterator[CampDifference]:
    for ahead, behind in ((first, second), (second, first)):
        for variant, rating in ahead.ratings.items():
            if (other := behind.ratings.get(variant)) and rating.low > other.high:
                gap = round(rating.rating - other.rating, 1)
                yield CampDifference(kind="variant", name=variant, favoured_by=ahead.name, gap=gap)
        for term, effect in ahead.style.items():
            if (theirs := behind.style.get(term)) and effect.low > theirs.high:
                gap = round(effect.effect - theirs.effect, 3)
                yield CampDifference(kind="style", name=term, favoured_by=ahead.name, gap=gap)
