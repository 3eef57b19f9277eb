"""Verdicts for a team with three voted variants and 200 votes, on the public sets (real votes).

Each other variant is a newcomer, set against each voted one. The truth is the raw fit on all of a set's votes.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, permutations

import numpy as np
from msgspec.structs import replace

from arena.arenas.dataset import Votes
from arena.base.arrays import Ints, rows_by_label
from arena.evaluator.card import accuracy
from arena.evaluator.prediction import newcomers_of
from arena.evaluator.ratings import Scale
from arena.evaluator.scorer import TrainingVotes
from arena.evaluator.structs import Corpus, PairForecast, outputs_of
from arena.evaluator.training import train
from arena.judges.judgments import opinion_of
from arena.ratings.bradley_terry import POINTS_PER_LOG_ODDS
from arena.records import TIE
from arena.verdicts.decision import OfOutputs, verdict_of
from arena.verdicts.structs import Verdict
from benchmarks.evaluator.sets import Options
from testbed.checkpoints import BROKEN, SOUND, Change, changed
from testbed.hidden_variants import Row, judge_votes

# The constants in `arena/evaluator/calibration.py` were fitted on these. The other sets check them.
CALIBRATED_ON = ("mtbench", "summeval", "llmfao", "evouna-nq", "wmt23-zhen", "avt-images-appeal")
VOTES, ASKED = 200, 40
_MAX_PAIRS = 40  # In one draw, since `llmfao` has hundreds.


@dataclass(frozen=True)
class Case:
    truth: float
    predicted: Verdict
    after_votes: Verdict | None  # None where the set has too few votes on the two.


def verdicts(options: Options) -> Iterator[Row]:
    """A group's figures give each of its sets the same weight."""
    groups: defaultdict[str, list[list[Case]]] = defaultdict(list)
    for name, corpus in options.corpora():
        drawn = [_drawn(corpus, draw) for draw in range(options.draws)]
        cases = [case for _, _, found in drawn for case in found]
        right, trusted = (100 * np.mean([each[place] for each in drawn]) for place in (0, 1))
        yield {"Set": name, "Accuracy": f"{right:.1f}", "Trusted": f"{trusted:.0f}"} | _figures([cases])
        if corpus.dataset.medium.is_prose:
            groups["text, calibrated on" if name.startswith(CALIBRATED_ON) else "text, checked on"].append(cases)
            groups["all text"].append(cases)
        groups["all"].append(cases)
    for name, sets in groups.items():
        yield {"Set": f"**{name}**", "Accuracy": "", "Trusted": ""} | _figures(sets)


def with_a_judge(options: Options) -> Iterator[Row]:
    for name, corpus in options.corpora():
        for path in sorted(options.folder(name).glob("*_votes.jsonl")):
            opinion = opinion_of(judge_votes(corpus, path), outputs_of(corpus))
            judged = replace(corpus, opinions={path.stem: opinion})
            alone, helped = (
                np.mean([_drawn(each, draw, 0)[0] for draw in range(options.draws)]) for each in (corpus, judged)
            )
            yield {"Set": name, "Judge": path.stem, "Alone": f"{100 * alone:.1f}", "With it": f"{100 * helped:.1f}"}


def breakage(options: Options) -> Iterator[Row]:
    """Each variant within 100 points of another, as it is. And up to three as baselines, against changed copies."""
    for name, corpus in options.corpora():
        names, chance = corpus.dataset.variants, np.random.default_rng(0)
        truth = POINTS_PER_LOG_ODDS * Scale.of(corpus.dataset, style=False).strengths
        corpus = replace(corpus, dataset=replace(corpus.dataset, votes=Votes.none()))
        close = [(a, b) for a, b in permutations(range(len(names)), 2) if abs(truth[a] - truth[b]) <= 100]
        close = [close[place] for place in chance.permutation(len(close))[:200]]
        real = [_is_broken(corpus, names[a], names[b]) for a, b in close]
        row = {"Set": name, "Real variants called broken": f"{sum(real)} of {len(real)}"}
        baselines = [names[each] for each in np.argsort(-truth)[:3]] if corpus.dataset.medium.is_prose else []
        tried = [(label, each, share) for label in BROKEN for each in baselines for share in (1, 0.2)]
        missed = [
            f"{label} ({share:.0%})"
            for label, each, share in tried
            if not _is_broken(_with_copy(corpus, each, BROKEN[label], share), "copy", each)
        ]
        restyled = [(label, each) for label in SOUND for each in baselines]
        accused = [
            label for label, each in restyled if _is_broken(_with_copy(corpus, each, SOUND[label], 1), "copy", each)
        ]
        near_copies = [
            _with_copy(corpus, each, SOUND["preamble"], share) for each in baselines[:1] for share in (0, 0.03)
        ]
        passed = [
            verdict_of(each.dataset, "copy", baselines[0], OfOutputs(each), margin=20).verdict for each in near_copies
        ]
        yield row | {
            "Broken copies failed": f"{len(tried) - len(missed)} of {len(tried)}",
            "Missed": ", ".join(missed),
            "Restyled copies called broken": f"{len(accused)} of {len(restyled)} {', '.join(accused)}",
            "Copies with 0 and 3% changed": ", ".join(passed),
        }


