"""Simulated image arenas, whose pictures are random crops of scikit-image's photographs."""

from collections.abc import Callable, Iterator

import numpy as np

from arena.media.image.features import describe
from benchmarks.figures import Figure, figure
from testbed.audit.content_faults import NAMES, PROMPTS, Generator, findings_in
from testbed.audit.images import corpus_of, crops, encoded_again, marked, widened


def figures(generator: Generator, runs: int) -> Iterator[Figure]:
    pictures = crops(len(NAMES) * PROMPTS, generator)
    plain = np.array([describe(picture) for picture in pictures])
    again, badge, wide = (
        np.array([describe(change(picture)) for picture in pictures[: 2 * PROMPTS]])
        for change in (encoded_again, marked, widened)
    )

    def found(kind: str, sign: str, variant: int, planted: Callable[[np.ndarray], np.ndarray]) -> bool:
        own = generator.permutation(2 * PROMPTS)[:PROMPTS]
        others = generator.permutation(np.setdiff1d(np.arange(len(plain)), own))
        arena = plain[np.concatenate([own, others])].reshape(len(NAMES), PROMPTS, -1)
        arena[variant] = planted(own)
        subjects = [each.subject for each in findings_in(corpus_of(arena)) if (each.kind, each.sign) == (kind, sign)]
        return any(subject.variants == list(NAMES[: variant + 1]) for subject in subjects)

    def collapsed(own: np.ndarray) -> np.ndarray:
        return np.where(generator.random((PROMPTS, 1)) < 0.3, again[own[0]], plain[own])

    for case, fault in {
        "a clone, shrunk and saved as JPEG": ("clone", "", 1, again.__getitem__),
        "one picture on 30% of prompts": ("low_diversity", "across_prompts", 0, collapsed),
        "a small white badge": ("identity_leak", "mark", 0, badge.__getitem__),
        "4:3 among squares": ("identity_leak", "shape", 0, wide.__getitem__),
    }.items():
        yield figure(f"images: {case}", np.mean([found(*fault) for _ in range(runs)]), "{:.0%}", least=0.9)
    clean = (generator.permutation(plain).reshape(len(NAMES), PROMPTS, -1) for _ in range(4 * runs))
    warned = [any(each.severity != "info" for each in findings_in(corpus_of(arena))) for arena in clean]
    yield figure(f"images: clean runs with a warning, of {len(warned)}", np.mean(warned), "{:.1%}", most=0.03)
