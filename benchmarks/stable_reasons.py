"""Do reasons that are found on one half of the prompts have the same sign on the other? (Real sets.)"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from arena.evaluator.structs import Corpus, outputs_of
from arena.explanations.attribution import Term
from arena.explanations.explaining import Analysis
from arena.explanations.slices import PromptSet
from arena.explanations.traits import Trait
from arena.imports.collection import ContentCollection
from arena.library import collected
from arena.media.text.overlap import WORD
from arena.media.text.plain import plain
from arena.media.text.traits import PROPERTIES, traits
from benchmarks.figures import Figure, Options, figure
from testbed.planted import analysis_in
from testbed.rig import Skipped

_SETS = "mtbench", "tulu", "summeval", "wmt23-zhen", "conala", "evouna-nq", "basse-es", "faithbench", "mtrag"
_PAIRS, _MAX_VARIANTS = 6, 6


def measure(options: Options) -> Iterator[Figure]:
    if not options.data:
        raise Skipped("it needs --data.")
    generator, every = np.random.default_rng(options.seed), []
    for name in _SETS:
        files = options.data / name / "votes.jsonl", options.data / name / "outputs.jsonl"
        with collected(ContentCollection, *files, {}) as (collection, _):
            corpus = collection.corpus(collection.criteria[0])
        same = [each for _ in range(_PAIRS) for each in _same_signs(corpus, generator)]
        yield Figure(f"{name}: the same sign", f"{sum(same)} of {len(same)}")
        every += same
    yield figure(f"all {len(every)} reasons", np.mean(every), "{:.0%}", least=0.85)


def _same_signs(corpus: Corpus, generator: np.random.Generator) -> list[bool]:
    """Both the worth of a trait and the variants' difference in it are measured again on the other half."""
    names = generator.permutation(corpus.dataset.variants)[:_MAX_VARIANTS].tolist()
    corpus, two = corpus.where(corpus.dataset.rows_of(names)), (names[0], names[1])
    prompt = outputs_of(corpus).prompt
    halves = np.array_split(generator.permutation(np.unique(prompt)), 2)
    first, second = (analysis_in(corpus.where(np.flatnonzero(np.isin(prompt, half))), two) for half in halves)
    found = first.shares(0)
    again = [_on_other_half(each.cause, second) for each in found]
    terms = [term for term in again if term]
    style = [term for term in second.terms if term.cause.kind == "style" and term not in terms]
    model = replace(second.empty_model, terms=style + terms)
    return [
        bool(term and share.points * model.effect(term)[0] * term.lead.mean() > 0)
        for share, term in zip(found, again, strict=True)
    ]


def _on_other_half(cause: Trait | PromptSet, second: Analysis) -> Term | None:
    """None where the other half does not have it at all, which counts as a miss."""
    corpus = second.corpus
    if cause.kind in ("style", "category"):
        return next(
            (term for term in second.terms if (term.cause.kind, term.cause.name) == (cause.kind, cause.name)), None
        )
    if isinstance(cause, PromptSet):
        words = set(cause.name.split(", "))
        members = [each for each in second.prompts if words & set(WORD.findall(corpus.prompt_texts[each].lower()))]
        terms = second.terms_of([], [cause._replace(prompts=np.array(members, np.int64))])
    elif cause.kind == "phrase":
        values = np.array([cause.name.lower() in plain(answer).lower() for answer in corpus.answers], np.float64)
        terms = second.terms_of([Trait("phrase", cause.name, values, second.sides, second.voted)], [])
    else:
        outputs, place = corpus.answered(np.arange(len(corpus.answers))), PROPERTIES.index(cause.name)
        values = np.array([traits(each)[0][place] for each in outputs], np.float64)
        terms = second.terms_of([Trait("property", cause.name, values, second.sides, second.voted)], [])
    return next(iter(terms), None)
