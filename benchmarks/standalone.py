"""A saved evaluator, fitted on half of each set's prompts, and tried on the others. (Real votes.)"""

import time
from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from arena.base.arrays import Floats, rows_by_label
from arena.evaluator import standalone
from arena.evaluator.card import accuracy, best_simple_rule
from arena.evaluator.scorer import TrainingVotes
from arena.evaluator.standalone import Standalone
from arena.evaluator.structs import Corpus, outputs_of
from arena.media.medium import Answered
from arena.media.text import alterations
from arena.media.text.medium import TEXT
from arena.scoring import Evaluator
from benchmarks.evaluator.sets import SETS
from benchmarks.evaluator.sets import Options as Sets
from benchmarks.figures import Figure, Options, figure
from testbed.planted import records
from testbed.rig import Skipped

_MAX_VOTES = 1200
_SIZES = 2, 4, 8, 16


def measure(options: Options) -> Iterator[Figure]:
    if not options.data:
        raise Skipped("it needs --data.")
    generator, wins = np.random.default_rng(options.seed), []
    names = [name for name in SETS if not name.startswith(("avt", "speech"))]
    for name, corpus in Sets(options.data, names, 1, None).corpora():
        votes, outputs = corpus.dataset.votes, outputs_of(corpus)
        seen = generator.permutation(np.unique(outputs.prompt))[::2]
        known = votes.where(generator.permutation(np.flatnonzero(np.isin(votes.prompt, seen)))[:_MAX_VOTES])
        training = replace(corpus, dataset=replace(corpus.dataset, votes=known))
        model = standalone.fit(training.where(np.flatnonzero(np.isin(outputs.prompt, seen))))
        rest = corpus.where(np.flatnonzero(~np.isin(outputs.prompt, seen)))
        answered = rest.answered(np.arange(len(rest.answers)))
        scores, exam = _scores(model, answered), TrainingVotes.of(votes, outputs_of(rest))
        own, rule = accuracy(scores[exam.a] - scores[exam.b], exam.share), best_simple_rule(outputs_of(rest), exam)[1]
        wins.append((own or 0) > (rule or 0))
        cut = _scores(model, [each._replace(answer=alterations.cut_off(each.answer)) for each in answered])
        yield Figure(f"{name}: accuracy, simple rule, card", f"{own:.1%} {rule:.1%} {model.card.accuracy:.1%}")
        yield Figure("  a cut-off copy scores lower", f"{np.mean((cut < scores)[scores > scores.min()]):.0%}")
        yield Figure(f"  the best of {_SIZES} beats a random output", _best_of(rest, exam, scores, generator))
        if name == "mtbench":
            texts = (records(options.data / name / "outputs.jsonl") * 2)[:1000]
            began = time.perf_counter()
            Evaluator(model).score(texts)
            yield figure("  scoring 1,000 texts", time.perf_counter() - began, "{:.1f} s", most=2)
    yield figure(
        f"sets on which it beats the simple rule, of {len(wins)}", sum(wins), "{:.0f}", least=len(wins) // 2 + 1
    )


def _scores(model: Standalone, outputs: list[Answered]) -> Floats:
    measured = (each._replace(style=np.array(TEXT.measure(each.answer).style, np.float64)) for each in outputs)
    return np.array([model.score(each, TEXT.describe(TEXT.plain(each.answer), each.task)) for each in measured])


def _best_of(corpus: Corpus, exam: TrainingVotes, scores: Floats, generator: np.random.Generator) -> str:
    """The win rate of the chosen output, in people's own votes on it. The n are drawn from the prompt's variants."""
    sides, size = np.append(exam.a, exam.b), len(scores)
    votes, won = np.bincount(sides, minlength=size), np.bincount(sides, np.append(exam.share, 1 - exam.share), size)
    pools = [rows[votes[rows] > 0] for rows in rows_by_label(outputs_of(corpus).prompt).values()]
    rates = []
    for n in (n for n in _SIZES if 2 * sum(len(pool) >= n for pool in pools) >= len(pools)):
        drawn = (generator.choice(pool, n, replace=False) for pool in pools if len(pool) >= n for _ in range(30))
        chosen = [rows[scores[rows].argmax()] for rows in drawn]
        rates.append(f"{np.mean(won[chosen] / votes[chosen]):.0%}")
    return " ".join(rates)