def _team(corpus: Corpus, chance: np.random.Generator) -> tuple[Ints, Ints]:
    """The voted variants and their votes. There are more than three where no three have so many votes."""
    votes, variants = corpus.dataset.votes, len(corpus.dataset.variants)
    for attempt in count():
        team = chance.choice(variants, min(3, variants - 1) + attempt // 20, replace=False)
        if len(among := np.flatnonzero(np.isin(votes.a, team) & np.isin(votes.b, team))) >= VOTES:
            break
    return team, chance.permutation(among)[:VOTES]


def _drawn(corpus: Corpus, draw: int, max_pairs: int = _MAX_PAIRS) -> tuple[float, bool, list[Case]]:
    """One evaluator scores all newcomers, which cannot affect each other."""
    chance, everything, names = np.random.default_rng(draw), corpus.dataset, corpus.dataset.variants
    team, known = _team(corpus, chance)
    seen = replace(corpus, dataset=replace(everything, votes=everything.votes.where(known)))
    evaluator = train(seen)
    scored = newcomers_of(evaluator, seen).scored
    across = np.isin(everything.votes.a, team) != np.isin(everything.votes.b, team)
    exam = TrainingVotes.of(everything.votes.where(across), everything.outputs)
    truth = POINTS_PER_LOG_ODDS * Scale.of(everything, style=False).strengths

    def case(new: int, old: int) -> Case:
        rows = everything.rows_of((names[new], names[old]))
        outputs = OfOutputs(seen.where(rows), PairForecast(scored.where(rows), evaluator.card, [names[new]], []))

        def verdict(*more: Votes) -> Verdict:
            dataset = replace(seen.dataset, votes=Votes.joined([seen.dataset.votes, *more]))
            return verdict_of(dataset, names[new], names[old], outputs, style=False, checks=False)

        asked = _asked_votes(corpus, new, old, chance)
        return Case(truth[new] - truth[old], verdict(), verdict(asked) if asked else None)

    pairs = [(new, old) for new in np.setdiff1d(np.arange(len(names)), team) for old in team]
    cases = [case(*pairs[place]) for place in chance.permutation(len(pairs))[:max_pairs]]
    return accuracy(scored.raw[exam.a] - scored.raw[exam.b], exam.share) or 0.0, evaluator.card.trusted, cases


def _asked_votes(corpus: Corpus, new: int, old: int, chance: np.random.Generator) -> Votes | None:
    """As the link deals them: the least seen prompt first, and identical outputs as automatic ties."""
    votes, outputs = corpus.dataset.votes, outputs_of(corpus)
    votes = votes.where(chance.permutation(np.flatnonzero(np.isin(votes.a, (new, old)) & np.isin(votes.b, (new, old)))))
    turn = np.zeros(len(votes), np.int64)
    for rows in rows_by_label(votes.prompt).values():
        turn[rows] = np.arange(len(rows))
    votes = votes.where(np.argsort(turn, kind="stable"))
    met = TrainingVotes.of(votes, outputs)
    same = np.array(
        [corpus.answers[a].strip() == corpus.answers[b].strip() for a, b in zip(met.a, met.b, strict=True)], bool
    )
    if len(met) < len(votes) or (~same).sum() < ASKED:
        return None
    votes = replace(votes, automatic=same, winner=np.where(same, TIE, votes.winner))
    return votes.where(np.cumsum(~same) <= ASKED)


def _figures(sets: list[list[Case]]) -> Row:
    def mean(values: list[list[float]]) -> float:
        """Of the sets that have any."""
        return float(np.mean([np.mean(each) for each in values if each] or [np.nan]))

    def sign(verdict: Verdict) -> int:
        return {"better": 1, "worse": -1, "undecided": 0}[verdict.verdict]

    def called(stage: str) -> tuple[str, str]:
        known = [[(c.truth, sign(v)) for c in cases if (v := getattr(c, stage))] for cases in sets]
        weighed = [(truth, call, 1 / len(each)) for each in known for truth, call in each]
        large, calls = [each for each in weighed if abs(each[0]) >= 100], [each for each in weighed if each[1]]
        shares = (
            sum(weight * (truth * call * side > 0) for truth, call, weight in among) / sum(each[2] for each in among)
            if among
            else None
            for among, side in ((large, 1), (calls, -1))
        )
        power, wrong = ("–" if share is None else f"{100 * share:.0f}" for share in shares)
        return power, wrong

    with_interval = [[c for c in cases if c.predicted.difference is not None] for cases in sets]
    held = mean([[c.predicted.low <= c.truth <= c.predicted.high for c in cases] for cases in with_interval])
    error = mean([[abs(c.predicted.difference - c.truth) for c in cases] for cases in with_interval])
    reach = mean([[(c.predicted.high - c.predicted.low) / 2 for c in cases] for cases in with_interval])
    (power, wrong), (later_power, later_wrong) = called("predicted"), called("after_votes")
    return {
        "Held": f"{100 * held:.0f}",
        "Reach / error": f"{reach:.0f} / {error:.0f}",
        "Called": power,
        "Wrong": wrong,
        f"Called, {ASKED} votes": later_power,
        f"Wrong, {ASKED} votes": later_wrong,
    }


def _is_broken(corpus: Corpus, candidate: str, baseline: str) -> bool:
    return verdict_of(corpus.dataset, candidate, baseline, OfOutputs(corpus), source="checks").verdict == "worse"


def _with_copy(corpus: Corpus, baseline: str, change: Change, share: float) -> Corpus:
    """The baseline alone, beside a changed copy of it. A copy with no outputs at all cannot be imported."""
    own = corpus.where(corpus.dataset.rows_of([baseline]))
    texts = changed(own.answers, change, share)
    if not any(each is not None for each in texts):
        texts[0] = own.answers[0]
    kept = np.flatnonzero([each is not None for each in texts])
    both = own.where(np.append(np.arange(len(texts)), kept))
    outputs = replace(outputs_of(both), variant=np.repeat([0, 1], [len(texts), len(kept)]))
    dataset = replace(both.dataset, variants=[baseline, "copy"], outputs=outputs)
    return replace(both, dataset=dataset, answers=own.answers + [texts[row] for row in kept])
