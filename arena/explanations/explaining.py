"""The one place where an explanation is put together."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from msgspec.structs import replace

from arena.arenas.dataset import NONE, Dataset, VoteComment
from arena.base.arrays import Floats, Ints
from arena.evaluator.structs import Corpus, outputs_of
from arena.explanations import attribution, plain_words
from arena.explanations.attribution import Model, Share, Term
from arena.explanations.prompts import worst_and_best
from arena.explanations.slices import PromptSet, predicted_gap, prompt_sets, voted_gap, z_among
from arena.explanations.structs import Amount, Difference, Explanation, Gap, Reason, Slice
from arena.explanations.themes import themes_of
from arena.explanations.traits import Sides, Trait, traits_of
from arena.ratings.comparisons import comparisons_of, output_rows
from arena.ratings.provenance import provenance_of
from arena.verdicts.decision import OfOutputs, verdict_of
from arena.verdicts.pairs import Pair

_MAX_OUTPUTS = 6000  # Each is parsed. The votes on so many say enough of what a trait is worth.
_MIN_VOTES_FOR_SLICES = 30  # On each of the two. With fewer, a prediction says more.


def variants_to_read(dataset: Dataset, two: tuple[str, str]) -> list[str]:
    """These two, and as many of the most voted others as there is room for."""
    size = len(dataset.variants)
    votes = np.bincount(np.append(dataset.votes.a, dataset.votes.b), minlength=size)
    outputs = np.bincount(dataset.outputs.variant, minlength=size) if dataset.outputs else np.zeros(size)
    others = [each for each in range(size) if votes[each] and dataset.variants[each] not in two]
    others.sort(key=lambda each: (-votes[each], dataset.variants[each]))
    return [*two, *(dataset.variants[each] for each in np.compress(outputs[others].cumsum() <= _MAX_OUTPUTS, others))]


@dataclass(frozen=True)
class Analysis:
    """The steps of an explanation, each done once. `corpus` has the outputs of `variants_to_read`."""

    corpus: Corpus
    pair: Pair
    two: tuple[str, str]
    quotes: bool = True
    checks: Mapping[str, Floats] = field(default_factory=dict)  # By judge, a result for each output.

    @cached_property
    def sides(self) -> Sides:
        """With several samples, the first of each."""
        return Sides(*(np.array([rows[0] for rows in side], np.int64) for side in (self.pair.own, self.pair.theirs)))

    @cached_property
    def prompts(self) -> Ints:
        return outputs_of(self.corpus).prompt[self.sides.own]

    @cached_property
    def prompt_sets(self) -> list[PromptSet]:
        return prompt_sets(self.corpus, self.prompts, quotes=self.quotes)

    @cached_property
    def voted_gaps(self) -> list[Gap | None]:
        sets = self.prompt_sets
        return [voted_gap(self.corpus.dataset, self.two, each.prompts, z_among(len(sets))) for each in sets]

    @cached_property
    def _seen(self) -> Dataset:
        """With the votes whose outputs are at hand."""
        dataset = self.corpus.dataset
        a, b = output_rows(dataset.votes, outputs_of(self.corpus))
        return replace(dataset, votes=dataset.votes.where((a != NONE) & (b != NONE)))

    @cached_property
    def _rows(self) -> tuple[Ints, Ints]:
        return output_rows(self._seen.votes, outputs_of(self.corpus))

    @property
    def voted(self) -> Sides:
        return Sides(*self._rows)

    @cached_property
    def traits(self) -> list[Trait]:
        return traits_of(self.corpus, self.sides, self.voted, self.checks, quotes=self.quotes)

    @cached_property
    def empty_model(self) -> Model:
        return Model(comparisons_of(self._seen, style=False), self._rows, [])

    def terms_of(self, traits: list[Trait], slices: list[PromptSet]) -> list[Term]:
        return attribution.terms_of(self._seen, self._rows, self.two, traits, slices, self.prompts)

    @cached_property
    def terms(self) -> list[Term]:
        return self.terms_of(self.traits, self.prompt_sets)

    @cached_property
    def model(self) -> Model:
        gaps = {each.name: gap.points for each, gap in zip(self.prompt_sets, self.voted_gaps, strict=True) if gap}
        return attribution.selected(self.empty_model, self.terms, gaps)

    def shares(self, gap: float) -> list[Share]:
        return attribution.shares_of(self.model, self.terms, gap) if self._seen.votes else []


def explanation_of(
    dataset: Dataset,
    corpus: Corpus,
    two: tuple[str, str],
    evidence: OfOutputs | None,
    *,
    amounts: Mapping[str, Mapping[str, float]],
    comments: Sequence[VoteComment],
    voters_reasons: Sequence[str],
    checks: Mapping[str, Floats] | None = None,
    quotes: bool = True,
) -> Explanation:
    """`evidence` is as for the verdict. Without `quotes`, no word of a prompt, an output or a comment is in it."""
    verdict = verdict_of(dataset, *two, evidence, style=False, checks=False)
    gap = None
    if verdict.difference is not None and verdict.low is not None and verdict.high is not None:
        gap = Gap(verdict.difference, verdict.low, verdict.high, verdict.source)
    counted = set(dataset.votes.prompt.tolist())
    comments = [each for each in comments if each.prompt in counted]
    result = Explanation(
        candidate=two[0],
        baseline=two[1],
        criterion=dataset.criterion,
        gap=gap,
        reasons=[],
        unexplained=gap.points if gap else None,
        differences=[],
        slices=[],
        regressions=[],
        gains=[],
        themes=themes_of(comments, two, voters_reasons, corpus.prompt_texts, quotes=quotes),
        amounts=_amounts(amounts, two, gap),
        quotes=quotes,
        warnings=verdict.warnings,
        provenance=provenance_of(dataset),
    )
    if not (evidence and dataset.outputs and verdict.shared_prompts):
        return replace(result, warnings=[*result.warnings, "There are no outputs of both on one prompt to look into."])

    numbers = [dataset.variants.index(each) for each in two]
    pair, scored_pair = (
        Pair.of(each, numbers[0], numbers[1], dataset.outputs, evidence.ignored_prompts)
        for each in (corpus, evidence.corpus)
    )
    analysis = Analysis(corpus, pair, two, quotes, checks or {})
    shares = analysis.shares(gap.points if gap else 0)
    gaps, sets, forecast = analysis.voted_gaps, analysis.prompt_sets, evidence.forecast
    fewest_votes = min(np.sum((dataset.votes.a == each) | (dataset.votes.b == each)) for each in numbers)
    if forecast and fewest_votes < _MIN_VOTES_FOR_SLICES:
        gaps = [predicted_gap(scored_pair, forecast, two, each.prompts, z_among(len(sets))) for each in sets]
    regressions, gains = worst_and_best(dataset, two, scored_pair, forecast, quotes=quotes)
    slices = [
        Slice(kind=each.kind, name=each.name, prompts=len(each.prompts), gap=own)
        for each, own in zip(sets, gaps, strict=True)
    ]
    return replace(
        result,
        reasons=[_reason(each, two) for each in shares],
        unexplained=round(gap.points - sum(each.points for each in shares), 1) if gap else None,
        differences=_differences(analysis.traits, shares, two),
        slices=sorted(slices, key=lambda each: each.gap.points if each.gap else np.inf),
        regressions=regressions,
        gains=gains,
    )


def _reason(share: Share, two: tuple[str, str]) -> Reason:
    cause = share.cause
    if isinstance(cause, Trait):
        name = plain_words.name(cause)
        text = f"{plain_words.difference(cause, two)} {plain_words.worth(cause, share.effect)}"
    else:
        name, text = cause.name, plain_words.excess(cause, two, share.effect)
    points, low, high = (round(each, 1) for each in (share.points, share.low, share.high))
    return Reason(kind=cause.kind, name=name, text=text, points=points, low=low, high=high)


def _differences(traits: list[Trait], shares: list[Share], two: tuple[str, str]) -> list[Difference]:
    """The clearest first."""
    worths = {id(each.cause): each.effect for each in shares}
    return [
        Difference(
            kind=each.kind,
            name=plain_words.name(each),
            text=plain_words.difference(each, two),
            candidate=round(each.shares[0], 3),
            baseline=round(each.shares[1], 3),
            graded=each.graded,
            worth=round(each.worth(worths[id(each)]), 1) if id(each) in worths else None,
        )
        for each in sorted(traits, key=lambda each: -each.z)
        if each.differs
    ]


def _amounts(means: Mapping[str, Mapping[str, float]], two: tuple[str, str], gap: Gap | None) -> list[Amount]:
    ahead, behind = two[::-1] if gap and gap.points < 0 else two
    return [
        Amount(
            kind=kind,
            text=plain_words.amount(kind, ahead, behind, each[ahead], each[behind]),
            candidate=each[two[0]],
            baseline=each[two[1]],
        )
        for kind, each in means.items()
        if each.keys() >= set(two)
    ]
