"""The audit's checks that read prompts and outputs. They need no votes."""

from collections.abc import Collection, Mapping, Sequence

from arena.audit.content.clones import clones
from arena.audit.content.diversity import low_diversity
from arena.audit.content.duplicates import duplicate_prompts
from arena.audit.content.names import name_leaks
from arena.audit.content.sample import sample_of
from arena.audit.content.signatures import signatures
from arena.audit.findings import ABOUT_OUTPUTS, Outcomes, Skipped
from arena.evaluator.structs import Corpus


def check_content(
    corpus: Corpus, names: Mapping[str, Sequence[str]], *, likeness: float = 0.9, retired: Collection[int] = ()
) -> Outcomes:
    """`names` has each variant's names and aliases, which the mask hides. `retired` prompts are left out.

    `likeness` is the share of their words that two texts must have in common to be nearly the same.
    """
    retired = set(retired)
    duplicates = duplicate_prompts(corpus, likeness, retired)
    sample = sample_of(corpus, retired)
    if sample is None:
        return [*(Skipped(kind, "It needs outputs of two variants or more.") for kind in ABOUT_OUTPUTS), *duplicates]
    return [
        *clones(sample, likeness),
        *low_diversity(sample, likeness),
        *name_leaks(sample, names),
        *signatures(sample),
        *duplicates,
    ]
