"""Prompts that ask the same thing in the same words, or nearly."""

from collections.abc import Collection, Iterator
from difflib import SequenceMatcher

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from arena.audit.findings import Evidence, Example, Finding, Outcomes, Skipped, Subject
from arena.base.wording import counted, listed
from arena.evaluator.structs import Corpus
from arena.media.text.shingles import MIN_PHRASES, among, incidence, least_overlap, phrases_of, recurring, words_of

_TEMPLATE_USES = 10  # A phrase in so many different prompts is their template.
_MAX_CHANGE = 4  # In words. A longer one is another question on the same text, or a further turn.
_WORDS_ALIGNED = 2000
_WARNING_SHARE = 0.05
_EXAMPLES = 10


def duplicate_prompts(corpus: Corpus, likeness: float, retired: Collection[int]) -> Outcomes:
    texts = {
        corpus.prompt_ids[prompt]: text
        for prompt, text in corpus.prompt_texts.items()
        if prompt not in retired and text.strip()
    }
    if len(texts) < 2:
        return [Skipped("stale_prompts", "Looking for duplicates needs the texts of two prompts or more.")]
    groups = _groups(texts, likeness)
    return [_finding(groups, len(texts))] if groups else []


def _groups(texts: dict[str, str], likeness: float) -> list[list[str]]:
    groups, first_with = DisjointSet(texts), dict[str, str]()
    for prompt_id, text in texts.items():
        groups.merge(prompt_id, first_with.setdefault(" ".join(text.casefold().split()), prompt_id))
    ids, different = list(first_with.values()), list(first_with)
    for one, other in _overlapping(different, likeness):
        if not groups.connected(ids[one], ids[other]) and _only_reworded(different[one], different[other]):
            groups.merge(ids[one], ids[other])
    return sorted(sorted(group) for group in groups.subsets() if len(group) > 1)


def _overlapping(texts: list[str], likeness: float) -> Iterator[tuple[int, int]]:
    """Without templates each phrase joins only a few prompts, so the work grows with their number, not its square."""
    phrases = [phrases_of(text) for text in texts]
    template = recurring(phrases, _TEMPLATE_USES)
    table = incidence([own[~among(own, template)] for own in phrases])
    shared, sizes = (table @ table.T).tocoo(), np.diff(table.indptr)
    larger = np.maximum(sizes[shared.row], sizes[shared.col])
    close = (shared.row < shared.col) & (larger >= MIN_PHRASES) & (shared.data >= least_overlap(likeness) * larger)
    return zip(shared.row[close].tolist(), shared.col[close].tolist(), strict=True)


def _only_reworded(one: str, other: str) -> bool:
    first, second = (words_of(text).hashes.tolist() for text in (one, other))
    for part in (slice(_WORDS_ALIGNED), slice(-_WORDS_ALIGNED, None)):
        edits = SequenceMatcher(None, first[part], second[part], autojunk=False).get_opcodes()
        if any(edit != "equal" and max(b - a, d - c) > _MAX_CHANGE for edit, a, b, c, d in edits):
            return False
        if max(len(first), len(second)) <= _WORDS_ALIGNED:
            break
    return True


def _finding(groups: list[list[str]], prompts: int) -> Finding:
    spare = sum(len(group) - 1 for group in groups)
    return Finding(
        kind="stale_prompts",
        sign="duplicates",
        subject=Subject(prompts=[prompt_id for group in groups for prompt_id in group[1:]]),
        severity="warning" if spare >= _WARNING_SHARE * prompts else "info",
        summary=(
            f"{spare:,} of {prompts:,} prompts {'repeats' if spare == 1 else 'repeat'} another, word for word or "
            f"nearly, in {counted(len(groups), 'group')}."
        ),
        evidence=Evidence(
            examples=[Example(group[0], f"Repeated by {listed(group[1:])}.") for group in groups[:_EXAMPLES]]
        ),
        next_step=(
            "Retire the repeats; one prompt of each group is left off this list. A repeated prompt counts twice, "
            "and makes the intervals narrower than they should be."
        ),
    )
