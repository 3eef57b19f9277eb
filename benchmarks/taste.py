"""Personal ratings against the team's, their intervals, and the search for camps (simulated and real votes)."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from arena.analysis import evaluator
from scipy.special import expit

from arena.arenas.dataset import Dataset
from arena.base.arrays import Floats
from arena.evaluator import prediction, training
from arena.evaluator.structs import Corpus
from arena.ratings.comparisons import output_rows
from arena.ratings.leaderboard import board_of
from arena.taste.camps import camps_of
from arena.taste.newcomers import PersonalEvaluator
from arena.taste.personal import taste_of
from benchmarks.figures import Figure, Options, figure
from testbed.reading import read_corpus
from testbed.rig import Skipped
from testbed.tastes import DISAGREEMENTS, Generator, SimulatedVoters, accuracy, cross_validated, log_loss
from testbed.team import Team

_NEWCOMERS = 6
_REAL_SETS = {
    "mtbench": [None],
    "llmfao": [None],
    "tulu": [None],
    "summeval": ["coherence", "relevance"],
    "wmt23-zhen": [None],
}


def measure(options: Options) -> Iterator[Figure]:
    for part in (_held_out_votes, _hidden_variants, _coverage, _splits, _speed):
        yield from part(np.random.default_rng(options.seed))
    if not options.data:
        raise Skipped("the rest needs real votes. Pass --data FOLDER, laid out as docs/benchmarks.md describes.")
    yield from _real_votes(options.data, np.random.default_rng(options.seed))


def _gain(case: str, accuracies: Floats, *, has_target: bool) -> Iterator[Figure]:
    of_team, personal = np.mean(accuracies, axis=0)
    yield Figure(f"{case}: team / personal", f"{of_team:.1f} / {personal:.1f}")
    yield figure(f"{case}: gain", personal - of_team, "{:.1f}", least=10 if has_target else -np.inf)


def _held_out_votes(generator: Generator) -> Iterator[Figure]:
    for name, votes_each in [*((name, 100) for name in DISAGREEMENTS), ("wide split", 20)]:
        accuracies = []
        for _ in range(20):
            dataset = SimulatedVoters.of(DISAGREEMENTS[name], generator).dataset(votes_each)
            accuracies.append([accuracy(dataset.votes, each) for each in cross_validated(dataset, generator)])
        has_target = (name, votes_each) == ("wide split", 100)
        yield from _gain(f"held out, {name}, {votes_each} each", np.array(accuracies), has_target=has_target)


def _hidden_variants(generator: Generator) -> Iterator[Figure]:
    for name in ("wide split", "mild split"):
        disagreement = DISAGREEMENTS[name]
        runs = np.array(
            [_on_newcomers(SimulatedVoters.of(disagreement, generator, variants=8 + _NEWCOMERS)) for _ in range(8)]
        )
        yield from _gain(f"hidden, {name}, by outputs", runs[:, :2], has_target=name == "wide split")
        yield from _gain(f"hidden, {name}, by ratings", runs[:, 2:4], has_target=False)
        yield figure(f"hidden, {name}, knowing all but the likings", runs[:, 4].mean(), "{:.1f}")


def _on_newcomers(simulated: SimulatedVoters) -> list[float]:
    """Accuracies on votes between two variants that nobody had voted on.

    The team's and the voter's by the two outputs, then both by the raw ratings alone, and last what is within reach.
    """
    team = simulated.answering(50)
    votes = simulated.votes(team, simulated.everyone(1000))
    among_voted = votes.where(np.minimum(votes.a, votes.b) >= _NEWCOMERS)
    early = np.arange(len(among_voted)) - np.searchsorted(among_voted.voter, among_voted.voter) < 100
    corpus = _written_out(team, dataset := team.dataset(among_voted.where(early)))
    trained = training.train(corpus)
    board, scores = prediction.predict(trained, corpus, style=False), evaluator.score(trained, corpus)

    hidden = votes.where(np.maximum(votes.a, votes.b) < _NEWCOMERS)
    first, second = output_rows(hidden, dataset.outputs)
    by_outputs, by_ratings = np.tile(scores[first] - scores[second], (2, 1)), np.zeros((2, len(hidden)))
    for voter in range(len(simulated.leanings)):
        own, personal = hidden.voter == voter, PersonalEvaluator.of(dataset, dataset.outputs, scores, voter)
        by_outputs[1, own] += personal.traits.between(first[own], second[own]) @ personal.deviation.mean
        taste = taste_of(dataset, voter, style=False, scores=scores, team=board)
        rows = sorted(taste.ratings, key=lambda row: row.variant)
        ratings = np.array([(row.team.rating, row.personal.rating) for row in rows])
        by_ratings[:, own] = (ratings[hidden.a[own]] - ratings[hidden.b[own]]).T
    likings = simulated.leanings[hidden.voter] * (simulated.likings[hidden.a] - simulated.likings[hidden.b])
    within_reach = simulated.log_odds(team, hidden) - likings
    return [accuracy(hidden, each) for each in (*by_outputs, *by_ratings, within_reach)]


def _written_out(team: Team, dataset: Dataset) -> Corpus:
    """Texts for the evaluator to read, shortened in proportion. The better an output, the more sound words it has."""
    sound, unsound = ["clear", "exact", "right", "proof", "cited"], ["vague", "maybe", "wrong", "stuff", "guess"]
    answers = []
    for quality, length in zip(team.quality.ravel(), team.length.ravel(), strict=True):
        chances = np.repeat([expit(quality), expit(-quality)], 5) / 5
        answers.append(" ".join(team.generator.choice(sound + unsound, int(length) // 30 + 1, p=chances)))
    prompts = {prompt: f"Question {prompt}" for prompt in range(team.quality.shape[1])}
    return Corpus(dataset=dataset, answers=answers, prompt_texts=prompts, prompt_ids=prompts)


def _coverage(generator: Generator) -> Iterator[Figure]:
    cases = [(name, 100, 50) for name in ("no split", "wide split", "mild split", "tastes by degrees")]
    for name, votes_each, prompts in [*cases, ("wide split", 20, 50), ("no split", 400, 15), ("mild split", 400, 15)]:
        held, held_length, differs = [], [], []
        for _ in range(100):
            simulated = SimulatedVoters.of(DISAGREEMENTS[name], generator)
            taste, endless = taste_of(simulated.dataset(votes_each, prompts), 0), simulated.answering(10_000)
            truth = board_of(endless.dataset(simulated.votes(endless, np.zeros(50_000, np.int64)))).standings
            true, length = {row.variant: row.rating for row in truth.standings}, taste.style[0].personal
            held += [row.personal.low <= true[row.variant] <= row.personal.high for row in taste.ratings]
            held_length.append(length.low <= truth.style["length"].effect <= length.high)
            differs += [row.differs for row in taste.ratings]
        case = f"{name}, {votes_each} each, {prompts} prompts"
        yield figure(f"coverage, {case}", np.mean(held), "{:.1%}", least=0.93)
        yield figure(f"coverage of the length effect, {case}", np.mean(held_length), "{:.0%}")
        yield figure(f"said to differ, {case}", np.mean(differs), "{:.1%}", most=0.05 if name == "no split" else np.inf)


def _splits(generator: Generator) -> Iterator[Figure]:
    cases = [(name, 100, 50) for name in DISAGREEMENTS]
    for name, votes_each, prompts in [*cases, ("no split", 400, 15), ("no split", 10, 50), ("wide split", 20, 50)]:
        verdicts: Counter[str] = Counter()
        rightly_placed, agreed = [], name == "no split" and votes_each >= 100
        for _ in range(runs := 200 if agreed else 40):
            simulated = SimulatedVoters.of(DISAGREEMENTS[name], generator)
            names = {voter: str(leaning) for voter, leaning in enumerate(simulated.leanings)}
            found = camps_of(simulated.dataset(votes_each, prompts), names)
            verdicts[found.verdict] += 1
            for camp in found.camps:
                rightly_placed += [voter == max(camp.voters, key=camp.voters.count) for voter in camp.voters]
        case = f"{name}, {votes_each} each, {prompts} prompts"
        shares = (f"{verdicts[verdict] / runs:.1%}" for verdict in ("split", "no_split", "cannot_tell"))
        yield Figure(f"split / no split / cannot tell: {case}", " / ".join(shares))
        if agreed:
            yield figure(f"says no split: {case}", verdicts["no_split"] / runs, "{:.1%}", least=0.95)
        elif name != "no split" and DISAGREEMENTS[name].minority and rightly_placed:
            yield figure(f"in the right camp: {case}", np.mean(rightly_placed), "{:.1%}")


def _speed(generator: Generator) -> Iterator[Figure]:
    for variants, voters, votes_each in ((59, 124, 72), (50, 50, 2000), (1000, 50, 2000)):
        dataset = SimulatedVoters.of(DISAGREEMENTS["wide split"], generator, variants=variants, voters=voters).dataset(
            votes_each
        )
        case = f"{variants:,} variants, {voters} voters, {len(dataset.votes):,} votes"
        yield figure(f"one voter's taste: {case}", _seconds(taste_of, dataset, 0), "{:.2f} s")
        yield figure(f"camps: {case}", _seconds(camps_of, dataset, {}), "{:.2f} s")


def _seconds(function: Callable[..., object], *arguments: object) -> float:
    """Of processor time, which other work on the machine hardly changes."""
    began = time.process_time()
    function(*arguments)
    return time.process_time() - began


def _real_votes(data: Path, generator: Generator) -> Iterator[Figure]:
    for name, criteria in _REAL_SETS.items():
        for criterion in criteria:
            dataset = read_corpus(data / name / "votes.jsonl", data / name / "outputs.jsonl", criterion)[0].dataset
            case, votes = f"{name}, {dataset.criterion}", dataset.votes
            runs = [cross_validated(dataset, generator) for _ in range(3)]
            of_team, personal = np.mean([[log_loss(votes, each) for each in run] for run in runs], axis=0)
            yield figure(f"{case}: the team's log-loss", of_team, "{:.4f}")
            bound = of_team if name in ("mtbench", "llmfao") else np.inf
            yield figure(f"{case}: personal log-loss", personal, "{:.4f}", most=bound)
            of_team, personal = np.mean([[accuracy(votes, each) for each in run] for run in runs], axis=0)
            yield Figure(f"{case}: accuracy, team / personal", f"{of_team:.1f} / {personal:.1f}")
            camps = camps_of(dataset, {})
            yield Figure(f"{case}: {camps.sentences[0]}", camps.verdict)
