"""The steps to a first verdict, and the most useful thing to do after it."""

from typing import NamedTuple
from urllib.parse import urlencode

from arena.base.roles import Role
from arena.base.wording import counted
from arena.overview.structs import Step
from arena.ratings.plain_words import contenders, voted
from arena.ratings.structs import Standings
from arena.verdicts.plain_words import answer
from arena.verdicts.structs import Verdict
from arena.voting.structs import QuestionProgress

_FIRST_VOTES = 30


class Contents(NamedTuple):
    has_pairs: bool  # Two active variants have outputs.
    members: int


def first_steps(home: str, contents: Contents, board: Standings) -> list[Step]:
    """None are left once the votes have told two variants apart."""
    rows = voted(board)
    if any(row.rank_worst - row.rank_best + 1 < len(rows) for row in rows):
        return []
    has_votes = board.votes >= _FIRST_VOTES
    so_far = f" So far: {board.votes}." if board.votes and not has_votes else ""
    return [
        Step(
            "Import what two or more variants answered to the same prompts. A spreadsheet will do.",
            "Import a file",
            f"{home}/imports",
            done=contents.has_pairs or has_votes,
        ),
        Step("Invite a colleague to vote.", "Invite", f"{home}/members", done=contents.members > 1 or has_votes),
        Step(f"Cast the first {_FIRST_VOTES} votes.{so_far}", "Start voting", f"{home}/vote", done=has_votes),
        Step("Get a verdict. Compare says how many more votes it needs.", "Compare", f"{home}/compare"),
    ]


def next_step(
    home: str, role: Role, board: Standings, verdicts: list[Verdict], progress: QuestionProgress | None
) -> Step | None:
    """Only an owner is told whom the votes are wanted on."""
    if role == "viewer":
        return None
    if progress and not progress.settled and progress.more_votes:
        asked, about = progress.question, "the team's question"
        if asked and asked.candidate:
            about = f"{asked.candidate} against {asked.baseline}"
        return Step(
            f"About {counted(progress.more_votes, 'more vote')} would settle {about}.", "Start voting", f"{home}/vote"
        )
    if role == "owner" and (step := _on_checkpoints(home, verdicts)):
        return step
    if role == "owner" and len(contenders(board)) == 1:
        return Step("The lead is settled. Bring the next variant to challenge it.", "Import a file", f"{home}/imports")
    return Step("Ten votes take a few minutes, and make the ratings surer.", "Start voting", f"{home}/vote")


def _on_checkpoints(home: str, verdicts: list[Verdict]) -> Step | None:
    def link(verdict: Verdict) -> str:
        two = {"candidate": verdict.candidate, "baseline": verdict.baseline, "criterion": verdict.criterion}
        return f"{home}/compare?{urlencode(two)}"

    if open_ones := [each for each in verdicts if each.more_votes and each.vote_link]:
        nearest = min(open_ones, key=lambda each: each.more_votes or 0)
        text = f"{nearest.candidate} needs about {counted(nearest.more_votes or 0, 'vote')} against {nearest.baseline}."
        return Step(text, "Get the votes", link(nearest))
    if better := [each for each in verdicts if each.verdict == "better"]:
        return Step(answer(better[0]), "See the evidence", link(better[0]))
    if broken := [each for each in verdicts if each.source == "checks"]:
        return Step(answer(broken[0]), "See what broke", link(broken[0]))
    return None
