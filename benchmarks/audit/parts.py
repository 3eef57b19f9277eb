"""The audit's benchmarks. Each yields figures."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from arena.audit.consensus import agreement
from arena.audit.findings import Finding, Outcomes
from arena.audit.run import audit, check_votes
from arena.audit.structs import Thresholds
from arena.ratings.leaderboard import board_of
from benchmarks.figures import Figure, figure
from testbed.audit.arenas import Generator, Sampled, Source, simulated
from testbed.audit.content_faults import answers_of
from testbed.audit.faults import FAULTS, make_equal_tries
from testbed.audit.real import SETS, audit_inputs_of
from testbed.rig import Skipped
from testbed.team import Team, evenly_spaced, true_ratings

_TEAM_SIZED = "wmt23-zhen"  # The one public set with 8 variants, 200 prompts and 8 voters to draw on.


class Options(NamedTuple):
    data: Path | None
    generator: Generator
    runs: int

    def folder(self, name: str) -> Path:
        if self.data is None:
            raise Skipped("give the public sets' folder with --data or SHARED_DATA.")
        return self.data / name


def faults(options: Options) -> Iterator[Figure]:
    """How often a fault is found in a simulated arena."""
    return _found(simulated, options)


def real_faults(options: Options) -> Iterator[Figure]:
    """How often a fault is found among real votes."""
    yield from _found(Sampled(options.folder(_TEAM_SIZED)), options)


def _found(source: Source, options: Options) -> Iterator[Figure]:
    """Each arena takes every fault in turn, one at a time."""
    found: dict[str, list[bool]] = {case: [] for case in FAULTS}
    while due := [case for case, runs in found.items() if len(runs) < options.runs]:
        arena = source(options.generator)
        for case in due:
            if planted := FAULTS[case].plant(arena, options.generator):
                found[case].append(FAULTS[case].is_found(*planted))
    for case, fault in FAULTS.items():
        yield figure(f"{fault.kind}: {case}", np.mean(found[case]), "{:.1%}", least=fault.target)


def clean(options: Options) -> Iterator[Figure]:
    """How often the whole audit warns about a simulated arena with nothing wrong."""
    texts = answers_of(options.data / _TEAM_SIZED) if options.data else None
    audits = (audit(simulated(options.generator, texts=texts)) for _ in range(options.runs))
    return _warned("a team's size", audits)


def clean_votes(options: Options) -> Iterator[Figure]:
    """The same for the checks on votes alone, in arenas of other shapes."""
    for case, source in {
        "equal variants": partial(simulated, spread=0),
        "500 votes on 50 prompts": partial(simulated, prompts=50, votes=500),
        "10,000 votes by 30 voters on 20 prompts": partial(simulated, prompts=20, votes=10_000, voters=30),
    }.items():
        yield from _warned(case, (check_votes(source(options.generator), Thresholds()) for _ in range(options.runs)))


def _warned(case: str, audits: Iterable[Outcomes]) -> Iterator[Figure]:
    warned = [{each.kind for each in run if isinstance(each, Finding) and each.severity != "info"} for run in audits]
    yield figure(case, np.mean([bool(kinds) for kinds in warned]), "{:.1%}", most=0.1)
    for kind, runs in Counter(kind for kinds in warned for kind in kinds).most_common():
        yield figure(f"    {kind}", runs / len(warned), "{:.1%}")


def selection(options: Options) -> Iterator[Figure]:
    """How far the best of 8 equal checkpoints is overrated (simulated)."""
    shown, corrected = [], []
    for _ in range(options.runs):
        audited, _ = make_equal_tries(simulated(options.generator), options.generator)
        found = check_votes(audited, Thresholds(), ["many_tries"])
        shown.append(board_of(audited.corpus.dataset).standings.standings[0].rating)
        corrected.append(found[0].evidence.chart[1].value if found and isinstance(found[0], Finding) else shown[-1])
    yield figure("on the standings", np.mean(shown) - 1000, "{:.1f} points")
    yield figure("corrected, where the audit offers that", np.mean(corrected) - 1000, "{:.1f} points")


def capped(options: Options) -> Iterator[Figure]:
    """How often a 95% interval holds the true rating, when one of 8 voters casts 70% of 3,000 simulated votes."""
    generator, strengths = options.generator, evenly_spaced(8)
    truth = true_ratings(strengths, generator, length_effect=2)
    for prompts, cap in ((200, None), (200, 0.25), (200, 0.05), (20, 0.25)):
        held = []
        for _ in range(options.runs):
            team = Team.of(strengths, prompts, generator, length_effect=2)
            voter = generator.choice(8, 3000, p=[0.7, 0.1, 0.08, 0.05, 0.03, 0.02, 0.01, 0.01])
            dataset = replace(team.dataset(replace(team.uniform(3000), voter=voter)), voter_cap=cap)
            rows = sorted(board_of(dataset).standings.standings, key=lambda row: row.variant)
            held += [row.low <= true <= row.high for row, true in zip(rows, truth, strict=True)]
        case = f"{prompts} prompts, " + (f"a cap of {cap:.0%}" if cap else "no cap")
        yield figure(case, np.mean(held), "{:.1%}", least=0.93, most=0.98)


def alpha(options: Options) -> Iterator[Figure]:
    """How often the 95% intervals of agreement hold the mean of all runs (simulated)."""
    for votes in (500, 3000):
        accords = []
        for _ in range(options.runs):
            team = Team.of(evenly_spaced(8), 200, options.generator)
            cast = replace(team.uniform(votes), voter=options.generator.integers(8, size=votes))
            accords.append(agreement(team.dataset(cast), {}).overall)
        for measure in ("alpha", "plain"):
            estimates = [estimate for accord in accords if (estimate := getattr(accord, measure))]
            truth = np.mean([each.value for each in estimates])
            case = f"{measure}, {np.mean([accord.pairs for accord in accords]):.0f} pairs with two voters"
            yield figure(case, np.mean([each.low <= truth <= each.high for each in estimates]), "{:.1%}", least=0.93)


def speed(options: Options) -> Iterator[Figure]:
    """The processor time of a whole audit of 100,000 simulated votes, and as many of a judge."""
    for variants, prompts in ((8, 200), (50, 2000), (1000, 200)):
        audited = simulated(options.generator, variants=variants, prompts=prompts, votes=100_000, voters=50)
        began = time.process_time()
        audit(audited)
        yield figure(f"{variants:,} variants on {prompts:,} prompts", time.process_time() - began, "{:.1f} s", most=30)


def real(options: Options) -> Iterator[Figure]:
    """What the audit says about the public sets."""
    for name in SETS:
        audited = audit_inputs_of(options.folder(name))
        accord = agreement(audited.corpus.dataset, {}).overall
        for measure, estimate in (("alpha", accord.alpha), ("plain agreement", accord.plain)):
            if estimate:
                interval = f"{estimate.low:.2f} to {estimate.high:.2f}"
                yield Figure(f"{name}: {measure} on {accord.pairs:,} pairs", f"{estimate.value:.2f}", interval)
        for each in audit(audited):
            if isinstance(each, Finding):
                yield Figure(f"{name}: {each.kind}, {each.severity}: {each.summary}", "")


PARTS = {
    part.__name__: part for part in (faults, real_faults, clean, clean_votes, selection, capped, alpha, speed, real)
}
