"""A verdict as sentences."""

from arena.base.wording import counted
from arena.verdicts.structs import Verdict


def answer(verdict: Verdict) -> str:
    if verdict.source == "predicted" and verdict.verdict == "undecided":
        return f"The evaluator cannot tell how {verdict.candidate} compares with {verdict.baseline}."
    return ("Predicted: " if verdict.source == "predicted" else "") + _call(verdict)


def outlook(verdict: Verdict) -> str:
    """What to do next."""
    if verdict.source == "predicted":
        if verdict.verdict == "undecided":
            return "People can: activate the variant, and let them vote."
        return "This is the evaluator's call. Nobody has voted on it."
    if verdict.verdict != "undecided":
        return "No more votes are needed."
    if verdict.low is None:
        return "Votes on this pair would give a first estimate."
    if verdict.more_votes is not None:
        return f"About {counted(verdict.more_votes, 'more vote')} on this pair would settle it, if the gap holds."
    if verdict.needs_more_prompts:
        return "More votes on these prompts are unlikely to settle it. Only more prompts can."
    return "The gap is too small for any practical number of votes to settle. A wider margin would help."


def lead(verdict: Verdict) -> str:
    if verdict.difference is None:
        return ""
    kind = "style-controlled" if verdict.style_control else "raw"
    return (
        f"The difference is {verdict.difference:+.1f} points ({verdict.low:+.1f} to {verdict.high:+.1f}), "
        f"{kind}, for {verdict.criterion}. Source: {verdict.source}."
    )


def _call(verdict: Verdict) -> str:
    candidate, baseline, margin = verdict.candidate, verdict.baseline, f"{verdict.margin:g} points"
    if verdict.low is None:
        return f"{candidate} and {baseline} cannot be compared yet."
    if verdict.verdict == "better" and verdict.margin:
        return f"{candidate} is no worse than {baseline}, within a margin of {margin}."
    if verdict.verdict == "worse" and verdict.margin:
        return f"{candidate} is worse than {baseline}, by more than the margin of {margin}."
    if verdict.verdict == "undecided":
        claim = f"no worse than {baseline}, within {margin}" if verdict.margin else f"better than {baseline}"
        return f"Too close to call whether {candidate} is {claim}."
    return f"{candidate} is {verdict.verdict} than {baseline}."
