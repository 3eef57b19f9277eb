"""Race against another package, which runs from PyPI in an environment of its own.

A rival is a script. It reads the votes from a JSON file of columns; then, for each line on its standard
input, it fits them and prints the seconds that took.
"""

import json
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from testbed.rig import Skipped


def race(
    ours: Callable[[], object], script: str, columns: Mapping[str, Sequence[Any]], rounds: int, laps: int = 1
) -> tuple[float, float]:
    """Our best time and the rival's. They take turns, so that a busy machine slows both.

    We run `laps` times in each round. The rival's first run, in which it may compile, is not counted.
    """
    if not shutil.which("uv"):
        raise Skipped("it needs uv, to install the rival.")
    with tempfile.TemporaryDirectory() as folder:
        votes = Path(folder) / "votes.json"
        votes.write_text(json.dumps(columns))
        command = ["uv", "run", "--quiet", "--isolated", "--script", str(Path(__file__).with_name(script)), str(votes)]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as rival:
            _ask(rival)
            times = [(min(_seconds(ours) for _ in range(laps)), _ask(rival)) for _ in range(rounds)]
    our_times, their_times = zip(*times, strict=True)
    return min(our_times), min(their_times)


def _ask(rival: subprocess.Popen[bytes]) -> float:
    assert rival.stdin and rival.stdout
    try:
        rival.stdin.write(b"\n")
        return float(rival.stdout.readline())
    except (BrokenPipeError, ValueError):
        raise Skipped("the rival could not be installed or run. Its message is above.") from None


def _seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began
