"""A verdict as sentences. None holds any text of a prompt or an output."""

from collections.abc import Sequence

from scipy.special import expit

from arena.base.display import Display, Row
from arena.base.wording import counted, escaped_for_markdown, listed
from arena.ratings.bradley_terry import POINTS_PER_LOG_ODDS
from arena.ratings.plain_words import origin
from arena.verdicts.structs import Condition, Verdict

_SOURCES = {
    "human": "people's votes",
    "predicted": "the evaluator's prediction",
    "combined": "the prediction and people's votes",
    "identical": "the outputs that are identical",
    "checks": "the checks for breakage",
}


def answer(verdict: Verdict) -> str:
    candidate, baseline, margin = verdict.candidate, verdict.baseline, f"{verdict.margin:g} points"
    if verdict.source == "checks":
        return f"{candidate} is broken." if verdict.verdict == "worse" else f"Nothing is broken in {candidate}."
    if len(verdict.conditions) > 1 and (verdict.low is not None or verdict.votes):
        return {
            "better": f"{candidate} meets the team's rule against {baseline}.",
            "worse": f"{candidate} fails the team's rule on {verdict.criterion}, against {baseline}.",
            "undecided": f"Too close to call whether {candidate} meets the team's rule on {verdict.criterion}.",
        }[verdict.verdict]
    if verdict.changed_prompts == 0 and verdict.shared_prompts:
        return f"{candidate} gives the same outputs as {baseline}, on {counted(verdict.shared_prompts, 'prompt')}."
    if verdict.low is None:
        return f"{candidate} and {baseline} cannot be compared yet."
    if verdict.source == "predicted" and verdict.verdict == "undecided":
        return f"The evaluator cannot tell how {candidate} compares with {baseline}."
    lead_in = "Predicted: " if verdict.source == "predicted" else ""
    if verdict.verdict == "undecided":
        claim = f"no worse than {baseline}, within {margin}" if verdict.margin else f"better than {baseline}"
        return f"Too close to call whether {candidate} is {claim}."
    if not verdict.margin:
        return f"{lead_in}{candidate} is {verdict.verdict} than {baseline}."
    if verdict.verdict == "better":
        return f"{lead_in}{candidate} is no worse than {baseline}, within a margin of {margin}."
    return f"{lead_in}{candidate} is worse than {baseline}, by more than the margin of {margin}."


def reasons(verdict: Verdict) -> list[str]:
    """What the answer rests on."""
    found = [
        f"{'Accepted: ' if each.accepted else ''}{each.reason} Examples: {listed(each.prompt_ids)}."
        for each in verdict.breakages
        if verdict.source == "checks" or each.accepted
    ]
    if len(verdict.conditions) > 1 and verdict.source != "checks":
        found.append(f"The rule is: {rule({each.criterion: each.margin for each in verdict.conditions})}.")
    if verdict.difference is not None and verdict.source != "identical":
        kind = "style-controlled" if verdict.style_control else "raw"
        found.append(
            f"The difference is {verdict.difference:+.0f} points ({verdict.low:+.0f} to {verdict.high:+.0f}), {kind}, "
            f"for {verdict.criterion}: a win rate of {win_rate(verdict.difference):.0%}. "
            f"It rests on {_SOURCES[verdict.source]}."
        )
    if verdict.shared_prompts and 0 < 2 * (verdict.changed_prompts or 0) <= verdict.shared_prompts:
        bound = f", so the gap is at most {verdict.high:.0f} points" if verdict.source == "identical" else ""
        found.append(
            f"They differ on only {verdict.changed_prompts:,} of {counted(verdict.shared_prompts, 'prompt')}{bound}."
        )
    if verdict.raw_verdict:
        found.append(
            f"As it stands it is {verdict.raw_verdict}, but that cannot be separated from its style. If the style is "
            "the point of the change, compare the two without style control."
        )
    return found


def rule(margins: dict[str, float]) -> str:
    parts = [
        f"no worse on {on} by {margin:g} points" if margin else f"better on {on}" for on, margin in margins.items()
    ]
    return listed(parts, len(parts)) if parts else ""


def outlook(verdict: Verdict) -> str:
    """What to do next."""
    if verdict.source == "checks":
        fix = "Fix it and import it under a new name. If this is as it should be, an owner can accept it."
        return fix if verdict.verdict == "worse" else ""
    if verdict.verdict != "undecided":
        return "No vote has tested this yet." if verdict.source == "predicted" else "No more votes are needed."
    if verdict.shared_prompts == 0:
        return "They share no prompt, so nobody can vote on them. Have both answer the same prompts."
    if verdict.changed_prompts == 0:
        advice = "Only a margin lets it pass." if verdict.high == 0 else "Have it answer the baseline's other prompts."
        return f"No vote can tell them apart. {advice}"
    if verdict.more_votes is not None:
        more = counted(verdict.more_votes, "more vote" if verdict.votes else "vote")
        if verdict.low is None or verdict.trusted is False or verdict.source == "identical":
            return f"About {more} on this pair would give a first estimate."
        return f"About {more} on this pair would settle it, if the gap holds."
    if verdict.needs_more_prompts:
        return "More votes on these prompts are unlikely to settle it. More prompts would, or a wider margin."
    return "The gap is too small for any practical number of votes to settle. A wider margin would help."


def win_rate(points: float) -> float:
    return float(expit(points / POINTS_PER_LOG_ODDS))


def display(verdict: Verdict) -> Display:
    def row(each: Condition) -> Row:
        if each.difference is None or each.low is None or each.high is None:
            return Row([each.criterion, each.verdict, "–", "–", "–"])
        figures = f"{each.difference:+.0f}", f"{each.low:+.0f} to {each.high:+.0f}", f"{win_rate(each.difference):.0%}"
        return Row([each.criterion, each.verdict, *figures], (each.low, each.difference, each.high))

    link = f"Vote on these two: {verdict.vote_link}" if verdict.more_votes and verdict.vote_link else ""
    notes = [*reasons(verdict), outlook(verdict), link, origin(verdict.provenance)]
    header = "Criterion", "Verdict", "Lead", "95% interval", "Win rate"
    return Display(answer(verdict), header, list(map(row, verdict.by_criterion)), notes, words=1, zero=-verdict.margin)


def as_markdown(verdict: Verdict, why: Sequence[str] = ()) -> str:
    """For a pull request."""
    call = "no worse" if verdict.verdict == "better" and verdict.margin else verdict.verdict
    items = [f"- {escaped_for_markdown(each)}" for each in (*reasons(verdict), *why, *verdict.warnings)]
    link = f" [Vote on these two]({verdict.vote_link})" if verdict.vote_link else ""
    parts = (
        f"### Arena: {call}",
        f"**{escaped_for_markdown(answer(verdict))}**",
        "\n".join(items),
        outlook(verdict) + link,
    )
    return "\n\n".join(filter(None, (*parts, escaped_for_markdown(origin(verdict.provenance)))))
