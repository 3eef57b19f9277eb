"""Arenas of a team's size with nothing planted in them: simulated, or drawn from real votes."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Protocol

import numpy as np
from msgspec.structs import replace

from arena.arenas.dataset import Dataset, Outputs, Votes
from arena.audit.structs import AuditInputs
from arena.base.arrays import Floats, Ints
from arena.evaluator.structs import Corpus, Outcome
from arena.media.text.style import measure
from arena.ratings.intervals import Z_95
from arena.ratings.leaderboard import board_of
from arena.records import A_WINS, B_WINS, BOTH_BAD, TIE
from testbed.reading import read_corpus
from testbed.team import Team, evenly_spaced, name, ratings

Generator = np.random.Generator

VARIANTS, PROMPTS, VOTERS, VOTES = 8, 200, 8, 3000
CATEGORIES = ("code", "maths", "roleplay", "writing")

_TIE_BAND = 0.55  # Of perceived log-odds. About a fifth of the votes fall inside it.
_BENCHMARK_ERROR = 20  # Points.
_EVALUATOR_ERROR = 35  # Points, near what it has on the public sets.


class Source(Protocol):
    def __call__(self, generator: Generator) -> AuditInputs: ...


def simulated(
    generator: Generator,
    *,
    variants: int = VARIANTS,
    prompts: int = PROMPTS,
    votes: int = VOTES,
    voters: int = VOTERS,
    spread: float = 1,
    texts: dict[str, list[str]] | None = None,
) -> AuditInputs:
    """Voters differ in how busy and how sharp they are, and like long outputs. The judge is sharper than they are.

    `texts` holds real answers by prompt, for the checks that read them. They are dealt to the variants at random.
    """
    strengths = spread * generator.permutation(evenly_spaced(variants))
    verbosity = generator.lognormal(0, 0.15, (variants, 1))
    sharpness, busyness = generator.lognormal(0, 0.3, voters), generator.dirichlet(np.full(voters, 10))

    def team_on(count: int) -> Team:
        team = Team.of(strengths, count, generator, length_effect=1)
        team.length[:] *= verbosity
        return team

    def people_vote(team: Team, count: int) -> Dataset:
        voter = generator.choice(voters, count, p=busyness)
        return team.dataset(_cast(team, voter, sharpness[voter]))

    team = team_on(prompts)
    judge = _cast(team, np.zeros(votes, np.int64), np.full(votes, 1.5))
    truth = ratings(people_vote(team_on(10 * prompts), 10 * votes), style=True)
    corpus = _with_texts(people_vote(team, votes), generator, texts)
    return _furnished(corpus, judge, people_vote(team_on(prompts), votes), truth, generator)


def _cast(team: Team, voter: Ints, sharpness: Floats) -> Votes:
    votes = team.uniform(len(voter))
    (quality_a, length_a), (quality_b, length_b) = (
        (team.quality[side, votes.prompt], team.length[side, votes.prompt]) for side in (votes.a, votes.b)
    )
    lead = quality_a - quality_b + team.length_effect * (length_a - length_b) / (length_a + length_b + 1)
    seen = sharpness * lead + team.generator.logistic(size=len(voter))
    tie = np.where(np.maximum(quality_a, quality_b) < -1, BOTH_BAD, TIE)
    return replace(votes, winner=np.select([seen > _TIE_BAND, seen < -_TIE_BAND], [A_WINS, B_WINS], tie), voter=voter)


def _with_texts(dataset: Dataset, generator: Generator, texts: dict[str, list[str]] | None) -> Corpus:
    outputs = dataset.outputs
    assert outputs
    prompts = int(outputs.prompt.max()) + 1
    if texts is None:
        made_up = [generator.bytes(40).hex(" ", 3) for _ in range(prompts + len(outputs))]
        questions, answers = made_up[:prompts], made_up[prompts:]
    else:
        questions = [str(each) for each in generator.permutation(np.array(list(texts), object))[:prompts]]
        dealt = [generator.permutation(np.array(texts[question], object)) for question in questions]
        answers = [dealt[prompt][variant] for variant, prompt in zip(outputs.variant, outputs.prompt, strict=True)]
        outputs.style[:, 1:] = [measure(answer)[1:] for answer in answers]
    ids = {prompt: f"p{prompt}" for prompt in range(prompts)}
    return Corpus(dataset=dataset, answers=answers, prompt_texts=dict(enumerate(questions)), prompt_ids=ids)


class Sampled:
    """Draws a team's worth of variants, prompts and votes from a larger real set.

    The judge's votes are more of people's on the same prompts, and the other arena's are those on the other prompts.
    """

    def __init__(self, folder: Path) -> None:
        self._corpus, _ = read_corpus(folder / "votes.jsonl", folder / "outputs.jsonl")
        self._truth = ratings(self._corpus.dataset, style=True)

    def __call__(self, generator: Generator) -> AuditInputs:
        whole = self._corpus.dataset
        assert whole.outputs
        variant, prompt = (generator.permutation(len(each)) for each in (whole.variants, self._corpus.prompt_ids))
        votes, outputs = whole.votes.where(generator.permutation(len(whole.votes))), whole.outputs
        votes = replace(votes, a=variant[votes.a], b=variant[votes.b], prompt=prompt[votes.prompt])
        votes = votes.where(np.maximum(votes.a, votes.b) < VARIANTS)
        here, elsewhere = np.flatnonzero(votes.prompt < PROMPTS), np.flatnonzero(votes.prompt >= PROMPTS)

        rows = np.flatnonzero(variant[outputs.variant] < VARIANTS)
        dataset = Dataset(
            criterion=whole.criterion,
            variants=[name(each) for each in range(VARIANTS)],
            votes=votes.where(here[:VOTES]),
            outputs=Outputs(
                variant=variant[outputs.variant[rows]],
                prompt=prompt[outputs.prompt[rows]],
                sample=outputs.sample[rows],
                style=outputs.style[rows],
            ),
        )
        ids = {each: f"p{each}" for each in range(PROMPTS)}
        corpus = Corpus(
            dataset=dataset, answers=[self._corpus.answers[n] for n in rows], prompt_texts={}, prompt_ids=ids
        )
        other = replace(dataset, votes=votes.where(elsewhere[:VOTES]))
        truth = self._truth[np.argsort(variant)[:VARIANTS]]
        return _furnished(corpus, votes.where(here[VOTES : 2 * VOTES]), other, truth, generator)


def _furnished(corpus: Corpus, judge: Votes, elsewhere: Dataset, truth: Floats, generator: Generator) -> AuditInputs:
    """With everything that gives a check something to test, all of it innocent."""
    variants, votes, prompts = corpus.dataset.variants, corpus.dataset.votes, len(corpus.prompt_ids)
    voters = {voter: f"voter{voter}" for voter in range(votes.voter.max() + 1)}
    scores = 60 + (truth - truth.mean() + generator.normal(0, _BENCHMARK_ERROR, len(truth))) / 20
    return AuditInputs(
        corpus=corpus,
        voter_names=voters,
        seconds=generator.lognormal(np.log(20), 0.8, len(votes)),
        open_prompts=frozenset(generator.permutation(prompts)[: prompts // 2].tolist()),
        categories={prompt: CATEGORIES[prompt % len(CATEGORIES)] for prompt in range(prompts)},
        authors={variants[-1]: voters[0], variants[-2]: voters[len(voters) - 1]},
        judges={"judge": judge},
        predictions=_predictions(corpus.dataset, truth, generator),
        tries=len(variants),
        benchmarks={"exam": dict(zip(variants, scores.tolist(), strict=True))},
        other_arenas={"other": board_of(elsewhere).standings},
    )


def _predictions(dataset: Dataset, truth: Floats, generator: Generator) -> list[Outcome]:
    """Of the first two variants. They are simulated, with honest intervals."""
    rows = {row.variant: row for row in board_of(dataset).standings.standings}
    predicted = 1000 + truth[:2] - truth.mean() + generator.normal(0, _EVALUATOR_ERROR, 2)
    margin = Z_95 * _EVALUATOR_ERROR
    return [
        Outcome(
            variant=row.variant,
            version=1,
            trusted=True,
            made_at=datetime(2025, 1, 1, tzinfo=UTC),
            predicted_then=rating,
            predicted=rating,
            predicted_low=rating - margin,
            predicted_high=rating + margin,
            rating=row.rating,
            low=row.low,
            high=row.high,
            votes=row.votes,
            held=abs(rating - row.rating) <= margin,
        )
        for row, rating in zip(map(rows.__getitem__, dataset.variants[:2]), predicted.tolist(), strict=True)
    ]
