"""An explanation as sentences."""

from arena.base.display import Display, Row
from arena.base.wording import counted
from arena.explanations.slices import PromptSet
from arena.explanations.structs import Difference, Explanation, Gap, PromptGap, Reason, Theme
from arena.explanations.traits import Trait
from arena.ratings.plain_words import origin

_IN_BRIEF, _PROMPTS_LISTED = 3, 5


def name(trait: Trait) -> str:
    if trait.kind == "phrase":
        return f"recurring phrase {trait.number}" if trait.number else f"the phrase “{trait.name}”"
    if trait.kind == "check":
        return f"the score from {trait.name}" if trait.graded else f"passing {trait.name}"
    return trait.name


def difference(trait: Trait, two: tuple[str, str]) -> str:
    what, (own, theirs) = _capitalised(name(trait)), trait.shares
    if trait.graded:
        return f"{what}: {two[0]} has more on {own:.0%} of prompts, and {two[1]} on {theirs:.0%}."
    return f"{what}: in {own:.0%} of the outputs of {two[0]}, and {theirs:.0%} of those of {two[1]}."


def worth(trait: Trait, effect: float) -> str:
    what = trait.measure.example if trait.measure else "Clearly more of it" if trait.graded else "It"
    return f"{what} {'gains' if effect > 0 else 'costs'} an output {abs(trait.worth(effect)):.0f} points."


def excess(prompts: PromptSet, two: tuple[str, str], effect: float) -> str:
    where = f"in {prompts.name}" if prompts.kind == "category" else f"of one group ({prompts.name})"
    return (
        f"On the {counted(len(prompts.prompts), 'prompt')} {where}, {two[0]} does {abs(effect):.0f} points "
        f"{'better' if effect > 0 else 'worse'} against {two[1]} than elsewhere."
    )


def amount(kind: str, ahead: str, behind: str, own: float, theirs: float) -> str:
    verb, more, less, unit = (
        ("costs", "more", "less", "") if kind == "cost" else ("takes", "longer", "less time", " ms")
    )
    means = f"{_number(own)}{unit} an output, against {_number(theirs)}{unit}"
    if own == theirs or min(own, theirs) <= 0:
        return f"{ahead} {verb} {means} for {behind}."
    if own >= 2 * theirs:
        return (
            f"{ahead} {verb} {own / theirs:,.1f} times as {'much' if kind == 'cost' else 'long'} as {behind}: {means}."
        )
    return f"{ahead} {verb} {abs(own / theirs - 1):,.0%} {more if own > theirs else less} than {behind}: {means}."


def points(gap: Gap | Reason) -> str:
    return f"{gap.points:+.0f} ({gap.low:+.0f} to {gap.high:+.0f})"


def summary(explanation: Explanation) -> str:
    gap, count = explanation.gap, len(explanation.reasons)
    if not gap or explanation.unexplained is None:
        found = "These differences have mattered in votes on other variants." if count else ""
        return f"The gap between {explanation.candidate} and {explanation.baseline} is not known yet. {found}".strip()
    kind = "predicted lead" if gap.source == "predicted" else "lead"
    size = f"With style included, the {kind} of {explanation.candidate} is {points(gap)} points."
    if not count:
        return f"{size} The votes single out no reason{' for it' if gap.low * gap.high > 0 else ' to prefer either'}."
    left, verb = round(explanation.unexplained), "accounts" if count == 1 else "account"
    explained = f"{counted(count, 'reason')} {verb} for {round(gap.points) - left:+d}"
    return f"{size} {explained}, which leaves {left:+d} unexplained."


def result(prompt: PromptGap) -> str:
    if prompt.source == "predicted":
        return f"predicted to win {prompt.win_rate:.0%}"
    return f"won {round(2 * prompt.win_rate * prompt.votes) / 2:g} of {counted(prompt.votes, 'vote')}"


def in_brief(explanation: Explanation) -> list[str]:
    """For a report or a pull request. Give it an explanation without quotes."""
    reasons = [f"{each.text} That makes {points(each)} points of the gap." for each in explanation.reasons[:_IN_BRIEF]]
    return reasons + [each.text for each in explanation.amounts]


def display(explanation: Explanation) -> Display:
    def prompts(found: list[PromptGap]) -> list[str]:
        return [f"{each.prompt_id}: {result(each)}. {each.excerpt or ''}".strip() for each in found[:_PROMPTS_LISTED]]

    sections = {
        "Other differences, whose worth the votes do not show": [each.text for each in unproven(explanation)],
        "Where": [
            f"{each.name} ({counted(each.prompts, 'prompt')}): {points(each.gap) if each.gap else 'no votes'}"
            for each in explanation.slices
        ],
        "Worst prompts": prompts(explanation.regressions),
        "Best prompts": prompts(explanation.gains),
        "What voters said": [line for each in explanation.themes for line in _said(explanation, each)],
        "Cost": [each.text for each in explanation.amounts],
    }
    blocks = ["\n" + "\n  ".join([title, *lines]) for title, lines in sections.items() if lines]
    rows = [Row([each.text, points(each)], (each.low, each.points, each.high)) for each in explanation.reasons]
    return Display(
        summary(explanation), ("Reason", "Points"), rows, [*blocks, f"\n{origin(explanation.provenance)}"], zero=0
    )


def unproven(explanation: Explanation) -> list[Difference]:
    return [each for each in explanation.differences if each.worth is None]


def sides_remarked_on(explanation: Explanation) -> list[str]:
    """A checkpoint with no votes would have only empty columns."""
    themes = explanation.themes
    tallies = {"candidate": [each.candidate for each in themes], "baseline": [each.baseline for each in themes]}
    return [side for side, own in tallies.items() if any(each.won or each.lost for each in own)]


def _said(explanation: Explanation, theme: Theme) -> list[str]:
    sides = {explanation.candidate: theme.candidate, explanation.baseline: theme.baseline}
    counts = "; ".join(
        f"said where {variant} lost {each.lost}×, and where it won {each.won}×"
        for variant, each in sides.items()
        if each.won or each.lost
    )
    quotations = [
        f"  Where {variant} {'lost' if each.when_lost else 'won'}: “{text}”"
        for variant, each in sides.items()
        for text in (each.when_lost or each.when_won)[:1]
    ]
    return [f"{theme.name}: {counts}", *quotations]


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
