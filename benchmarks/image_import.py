"""Importing 2,000 images of 1024 × 1024 with the command, in a process of its own."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from arena.config import Settings
from arena.db.embedded.server import embedded_postgres
from benchmarks.figures import Figure, Options, figure

_VARIANTS, _PROMPTS, _SIDE = 10, 200, 1024


def measure(options: Options) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as scratch, embedded_postgres(Settings(home=f"{scratch}/home")) as url:
        megabytes = _write_images(folder := Path(scratch, "images"), options.seed)
        command = [sys.executable, "-m", "arena", "import", "pictures", str(folder)]
        began = time.perf_counter()
        with subprocess.Popen(command, env=os.environ | {"DATABASE_URL": url}, stderr=subprocess.PIPE) as process:
            assert process.stderr
            lines = process.stderr.read().splitlines()
            _, status, usage = os.wait4(process.pid, 0)
        assert status == 0, lines
    yield figure(f"seconds, for {megabytes:,.0f} MB of JPEG files", time.perf_counter() - began, "{:.0f}")
    yield figure("peak memory of the command", usage.ru_maxrss / 1024, "{:.0f} MB", most=500)
    yield figure("lines of progress", sum(b"%" in line for line in lines), "{:.0f}", least=2)


def _write_images(folder: Path, seed: int) -> float:
    """Each is another view of one noisy texture, so that none is a copy and all are as large as photographs."""
    levels = np.random.default_rng(seed).integers(0, 256, (_SIDE // 2, _SIDE // 2, 3), np.uint8)
    texture = Image.fromarray(levels).resize((2 * _SIDE, 2 * _SIDE), Image.Resampling.BICUBIC)
    for variant in range(_VARIANTS):
        (folder / f"variant-{variant}").mkdir(parents=True)
        for prompt in range(_PROMPTS):
            left, top = 5 * prompt, 100 * variant
            texture.crop((left, top, left + _SIDE, top + _SIDE)).save(
                folder / f"variant-{variant}/p{prompt}.jpg", quality=92
            )
    return sum(path.stat().st_size for path in folder.glob("*/*")) / 2**20
