"""Print the evaluator's figures as Markdown tables."""

import os

# Before numpy is imported: every figure is for one thread.
os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")

import argparse
import time
from pathlib import Path

from benchmarks.evaluator import gaming, hidden, judges, seeing, small_team, speed
from benchmarks.evaluator.sets import SETS, Options

PARTS = {
    "small-team": small_team.verdicts,
    "small-team-judges": small_team.with_a_judge,
    "breakage": small_team.breakage,
    "accuracy": hidden.accuracy,
    "cards": hidden.cards,
    "shuffled": hidden.shuffled,
    "gaming": gaming.lifts,
    "judges": judges.as_a_signal,
    "images": seeing.photographs,
    "vision": seeing.with_a_model,
    "probes": hidden.probes,
    "speed": speed.on_public_sets,
    "scale": speed.at_scale,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.evaluator", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; all by default")
    parser.add_argument("--data", type=Path, default=os.environ.get("SHARED_DATA"), help="the public sets' folder")
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--draws", type=int, default=4, help="random draws of the training votes")
    parser.add_argument("--embeddings", metavar="MODEL", help="an ONNX sentence model, by name or as a folder")
    parser.add_argument("--vision", metavar="MODEL", help="a vision model for images, likewise")
    given = parser.parse_args()
    if unknown := set(given.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()}")
    options = Options(given.data, given.sets, given.draws, given.embeddings, given.vision)

    for name in given.parts or PARTS:
        wall, cpu = time.perf_counter(), time.process_time()
        print(f"\n## {name}\n")
        for number, row in enumerate(PARTS[name](options)):
            if number == 0:
                print("|", " | ".join(row), "|\n" + "|---" * len(row) + "|")
            print("|", " | ".join(row.values()), "|", flush=True)
        print(f"\n{time.perf_counter() - wall:.0f} s, {time.process_time() - cpu:.0f} s of CPU")


main()
