"""`arena predict` beside that of the last release (simulated: 300 prompts, 8 variants, 1,500 votes)."""

import json
import resource
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.figures import Figure, Options, figure
from testbed.text_arenas import simulated_arena

_RELEASE = "596e8be"


def measure(options: Options) -> Iterator[Figure]:
    skills = {f"v{each}": 0.2 + 0.08 * each for each in range(8)}
    records = simulated_arena(skills, list(skills)[:6], prompts=300, votes=1500, words=160, seed=options.seed)
    with tempfile.TemporaryDirectory() as folder:
        votes, outputs, release = (Path(folder, name) for name in ("votes.json", "outputs.json", "release"))
        for path, content in zip((votes, outputs), records, strict=True):
            path.write_text(json.dumps(content))
        subprocess.run(["git", "clone", "--quiet", "--no-checkout", Path(__file__).parents[1], release], check=True)
        subprocess.run(["git", "checkout", "--quiet", _RELEASE], cwd=release, check=True)
        subprocess.run(["uv", "sync", "--quiet", "--no-dev", "--compile-bytecode"], cwd=release, check=True)
        commands = release / ".venv/bin/arena", Path(sys.executable).with_name("arena")
        then, now = (_processor_seconds([each, "predict", votes, "--outputs", outputs]) for each in commands)
    yield figure("processor time", now, "{:.1f} s")
    yield figure(f"against {_RELEASE}", now / then, "{:.2f}", most=1 / 3)


def _processor_seconds(command: list[str | Path]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
