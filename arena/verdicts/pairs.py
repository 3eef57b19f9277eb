"""Two variants' outputs, prompt by prompt: which are the same, which are broken, and what their scores say."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import expit, logit

from arena.arenas.dataset import Outputs
from arena.base.arrays import Ints, rows_by_label
from arena.base.names import check_known
from arena.base.wording import counted
from arena.evaluator import calibration
from arena.evaluator.combining import Interval
from arena.evaluator.structs import Corpus, PairForecast, outputs_of
from arena.media.features import Task
from arena.ratings.bradley_terry import POINTS_PER_LOG_ODDS
from arena.ratings.held_out import counts
from arena.ratings.intervals import Z_95
from arena.verdicts.structs import Breakage

BREAKAGES = {
    "missing": "no output",
    "blank": "a blank output",
    "repeated": "the same output as for other prompts, such as an error message",
    "cut_off": "an output that is cut off",
    "looping": "an output that repeats itself in a loop",
    "echo": "the prompt in place of an answer",
    "garbled": "a garbled output",
    "off_topic": "an output that is off topic, or meant for another prompt",
    "failed_calls": "a run that ends on a failed tool call",
    "repeated_calls": "a run that makes the same tool call again and again",
    "runaway": "a run with many times the usual tool calls",
}
_MIN_BROKEN_SHARE, _MIN_BROKEN = 0.1, 3  # Beyond the baseline's. Sound variants have a few such outputs too.
_MIN_SHARE_OF_A_KIND = 0.015  # A rarer one is as likely to be a false alarm.
_EXAMPLES = 5


def checked_kinds(kinds: Iterable[str]) -> list[str]:
    distinct = sorted(set(kinds))
    for kind in distinct:
        check_known("kind of breakage", kind, list(BREAKAGES))
    return distinct


@dataclass(frozen=True)
class Pair:
    """`own` and `theirs` hold, for each prompt that both answered, the rows of the candidate and of the baseline."""

    corpus: Corpus
    own: list[Ints]
    theirs: list[Ints]
    missing: list[int]  # Prompts that the candidate should have answered.
    is_partial: bool  # It answered under half of the baseline's prompts.

    @classmethod
    def of(cls, corpus: Corpus, candidate: int, baseline: int, everyone: Outputs, ignored: Collection[int]) -> Self:
        """`corpus` need only have these two variants' outputs. Open and leaked prompts are left out where votes are."""
        outputs = outputs_of(corpus)
        is_counted = counts(corpus.dataset, outputs.prompt) & ~np.isin(outputs.prompt, list(ignored))

        def by_prompt(variant: int) -> dict[int, Ints]:
            rows = np.flatnonzero(is_counted & (outputs.variant == variant))
            return {prompt: rows[places] for prompt, places in rows_by_label(outputs.prompt[rows]).items()}

        own, theirs = by_prompt(candidate), by_prompt(baseline)
        shared = [prompt for prompt in theirs if prompt in own]
        # The baseline may have answered prompts that are no part of the usual set.
        others = (everyone.variant != candidate) & (everyone.variant != baseline) & (everyone.sample == 0)
        answers, rivals = Counter(everyone.prompt[others].tolist()), len(np.unique(everyone.variant[others]))
        missing = [prompt for prompt in theirs if prompt not in own and 2 * answers[prompt] >= rivals]
        is_partial = 2 * len(shared) < len(theirs)
        return cls(corpus, [own[each] for each in shared], [theirs[each] for each in shared], missing, is_partial)

    @cached_property
    def changed(self) -> list[float]:
        """For each shared prompt, the share of the samples that have no twin on the other side."""
        shares = []
        for rows in zip(self.own, self.theirs, strict=True):
            own, theirs = (Counter(map(self._as_seen, side)) for side in rows)
            shares.append(1 - sum(min(own[each] / own.total(), theirs[each] / theirs.total()) for each in own))
        return [round(share, 9) for share in shares]

    def _as_seen(self, row: int) -> tuple[str, Task]:
        return self.corpus.answers[row].strip(), self.corpus.task(row)

    @property
    def changed_share(self) -> float:
        return float(np.mean(self.changed)) if self.changed else 1.0

    def bound(self) -> float | None:
        """The largest gap there can be, in points, since identical outputs tie. None where that says nothing."""
        if (share := self.changed_share) == 1 or self.is_partial:
            return None
        return POINTS_PER_LOG_ODDS * float(np.log((1 + share) / (1 - share)))

    def predicted(self, forecast: PairForecast, names: tuple[str, str], *, style: bool) -> Interval | None:
        """From the two scores on each prompt, so that the errors which they share cancel."""
        if self.is_partial and not self.changed_share:
            return None
        scores, draws = forecast.scored.controlled if style else forecast.scored.raw, forecast.scored.draws
        leads = np.array(
            [
                changed and changed * (expit(scores[own][:, None] - scores[theirs]).mean() - 0.5)
                for own, theirs, changed in zip(self.own, self.theirs, self.changed, strict=True)
            ]
        )
        if not len(leads := leads[np.isfinite(leads)]) or not draws.keys() >= set(names):
            return None
        gap = POINTS_PER_LOG_ODDS * calibration.stretch(forecast.card.variants) * logit(0.5 + leads.mean())
        deviation = calibration.deviation(np.subtract(draws[names[0]], draws[names[1]]) / max(self.changed_share, 1e-9))
        of_model = self.changed_share * calibration.half_width(forecast.card.error_scale, deviation)
        of_prompts = Z_95 * POINTS_PER_LOG_ODDS * 4 * leads.std() / np.sqrt(len(leads))
        return Interval.around(float(gap), float(np.hypot(of_model, of_prompts)))

    def breakages(self, accepted: Collection[str]) -> tuple[list[Breakage], list[Breakage]]:
        """Those that are accepted or, together, too many for a sound variant. And the undoubted ones of the rest."""
        corpus, prompt = self.corpus, outputs_of(self.corpus).prompt
        own, theirs = (np.array([rows[0] for rows in side], np.int64) for side in (self.own, self.theirs))
        outputs, controls = corpus.answered(own), corpus.answered(theirs)
        kinds = corpus.dataset.medium.breakages(outputs, controls) if outputs else []
        # A broken output shows nothing about the baseline's, which then stands for itself.
        sound = [control if kind else output for output, control, kind in zip(outputs, controls, kinds, strict=True)]
        usual = Counter(corpus.dataset.medium.breakages(controls, sound) if any(kinds) else ())
        prompts = {kind: prompt[own][[each == kind for each in kinds]].tolist() for kind in filter(None, set(kinds))}
        prompts |= {"missing": self.missing} if self.missing and outputs else {}
        total = len(own) + len(self.missing)
        found = [
            Breakage(
                kind=kind,
                reason=f"{len(where):,} of {counted(total, 'prompt')} got {BREAKAGES[kind]}.",
                count=len(where),
                prompt_ids=[corpus.prompt_ids.get(each, str(each)) for each in where[:_EXAMPLES]],
                accepted=kind in accepted,
            )
            for kind, where in sorted(prompts.items(), key=lambda item: (-len(item[1]), item[0]))
            if len(where) > usual[kind]
        ]
        minor = [each for each in found if each.kind in ("blank", "missing") and not each.accepted]
        found = [each for each in found if each.count - usual[each.kind] >= _MIN_SHARE_OF_A_KIND * total]
        least = max(_MIN_BROKEN_SHARE * total, min(_MIN_BROKEN, total))
        if sum(each.count - usual[each.kind] for each in found if not each.accepted) >= least:
            return found, []
        return [each for each in found if each.accepted], minor
