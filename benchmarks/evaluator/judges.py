"""What does a judge add to the evaluator?"""

from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from arena.base.arrays import Floats
from arena.evaluator.structs import Corpus, outputs_of
from arena.judges.judgments import opinion_of
from benchmarks.evaluator.hidden import VOTES
from benchmarks.evaluator.sets import Options
from testbed.hidden_variants import Row, figures, judge_votes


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


def _judged(options: Options) -> Iterator[tuple[str, Corpus, Floats]]:
    for name, corpus in options.corpora():
        if (path := options.folder(name) / "gpt4_votes.jsonl").exists():
            yield name, corpus, opinion_of(judge_votes(corpus, path), outputs_of(corpus))
