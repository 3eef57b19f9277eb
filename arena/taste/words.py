"""Tastes and camps as sentences."""

import numpy as np

from arena.arenas.dataset import NONE, Votes
from arena.base.wording import counted, listed
from arena.media import style_measure
from arena.ratings.structs import Standings
from arena.taste.division import MIN_PROMPTS, MIN_VOTERS, MIN_VOTES, Pattern
from arena.taste.structs import Camp, CampDifference, PersonalRating, PersonalStyle, VoterPlace

_FEW_VOTES = 30
_MAX_NAMED = 3

_OF_PATTERN = {
    Pattern.TOO_FEW_VOTERS: (
        f"Cannot tell yet: finding camps takes {MIN_VOTERS} voters with {MIN_VOTES} votes each, "
        f"on {MIN_PROMPTS} prompts or more."
    ),
    Pattern.TOO_FEW_VOTES: "Cannot tell yet: with so few votes from each voter, even a wide split could go unseen.",
    Pattern.AGREEMENT: "No split: the voters differ no more than chance would have them.",
    Pattern.BLURRED: "Tastes differ, but it takes more votes from each voter to tell whether they form camps.",
    Pattern.GRADUAL: "No split: tastes differ by degrees, with no clear gap between two groups.",
    Pattern.FIRMNESS: "No split: voters differ mainly in how firmly they follow the same order.",
    Pattern.FRINGE: "No split: those who stand apart from the rest are too few to be a camp.",
    Pattern.CAMPS: "The team splits into two camps.",
}


def of_taste(votes: int, ratings: list[PersonalRating], style: list[PersonalStyle]) -> list[str]:
    if not votes:
        return ["No vote of yours counts yet, so these are the team's ratings."] if ratings else ["No votes yet."]
    voted = [row for row in ratings if row.source != "predicted"]
    differences = _rating_differences(voted) + [_style_difference(each) for each in style if each.differs]
    agreement = [f"No clear difference from the team shows in your {counted(votes, 'vote')}."]
    return [_favourite(voted), *(differences or agreement), *_best_newcomer(ratings)]


def taste_warnings(own: Votes, team: Standings) -> list[str]:
    if not own:
        return []
    if len(own) == team.votes:
        return ["Every vote here is yours, so your ratings are the team's."]
    if len(own) < _FEW_VOTES:
        return [f"With only {counted(len(own), 'vote')}, your ratings lean heavily on the team's."]
    if own.prompt[0] != NONE and np.ptp(own.prompt) == 0:
        return ["All your votes are on one prompt, which says little about your taste."]
    return []


def of_camps(
    pattern: Pattern, voters: list[VoterPlace], camps: list[Camp], partings: list[CampDifference]
) -> list[str]:
    sentences = [_OF_PATTERN[pattern], *(_of_camp(camp, partings) for camp in camps)]
    if camps and not partings:
        sentences.append("No single variant or style term clearly parts them.")
    if camps and (between := sum(voter.camp is None for voter in voters)):
        sentences.append(f"{counted(between, 'voter')} could be in either camp.")
    return sentences


def camp_warnings(votes: Votes, camps: list[Camp]) -> list[str]:
    voter = votes.voter[~votes.automatic]
    found = []
    if nameless := int((voter == NONE).sum()):
        found.append(f"Left out, for lack of a voter: {nameless:,} of {counted(len(voter), 'vote')}.")
    if rare := int((np.unique(voter[voter != NONE], return_counts=True)[1] < MIN_VOTES).sum()):
        found.append(f"Not placed, with fewer than {MIN_VOTES} votes: {counted(rare, 'voter')}.")
    if camps:
        found.append("The camps were found in the same votes that rate them, so their gaps may be a little overstated.")
    return found


def _favourite(voted: list[PersonalRating]) -> str:
    own, teams = voted[0], min(voted, key=lambda row: row.team_rank)
    if own is teams:
        return f"{own.variant} comes first for you, as it does for the team."
    doubt = "" if own.differs or teams.differs else ", though that could be chance"
    return f"{own.variant} comes first for you and {teams.variant} for the team{doubt}."


def _rating_differences(voted: list[PersonalRating]) -> list[str]:
    gaps = {row.variant: row.personal.rating - row.team.rating for row in voted if row.differs}
    widest = sorted(gaps, key=lambda variant: -abs(gaps[variant]))
    sentences = []
    for word, sign in (("higher", 1), ("lower", -1)):
        if named := [f"{variant} ({gaps[variant]:+.0f})" for variant in widest if sign * gaps[variant] > 0]:
            sentences.append(f"You rate {listed(named, _MAX_NAMED)} {word} than the team does.")
    return sentences


def _style_difference(preference: PersonalStyle) -> str:
    word = "more" if preference.personal.effect > preference.team.effect else "less"
    return f"You favour {_words_for(preference.term)} {word} than the team does."


def _best_newcomer(ratings: list[PersonalRating]) -> list[str]:
    return [
        f"Of the variants without votes, {row.variant} is predicted to suit you best, at rank {row.rank}."
        for row in ratings
        if row.source == "predicted" and row.trusted is not False
    ][:1]


def _of_camp(camp: Camp, partings: list[CampDifference]) -> str:
    own = [each for each in partings if each.favoured_by == camp.name]
    variants = [each.name for each in own if each.kind == "variant"][:_MAX_NAMED]
    liked = [_words_for(each.name) for each in own if each.kind == "style"] + variants
    leaning = f", and favours {listed(liked)} more than the other camp does" if liked else ""
    return f"{camp.name} ({counted(len(camp.voters), 'voter')}) puts {next(iter(camp.ratings))} first{leaning}."


def _words_for(term: str) -> str:
    return style_measure(term).more.removeprefix("more ")
