"""How a judge compares with the team."""

import numpy as np
from scipy.special import stdtrit

from arena.arenas.dataset import NONE, Dataset, Outputs, Votes
from arena.base.arrays import Bools, Floats, Ints
from arena.judges.judgments import judges_board, judgments_of, pairs_in, shares_on
from arena.judges.structs import ABSTAINED, JudgeCard, Judgments, Share
from arena.ratings.agreement import couples_of, wilson
from arena.ratings.comparisons import output_rows
from arena.ratings.forecast_accuracy import rank_correlation
from arena.ratings.held_out import every_vote
from arena.ratings.leaderboard import board_of
from arena.ratings.structs import Standings
from arena.records import A_WINS, B_WINS

_MIN_VOTES = 20
_MIN_VARIANTS = 3
_SIDE_PULL = 0.1
_LOW_COVERAGE = 0.8


def card_of(name: str, dataset: Dataset, judged: Judgments, *, style: bool, baseline: str | None) -> JudgeCard:
    votes, outputs = every_vote(dataset), dataset.outputs  # Agreement on a pair ranks nobody.
    decided = votes.where(votes.score != 0.5)
    theirs = shares_on(decided, judged, outputs)
    covered, theirs = decided.where(np.isfinite(theirs)), theirs[np.isfinite(theirs)]
    board = judges_board(dataset, judged, style=style, baseline=baseline)
    correlation, variants = _rank_correlation(board, board_of(dataset, style=False).standings)
    answered = _answered(judged, outputs)

    agreement, team_agreement = _share(1 - np.abs(theirs - covered.score), covered.prompt), _team_agreement(decided)
    longer_wins, team_longer_wins = _longer_wins(covered, theirs, outputs)
    coverage = round(float(answered.mean()), 4) if len(answered) else None
    first_side, team_first_side = _first_side(judged.pairwise or Votes.none(), decided)
    return JudgeCard(
        judge=name,
        criterion=dataset.criterion,
        summary=_summary(name, agreement, team_agreement),
        agreement=agreement,
        team_agreement=team_agreement,
        rank_correlation=correlation,
        variants=variants,
        first_side=first_side,
        team_first_side=team_first_side,
        longer_wins=longer_wins,
        team_longer_wins=team_longer_wins,
        coverage=coverage,
        voted_coverage=round(len(covered) / len(decided), 4) if decided else None,
        verdicts=int(answered.sum()),
        abstentions=int((~answered).sum()),
        warnings=_of_sides(first_side, team_first_side) + _warnings(longer_wins, team_longer_wins, coverage),
        board=board,
    )


def _answered(judged: Judgments, outputs: Outputs | None) -> Bools:
    if judged.results is None:
        return np.not_equal(judgments_of(judged, outputs).winner, ABSTAINED)
    return np.isfinite(judged.results if judged.asked is None else judged.results[judged.asked])


def _share(values: Floats, prompt: Ints, weights: Floats | None = None) -> Share | None:
    """Cases on one prompt are related. The interval is Wilson's, for as many as they are worth."""
    weights = np.ones(len(values)) if weights is None else weights
    if not (total := weights.sum()):
        return None
    cluster = np.unique(np.where(prompt == NONE, -1 - np.arange(len(prompt)), prompt), return_inverse=True)[1]
    share, clusters = float(values @ weights / total), cluster.max() + 1
    if clusters == 1:
        return Share(round(share, 4), 0.0, 1.0, int(total))
    variance = (np.bincount(cluster, weights * (values - share)) ** 2).sum() / total**2 * clusters / (clusters - 1)
    worth = min(total, share * (1 - share) / variance) if variance > 1e-12 else clusters
    low, high = wilson(share, worth, stdtrit(clusters - 1, 0.975)).tolist()
    return Share(round(share, 4), round(low, 4) + 0.0, round(high, 4), int(total))


def _team_agreement(decided: Votes) -> Share | None:
    """Over every two votes on the same outputs, unless one voter cast both."""
    if not decided:
        return None
    pair, sign = pairs_in(decided)
    side = (sign * (decided.score - 0.5) > 0).astype(np.int64)
    agreeing, repeats = couples_of(pair, side, decided.voter)
    prompt, twice = decided.prompt[np.unique(pair, return_index=True)[1]], repeats > 0
    return _share(agreeing[twice] / repeats[twice], prompt[twice], repeats[twice])


def _first_side(judgments: Votes, by_team: Votes) -> tuple[Share | None, Share | None]:
    """The judge's share, and how often the team chose that same output. A file may list the weaker one first."""
    decided = judgments.where(np.isin(judgments.winner, (A_WINS, B_WINS)))
    theirs = shares_on(decided, Judgments(pairwise=by_team), None)
    return _share(decided.score, decided.prompt), _share(
        theirs[np.isfinite(theirs)], decided.prompt[np.isfinite(theirs)]
    )


def _longer_wins(votes: Votes, theirs: Floats, outputs: Outputs | None) -> tuple[Share | None, Share | None]:
    """The judge's share and the team's, where both decided between two lengths."""
    if not (votes and outputs) or "length" not in outputs.medium.style_names:
        return None, None
    a, b = output_rows(votes, outputs)
    length = outputs.style[:, outputs.medium.style_names.index("length")]
    longer = np.sign(length[a] - length[b])
    counts = (a != NONE) & (b != NONE) & (longer != 0) & (theirs != 0.5)
    by_judge, by_team = ((longer * (shares - 0.5) > 0)[counts].astype(np.float64) for shares in (theirs, votes.score))
    return _share(by_judge, votes.prompt[counts]), _share(by_team, votes.prompt[counts])


def _rank_correlation(board: Standings, human: Standings) -> tuple[float | None, int]:
    by_people = {row.variant: row.raw_rating for row in human.standings}
    both = np.array([(row.raw_rating, by_people[row.variant]) for row in board.standings if row.variant in by_people])
    correlation = rank_correlation(*both.T) if len(both) >= _MIN_VARIANTS else None
    return None if correlation is None else round(correlation, 3), len(both)


def _summary(name: str, agreement: Share | None, team: Share | None) -> str:
    if agreement is None or agreement.cases < _MIN_VOTES:
        return f"{name} and the team have decided too few of the same pairs to tell how far they agree."
    agrees = f"{name} agrees with {agreement.share:.0%} of the team's decided votes"
    if agreement.low <= 0.5:
        return f"{agrees}, which is {'worse' if agreement.high < 0.5 else 'no better'} than chance."
    if team is None or team.cases < _MIN_VOTES:
        return f"{agrees}."
    return f"{agrees}, where two people agree on {team.share:.0%}."


def _of_sides(first: Share | None, team: Share | None) -> list[str]:
    fair = team.share if team and team.cases >= _MIN_VOTES else 0.5
    if first is None or abs(first.share - fair) < max(_SIDE_PULL, 1.5 / np.sqrt(first.cases)):  # Three standard errors.
        return []
    return [f"It picks the first side in {first.share:.0%} of its decided judgments, where {fair:.0%} would be fair."]


def _warnings(longer: Share | None, team: Share | None, coverage: float | None) -> list[str]:
    found = []
    if longer and team and (longer.low > team.high or longer.high < team.low):
        found.append(f"It picks the longer output {longer.share:.0%} of the time, and the team {team.share:.0%}.")
    if coverage is not None and coverage < _LOW_COVERAGE:
        found.append(f"It abstains on {1 - coverage:.0%} of what it is asked, and its board rests on the rest.")
    return found
