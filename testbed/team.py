"""A simulated team: outputs of known quality, and voters who follow the Bradley-Terry model."""

import csv
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from scipy.special import expit

from arena.arenas.dataset import NONE, Dataset, Outputs, Votes
from arena.base.arrays import Floats, Ints
from arena.imports.table import File
from arena.media.text.style import TERMS
from arena.ratings.bradley_terry import CENTRE, POINTS_PER_LOG_ODDS
from arena.ratings.comparisons import comparisons_of
from arena.ratings.leaderboard import fit_of
from arena.records import A_WINS, B_WINS, WINNERS
from arena.voting.sampler import PairSampler

Pairing = Literal["uniform", "dealt"]
_VOTERS = 10  # Each holds a pair, so this many are dealt before their votes come in.
PAIRINGS: tuple[Pairing, ...] = ("uniform", "dealt")


def evenly_spaced(variants: int) -> Floats:
    return np.linspace(-1, 1, variants)


def name(variant: int) -> str:
    return f"v{variant:03}"


@dataclass(frozen=True)
class Team:
    """`quality` and `length` have an entry for each output, by variant and prompt."""

    quality: Floats
    length: Floats
    length_effect: float
    generator: np.random.Generator

    @classmethod
    def of(cls, strengths: Floats, prompts: int, generator: np.random.Generator, length_effect: float = 0) -> "Team":
        """An output's own noise is what makes the votes on one prompt agree."""
        shape = (len(strengths), prompts)
        quality = strengths[:, None] + generator.standard_normal(shape)
        return cls(quality, generator.lognormal(np.log(600), 0.5, shape).round(), length_effect, generator)

    def votes(self, count: int, pairing: Pairing) -> Votes:
        return self.uniform(count) if pairing == "uniform" else self.dealt(count)

    def uniform(self, count: int) -> Votes:
        """Any two variants, on any prompt."""
        return self.vote_on(*self.any_pairs(count), self.generator.integers(self.quality.shape[1], size=count))

    def any_pairs(self, count: int) -> tuple[Ints, Ints]:
        variants = len(self.quality)
        a = self.generator.integers(variants, size=count)
        return a, (a + self.generator.integers(1, variants, size=count)) % variants

    def dealt(self, count: int, *, question: tuple[int, int] | None = None, after: Votes | None = None) -> Votes:
        """As the server does it: two variants from the sampler, on the prompt where they were seen least."""
        variants = len(self.quality)
        wins, seen = np.zeros((variants, variants)), self.exposures(after or Votes.none())
        _tally(wins, after or Votes.none())
        rounds = []
        for cast in range(0, count, _VOTERS):
            sampler = PairSampler(wins, np.ones(variants, dtype=bool), question)
            draws = [sampler.draw(self.generator) for _ in range(min(_VOTERS, count - cast))]
            a, b = np.array([(draw.first, draw.second) for draw in draws if draw]).T
            rounds.append(self.vote_on(a, b, self.least_seen(a, b, seen)))
            _tally(wins, rounds[-1])
        return Votes.joined(rounds)

    def exposures(self, votes: Votes) -> Floats:
        seen = np.zeros(self.quality.shape)
        np.add.at(seen, (votes.a, votes.prompt), 1)
        np.add.at(seen, (votes.b, votes.prompt), 1)
        return seen

    def least_seen(self, a: Ints, b: Ints, seen: Floats) -> Ints:
        """A prompt for each pair, by lot among the least seen. Adds the pairs to `seen`."""
        prompts = []
        lots = self.generator.random((len(a), seen.shape[1]))
        for first, second, lot in zip(a.tolist(), b.tolist(), lots, strict=True):
            prompts.append(prompt := (seen[first] + seen[second] + lot).argmin())
            seen[first, prompt] += 1
            seen[second, prompt] += 1
        return np.array(prompts)

    def vote_on(self, a: Ints, b: Ints, prompt: Ints) -> Votes:
        length_a, length_b = self.length[a, prompt], self.length[b, prompt]
        longer = (length_a - length_b) / (length_a + length_b + 1)
        chance = expit(self.quality[a, prompt] - self.quality[b, prompt] + self.length_effect * longer)
        count = len(a)
        return Votes(
            a=a,
            b=b,
            winner=np.where(self.generator.random(count) < chance, A_WINS, B_WINS),
            prompt=prompt,
            sample_a=np.zeros(count, np.int64),
            sample_b=np.zeros(count, np.int64),
            voter=np.full(count, NONE),
            automatic=np.zeros(count, bool),
            derived=np.zeros(count, bool),
            time=np.full(count, np.nan),
        )

    def dataset(self, votes: Votes) -> Dataset:
        variant, prompt = np.indices(self.quality.shape).reshape(2, -1)
        style = np.zeros((len(variant), len(TERMS)))
        style[:, TERMS.index("length")] = self.length.ravel()
        return Dataset(
            criterion="overall",
            variants=[name(variant) for variant in range(len(self.quality))],
            votes=votes,
            outputs=Outputs(variant=variant, prompt=prompt, sample=np.zeros_like(variant), style=style),
        )


def ratings(dataset: Dataset, *, style: bool) -> Floats:
    strengths = fit_of(comparisons_of(dataset, style=style)).strengths
    return CENTRE + POINTS_PER_LOG_ODDS * (strengths - float(strengths.mean()))


def true_ratings(strengths: Floats, generator: np.random.Generator, length_effect: float = 0) -> Floats:
    """What the board would say after a million votes on 200,000 prompts."""
    team = Team.of(strengths, 200_000, generator, length_effect)
    return ratings(team.dataset(team.uniform(1_000_000)), style=bool(length_effect))


def _tally(wins: Floats, votes: Votes) -> None:
    np.add.at(wins, (votes.a, votes.b), votes.score)
    np.add.at(wins, (votes.b, votes.a), 1 - votes.score)


def outputs_file(folder: Path, team: Team) -> File:
    def text(length: float) -> str:
        headers, items, bold = map(int, team.generator.poisson(2, 3))
        return ("# Title\n" * headers + "- item\n" * items + "**bold** " * bold).ljust(int(length), "x")

    rows = (
        (f"q{prompt}", f"Question {prompt}", name(variant), text(length))
        for (variant, prompt), length in np.ndenumerate(team.length)
    )
    return _csv(folder / "outputs.csv", ("prompt_id", "prompt", "variant", "output"), rows)


def votes_file(folder: Path, team: Team, count: int) -> File:
    votes, voters = team.uniform(count), team.generator.integers(50, size=count)
    rows = (
        (f"q{prompt}", name(a), name(b), WINNERS[winner], f"voter{voter}")
        for prompt, a, b, winner, voter in zip(votes.prompt, votes.a, votes.b, votes.winner, voters, strict=True)
    )
    return _csv(folder / f"{count}-votes.csv", ("prompt_id", "variant_a", "variant_b", "winner", "voter"), rows)


def _csv(path: Path, header: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> File:
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(header)
        writer.writerows(rows)
    return File(path.name, path)


def grid(shape: tuple[int, int], cells: Iterable[int]) -> dict[str, dict[str, str]]:
    """The factors of variants that take these cells of a grid, counted row by row."""
    places = (divmod(cell, shape[1]) for cell in cells)
    return {name(n): {"model": f"m{row}", "template": f"t{column}"} for n, (row, column) in enumerate(places)}
