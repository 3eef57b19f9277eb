"""Plant faults in real prompts and outputs, and count how often the audit and the scan find them."""

import sys
import time
from collections.abc import Iterator
from pathlib import Path

import click
import numpy as np
from threadpoolctl import threadpool_limits

from arena.audit.findings import Finding
from arena.audit.run import check_content
from benchmarks.audit import content_images, content_scan
from benchmarks.figures import Figure, data_option, figure, seed_option, show
from testbed.audit.content_faults import FAULTS, SETS, Arena, Generator, answers_of, findings_in
from testbed.reading import read_corpus

PARTS = ("faults", "clean", "images", "scale", "scan", "real")

_TEAM_SIZED = [name for name in SETS if name != "llmfao"]  # That has only 13 prompts.


def faults(data: Path, generator: Generator, runs: int) -> Iterator[Figure]:
    """The sets take turns."""
    sets = [answers_of(data / name) for name in _TEAM_SIZED]
    for case, fault in FAULTS.items():
        found = []
        for run in range(runs):
            arena = Arena.dealt(sets[run % len(sets)], generator)
            fault.plant(arena, generator)
            found.append(fault.is_among(findings_in(arena.corpus()), arena))
        yield figure(f"{fault.kind}: {case}", np.mean(found), "{:.0%}", least=0.9)


def clean(data: Path, generator: Generator, runs: int) -> Iterator[Figure]:
    for name in SETS:
        answers = answers_of(data / name)
        audits = (findings_in(Arena.dealt(answers, generator).corpus()) for _ in range(runs))
        warned = [any(finding.severity != "info" for finding in findings) for findings in audits]
        yield figure(f"{name}: clean runs with a warning, of {runs}", np.mean(warned), "{:.1%}", most=0.03)


def scale(data: Path, generator: Generator) -> Iterator[Figure]:
    """Outputs and prompts are drawn at random from the two chat sets."""
    answers = answers_of(data / "mtbench") | answers_of(data / "tulu")
    texts = [text for outputs in answers.values() for text in outputs]
    for variants, prompts in ((8, 200), (50, 2000), (1000, 200)):
        drawn = generator.integers(len(texts), size=(variants, prompts))
        outputs = {(variant, prompt, 0): texts[each] for (variant, prompt), each in np.ndenumerate(drawn)}
        corpus = Arena([texts[each] for each in drawn[0]], outputs).corpus()
        began = time.process_time()
        check_content(corpus, {})
        yield figure(f"{variants:,} variants on {prompts:,} prompts", time.process_time() - began, "{:.1f} s")


def real(data: Path) -> Iterator[Figure]:
    for name in SETS:
        corpus, _ = read_corpus([], data / name / "outputs.jsonl")
        for each in check_content(corpus, {}):
            said = f"{each.severity}: {each.summary}" if isinstance(each, Finding) else f"skipped: {each.reason}"
            yield Figure(f"{name}, {each.kind}, {said}", "")


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@data_option(required=True)
@click.option("--runs", default=40, show_default=True, type=click.IntRange(min=1))
@seed_option()
@click.option("--embeddings", metavar="MODEL", help="A sentence model, for the scan's paraphrases.")
def main(parts: tuple[str, ...], data: Path, runs: int, seed: int, embeddings: str | None) -> None:
    threadpool_limits(1)
    generators = {part: np.random.default_rng([seed, number]) for number, part in enumerate(PARTS)}
    measures = {
        "faults": lambda: faults(data, generators["faults"], runs),
        "clean": lambda: clean(data, generators["clean"], runs),
        "images": lambda: content_images.figures(generators["images"], runs),
        "scale": lambda: scale(data, generators["scale"]),
        "scan": lambda: content_scan.figures(data, generators["scan"], runs, embeddings),
        "real": lambda: real(data),
    }
    outcomes = [show(part, measures[part]) for part in parts or PARTS]
    sys.exit(0 if all(outcomes) else 1)


if __name__ == "__main__":
    main()
