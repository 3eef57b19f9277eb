"""Prompts that no longer earn their votes, and categories that are out of balance."""

from collections import Counter
from collections.abc import Iterator
from statistics import median
from typing import NamedTuple

import numpy as np
from scipy.special import bdtrc

from arena.arenas.dataset import NONE
from arena.audit.case import CannotRun, Case
from arena.audit.findings import Evidence, Example, Finding, Subject
from arena.audit.ratings import MAX_MARKS, mark, shortlist
from arena.base.wording import counted, listed
from arena.records import BOTH_BAD, TIE

_MIN_VOTES = 5
_NEARLY_ALL = 0.75
_FAR_MORE = 3  # Times the usual.


class _Symptom(NamedTuple):
    sign: str
    winner: int
    summary: str
    verdict: str
    next_step: str


_SYMPTOMS = (
    _Symptom(
        "all_tie",
        TIE,
        "The variants are no longer separated by",
        "ties",
        "Retire these prompts, or replace them with harder ones, so that votes go where they tell something.",
    ),
    _Symptom(
        "all_fail",
        BOTH_BAD,
        "Every variant fails on",
        "“both bad”",
        "Read these prompts. Retire those that are broken or unclear, and keep those that are only hard.",
    ),
)


def check_separation(case: Case) -> Iterator[Finding]:
    votes = case.dataset.votes
    votes = votes.where((votes.prompt != NONE) & ~np.isin(votes.prompt, list(case.inputs.retired_prompts)))
    prompts, place, cast = np.unique(votes.prompt, return_inverse=True, return_counts=True)
    if not (tested := int((cast >= _MIN_VOTES).sum())):
        raise CannotRun(f"Telling whether a prompt separates the variants needs {_MIN_VOTES} votes on it.")
    budget = case.budget("prompts", len(_SYMPTOMS) * tested)
    for symptom in _SYMPTOMS:
        hits = np.bincount(place[votes.winner == symptom.winner], minlength=len(prompts))
        usual = min(float(np.median((hits / cast)[cast >= _MIN_VOTES])), 0.5)
        p_values = bdtrc(hits - 1, cast, usual + 1 / len(votes))
        stale = np.flatnonzero((cast >= _MIN_VOTES) & (hits >= _NEARLY_ALL * cast) & (p_values < budget.level))
        if not len(stale):
            continue
        stale = stale[np.argsort(p_values[stale], kind="stable")]
        ids = [case.prompt_id(prompt) for prompt in prompts[stale].tolist()]
        remarks = [f"{hits[each]:,} of {cast[each]:,} votes are {symptom.verdict}." for each in stale]
        yield Finding(
            kind="stale_prompts",
            sign=symptom.sign,
            subject=Subject(prompts=ids),
            severity="warning",
            summary=f"{symptom.summary} {counted(len(ids), 'prompt')}: {hits[stale].sum() / cast[stale].sum():.0%} of "
            f"the votes there are {symptom.verdict}, against {hits.sum() / cast.sum():.0%} on all prompts.",
            evidence=Evidence(
                examples=list(map(Example, ids, remarks))[:MAX_MARKS], p_value=budget.adjusted(p_values[stale[0]])
            ),
            next_step=symptom.next_step,
        )


def check_overuse(case: Case) -> Iterator[Finding]:
    """Imported votes were never dealt here, but someone saw their prompts all the same."""
    votes, most = case.dataset.votes, case.thresholds.most_showings
    showings = Counter(case.inputs.dealt)
    showings |= Counter(votes.prompt[~votes.automatic].tolist())
    in_use = {prompt: n for prompt, n in showings.most_common() if prompt not in case.inputs.retired_prompts}
    in_use.pop(NONE, None)
    if not (overused := {case.prompt_id(prompt): n for prompt, n in in_use.items() if n > most}):
        return
    usual, highest = median(in_use.values()), max(overused.values())
    yield Finding(
        kind="stale_prompts",
        sign="seen_too_often",
        subject=Subject(prompts=list(overused)),
        severity="warning" if highest > _FAR_MORE * usual else "info",
        summary=f"Voters have seen {len(overused):,} of {counted(len(in_use), 'prompt')} more than {most:,} times. The "
        f"most is {highest:,} showings, and the median {usual:,.0f}.",
        evidence=Evidence(measure="Showings", chart=[mark(*each) for each in overused.items()][:MAX_MARKS]),
        next_step="Add fresh prompts and retire these. Voters learn to recognise their outputs, and more votes on "
        "them hardly narrow the intervals.",
    )


def check_balance(case: Case) -> Iterator[Finding]:
    retired, fewest = case.inputs.retired_prompts, case.thresholds.fewest_prompts
    sizes = Counter(category for prompt, category in case.inputs.categories.items() if prompt not in retired)
    if len(sizes) < 2:
        return

    def finding(sign: str, categories: list[str], summary: str, next_step: str) -> Finding:
        chart = shortlist(mark(name, size, stressed=name in categories) for name, size in sizes.items())
        return Finding(
            kind="stale_prompts",
            sign=sign,
            subject=Subject(categories=categories),
            severity="info",
            summary=summary,
            evidence=Evidence(measure="Prompts", chart=chart),
            next_step=next_step,
        )

    if thin := sorted(name for name, size in sizes.items() if size < fewest):
        summary = (
            f"There are fewer than {fewest} prompts in {len(thin):,} of {len(sizes):,} categories: {listed(thin)}."
        )
        yield finding("thin_category", thin, summary, "Add prompts there before reading standings by category.")
    (largest, size), (_, runner_up) = sizes.most_common(2)
    if size > sizes.total() / 2 and size >= _FAR_MORE * runner_up:
        summary = f"{largest} holds {size / sizes.total():.0%} of the prompts, so it decides the overall standings."
        yield finding(
            "lopsided_category", [largest], summary, "Unless your real use is as lopsided, add other prompts."
        )
