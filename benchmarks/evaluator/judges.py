"""What does a judge add: to the evaluator, and to people's standings?"""

from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from arena.base.arrays import Floats
from arena.evaluator.judged import combined_with_judges
from arena.evaluator.measures import outputs_of
from arena.evaluator.structs import Corpus
from arena.judges.judgments import opinion_of
from arena.ratings.leaderboard import board_of
from arena.ratings.structs import Standings
from benchmarks.evaluator.combining import against_votes_alone
from benchmarks.evaluator.hidden import VOTES
from benchmarks.evaluator.sets import SETS, Options
from testbed.hidden_variants import Row, figures, with_votes
from testbed.newcomers import simulated, true_rating
from testbed.reading import read_corpus

_DRAWS = 200
_RUNS = 1000


def as_a_signal(options: Options) -> Iterator[Row]:
    """The hidden-variant test. The judge has seen the hidden variants' outputs, as it would a newcomer's."""
    for name, corpus, gpt4 in _judged(options):
        random = np.random.default_rng(0)
        judges = {
            "none": {},
            "GPT-4": {"GPT-4": gpt4},
            "GPT-4, on half the prompts": {"GPT-4": np.where(outputs_of(corpus).prompt % 2, gpt4, np.nan)},
            "GPT-4, reversed": {"GPT-4": -gpt4},
            "random numbers": {"noise": random.standard_normal(len(gpt4))},
        }
        for votes in (200, VOTES):
            for judge, opinions in judges.items():
                row = figures(replace(corpus, opinions=opinions), votes, options.draws)
                wanted = {key: row[key] for key in ("Evaluator", "Error / average's", "Spearman")}
                yield {"Set": name, "Votes": f"{votes:,}", "Judge": judge, **wanted}


def worth(options: Options) -> Iterator[Row]:
    """Raw ratings from votes drawn with replacement, against those from all votes."""
    for name, corpus, gpt4 in _judged(options):
        truth = _columns(board_of(corpus.snapshot, style=False).standings)[0]
        for votes in (200, VOTES):
            random, errors, widths = np.random.default_rng(0), [], []
            for _ in range(_DRAWS):
                seen = with_votes(corpus, random.integers(len(corpus.snapshot.votes), size=votes)).snapshot
                both = board_of(seen, style=False).standings, combined_with_judges(seen, {"GPT-4": gpt4}, style=False)
                if not both[0].unrated:
                    ratings, width = np.transpose([_columns(each) for each in both], (1, 0, 2))
                    errors.append(np.square(ratings - truth).mean(axis=1))
                    widths.append(width.mean(axis=1))
            (alone, together), width = np.mean(errors, axis=0), np.mean(widths, axis=0)
            yield {
                "Set": name,
                "Votes": f"{votes:,}",
                "Error, votes alone": f"{alone**0.5:.1f}",
                "Error, combined": f"{together**0.5:.1f}",
                "Worth": f"{alone / together - 1:+.0%} votes",
                "Width against votes alone": f"{width[1] / width[0]:.2f}",
            }


def coverage(_: Options) -> Iterator[Row]:
    """Simulated votes, and a judge that puts one variant 200 points too high."""
    truth = true_rating()
    for prompts, insight, seen in [
        (300, 0.9, 1),
        (300, 0.5, 1),
        (300, 0, 1),
        (300, -0.9, 1),
        (300, 0.9, 0.5),
        (20, 0.9, 1),
    ]:
        random, rows = np.random.default_rng(1), []
        for _run in range(_RUNS):
            snapshot, opinion = simulated(random, prompts, 300, 100, 200, insight)
            opinion[snapshot.outputs.prompt >= seen * prompts] = np.nan
            alone = board_of(snapshot, style=False).standings
            rows.append((combined_with_judges(snapshot, {"judge": opinion}, style=False), alone))
        yield {
            "Prompts": str(prompts),
            "Judged": f"{seen:.0%}",
            "Insight": f"{insight:.1f}",
            **against_votes_alone(rows, truth),
        }


def _judged(options: Options) -> Iterator[tuple[str, Corpus, Floats]]:
    for name, corpus in options.corpora():
        folder = options.data / SETS[name][0]
        if (folder / "gpt4_votes.jsonl").exists():
            verdicts = read_corpus(folder / "gpt4_votes.jsonl", folder / "outputs.jsonl")[0]
            assert verdicts.answers == corpus.answers
            yield name, corpus, opinion_of(verdicts.snapshot.votes, outputs_of(verdicts))


def _columns(standings: Standings) -> Floats:
    """Ratings and widths, in the order of the names."""
    rows = sorted(standings.standings, key=lambda row: row.variant)
    return np.transpose([(row.rating, row.high - row.low) for row in rows])
