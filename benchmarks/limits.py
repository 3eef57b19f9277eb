"""Just past each default limit, with the real command and the real server under a cap on their memory."""

import io
import itertools
import json
import os
import re
import signal
import struct
import subprocess
import sys
import tempfile
import time
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import httpx2
import numpy as np
import openpyxl
from PIL import Image

from arena.config import MB, Limits, Settings, variable_of
from arena.db.embedded.server import embedded_postgres
from benchmarks.figures import Figure, Options, figure
from testbed.rig import Skipped

_CAP = 1024 * MB  # RLIMIT_DATA: the heap and all private mappings, thread stacks included.
_QUICK_SECONDS = 5  # With the start of Python, or the sending of 200 MB.
_QUICK_SECONDS_IF_HUGE = 10
_LIMITS = Limits()
_SIDE = 7071  # Of the largest square within the limit on pixels.
_ADMIN = "admin@example.org"
# The peak is read by the process itself, since `ru_maxrss` would start from that of its parent.
_CAPPED = f"""
import atexit, resource, sys
resource.setrlimit(resource.RLIMIT_DATA, ({_CAP}, {_CAP}))
atexit.register(lambda: print(open("/proc/self/status").read(), file=sys.stderr))
from arena.cli import main
main()
"""


class _Outcome(NamedTuple):
    status: int  # An exit code, or of HTTP.
    text: str
    seconds: float
    peak_mb: float


class _Server(NamedTuple):
    client: httpx2.Client
    pid: int

    def ask(self, method: str, path: str, **request: Any) -> _Outcome:
        Path(f"/proc/{self.pid}/clear_refs").write_text("5")  # Starts the peak anew.
        began = time.perf_counter()
        response = self.client.request(method, path, **request)
        seconds = time.perf_counter() - began
        text = response.headers["Content-Type"] if response.content.startswith(b"\x89PNG") else response.text
        return _Outcome(response.status_code, text, seconds, _peak_in(Path(f"/proc/{self.pid}/status").read_text()))

    def upload(self, path: Path) -> _Outcome:
        with path.open("rb") as file:
            return self.ask("POST", "/api/v1/arenas/served/imports", files={"files": (path.name, file)})


def measure(options: Options) -> Iterator[Figure]:
    if sys.platform != "linux":
        raise Skipped("memory is capped and measured in Linux's way")
    with tempfile.TemporaryDirectory() as scratch, embedded_postgres(Settings(home=f"{scratch}/home")) as url:
        ours = {name: value for name, value in os.environ.items() if not name.startswith("ARENA_")}
        environment, folder = ours | {"DATABASE_URL": url}, Path(scratch)
        run = partial(_command, environment)
        run("user", "add", _ADMIN, "--role", "admin")
        with _serving(environment, run("token", "create", _ADMIN).text.split()[0]) as server:
            server.client.post("/api/v1/arenas", json={"name": "served"}).raise_for_status()
            (small := folder / "small.csv").write_text("prompt,output\nWhy?,So.\n")
            yield _success("command, one sound row, for comparison", run("import", "text", str(small)), 0)
            for case, limit, path in _files_past_any_interface(folder):
                yield _refusal(f"command, {case}", limit, run("import", "local", str(path)), 2)
                yield _refusal(f"upload, {case}", limit, server.upload(path), 413)
            for case, write in _LARGE_FILES.items():
                path = write(folder, _LIMITS.max_import_bytes + 1)
                yield _refusal(f"command, {case}", "max_import_bytes", run("import", "local", str(path)), 2)
                path = write(folder, _LIMITS.max_upload_bytes + 1)
                yield _refusal(f"upload, {case}", "max_upload_bytes", server.upload(path), 413)
            for case, limit, path in _huge_records(folder):
                outcome = run("import", "local", str(path))
                yield _refusal(f"command, {case}", limit, outcome, 2, _QUICK_SECONDS_IF_HUGE)
                if path.suffix == ".csv":
                    yield _refusal(f"upload, {case}", limit, server.upload(path), 413, _QUICK_SECONDS_IF_HUGE)
                path.unlink()
            yield from _requests(server)
            yield from _sign_ins(server)
            stored = len(server.client.get("/api/v1/arenas/served/variants").raise_for_status().json()["items"])
            yield figure("variants that the refused uploads left behind", stored, "{}", most=0)
            yield from _largest_images(server, run, folder, options.seed)
            yield _success("the server afterwards", server.ask("GET", "/healthz"), 200)


def _refusal(case: str, limit: str, outcome: _Outcome, status: int, seconds: int = _QUICK_SECONDS) -> Figure:
    if outcome.status != status or variable_of(limit) not in outcome.text:
        return Figure(case, f"{outcome.status}: {outcome.text[:200]!r}", "names the limit", False)
    return Figure(case, _cost(outcome), f"≤ {seconds} s", outcome.seconds <= seconds)


def _success(case: str, outcome: _Outcome, status: int) -> Figure:
    met = outcome.status == status
    return Figure(case, _cost(outcome) if met else f"{outcome.status}: {outcome.text[:200]!r}", "succeeds", met)


def _cost(outcome: _Outcome) -> str:
    return f"{outcome.seconds:.2f} s, {outcome.peak_mb:.0f} MB"


def _files_past_any_interface(folder: Path) -> Iterator[tuple[str, str, Path]]:
    """Each is a case, the limit that it is past, and its file."""

    def saved(name: str, content: str | bytes) -> Path:
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return folder / name

    def pictured(content: bytes) -> Path:
        return _zip(folder / "images.zip", {"heron/p0.png": [content]})

    text, output = "x" * (_LIMITS.max_text_bytes + 1), {"prompt": "Why?", "output": "So."}
    yield "an output of 1 MB", "max_text_bytes", saved("f.jsonl", json.dumps(output | {"output": text}))
    yield "a prompt of 1 MB", "max_text_bytes", saved("f.csv", f"prompt,output\n{text},So.\n")
    yield "an image of 20 MB", "max_image_bytes", pictured(_png(1, 1).ljust(_LIMITS.max_image_bytes + 1))
    yield "an image of 50 megapixels", "max_image_pixels", pictured(_encoded(Image.new("1", (_SIDE + 1, _SIDE + 1))))
    yield "a tiny file that claims 4 gigapixels", "max_image_pixels", pictured(_png(65_000, 65_000))
    yield "JSON of 65 levels", "max_json_depth", saved("f.jsonl", _nested(output, _LIMITS.max_json_depth + 1))
    rows = "".join(f"Why?,v{n},So.\n" for n in range(_LIMITS.max_variants + 1))
    yield "1,001 variants", "max_variants", saved("f.csv", f"prompt,variant,output\n{rows}")


def _huge_records(folder: Path) -> Iterator[tuple[str, str, Path]]:
    """Each is within the limit on a file's size, and would not fit in memory."""

    def blocks(start: str, repeated: str, megabytes: int, end: str) -> list[bytes]:
        return [start.encode(), *[repeated.encode() * (MB // len(repeated))] * megabytes, end.encode()]

    def saved(name: str, content: list[bytes]) -> Path:
        with (folder / name).open("wb") as file:
            file.writelines(content)
        return folder / name

    def workbook(megabytes: int) -> Path:
        book = openpyxl.Workbook()
        for row in (["prompt", "output"], ["Why?", "HUGE"]):
            book.active.append(row)
        book.save(file := io.BytesIO())
        with zipfile.ZipFile(file) as archive:
            parts = {name: archive.read(name).decode().partition("HUGE") for name in archive.namelist()}
        content = {
            name: blocks(start, "x", megabytes if huge else 0, end) for name, (start, huge, end) in parts.items()
        }
        return _zip(folder / "huge.xlsx", content)

    limit, vote = "max_record_bytes", '{"variant_a": "x", "variant_b": "y", "winner": "a"}'
    output = '{"prompt": "Why?", "output": "😀'
    yield '{"votes": […]} of 500 MB', limit, saved("f.json", blocks('{"votes": [', f"{vote},", 500, f"{vote}]}}"))
    yield "a JSON line of 500 MB with one emoji", limit, saved("f.jsonl", blocks(output, "x", 500, '"}'))
    yield "a CSV line of 500 MB with one emoji", limit, saved("f.txt", blocks("prompt,output\nWhy?,😀", "x", 500, ""))
    yield "a record of 250 MB in an array", limit, saved("f.json", blocks(f"[{output}", "x", 250, '"}]'))
    yield "a CSV row of 150 MB of commas", limit, saved("f.csv", blocks("prompt,output\n", ",", 150, ""))
    yield "a workbook with a cell of 900 MB", "max_workbook_bytes", workbook(900)
    yield "a workbook with a cell of 250 MB", limit, workbook(250)


def _sparse(folder: Path, size: int) -> Path:
    with (folder / "large.csv").open("wb") as file:
        file.write(b"prompt,output\n")
        file.truncate(size)
    return folder / "large.csv"


def _large_zip(folder: Path, size: int) -> Path:
    return _zip(folder / "large.zip", {"heron/p0.png": [_png(1, 1)], "prompts.csv": _spaces(size)})


def _large_workbook(folder: Path, size: int) -> Path:
    return _zip(folder / "large.xlsx", {"[Content_Types].xml": [b""], "xl/worksheets/sheet1.xml": _spaces(size)})


_LARGE_FILES = {
    "a file's size": _sparse,
    "a zip archive, unpacked": _large_zip,
    "a workbook, unpacked": _large_workbook,
}


def _requests(server: _Server) -> Iterator[Figure]:
    as_json, as_form = {"Content-Type": "application/json"}, {"Content-Type": "application/x-www-form-urlencoded"}
    as_files = {"Content-Type": "multipart/form-data; boundary=b"}
    part = b'--b\r\nContent-Disposition: form-data; name="files"; filename="f.csv"\r\n\r\n'
    for case, path, limit, headers, start in (
        ("a post of 200 MB", "/api/v1/arenas/served/outputs", "max_upload_bytes", as_json, b""),
        ("an upload of 200 MB", "/api/v1/arenas/served/imports", "max_upload_bytes", as_files, part),
        ("another request of 10 MB", "/api/v1/arenas", "max_request_bytes", as_json, b""),
        ("a form of 10 MB", "/sign-in", "max_request_bytes", as_form, b""),
    ):
        size = getattr(_LIMITS, limit) + 1
        for how, length in (("with", {"Content-Length": str(size)}), ("without", {})):
            body = itertools.chain([start], _spaces(size - len(start)))
            outcome = server.ask("POST", path, content=body, headers=headers | length)
            yield _refusal(f"{case}, {how} Content-Length", limit, outcome, 413)
    for levels in (_LIMITS.max_json_depth + 1, 1_000_000):
        outcome = server.ask("POST", "/api/v1/arenas", content=_nested({"name": "deep"}, levels), headers=as_json)
        yield _refusal(f"another request, JSON of {levels:,} levels", "max_json_depth", outcome, 413)


def _sign_ins(server: _Server) -> Iterator[Figure]:
    guess = partial(server.ask, "POST", "/sign-in", data={"email": _ADMIN, "password": "not the password"})
    *allowed, last = (guess() for _ in range(_LIMITS.max_failed_sign_ins + 1))
    yield _success("the tenth failed sign-in is still checked", allowed[-1], 400)
    yield _refusal("the eleventh failed sign-in", "max_failed_sign_ins", last, 429)


def _largest_images(server: _Server, run: Callable[..., _Outcome], folder: Path, seed: int) -> Iterator[Figure]:
    """A photograph's worth of detail, and transparency, which takes the most memory."""
    levels = np.random.default_rng(seed).integers(0, 256, (300, 300, 4), np.uint8)
    detailed = Image.fromarray(levels[..., :3]).resize((_SIDE, _SIDE), Image.Resampling.BICUBIC)
    clear = Image.fromarray(levels).resize((_SIDE, _SIDE), Image.Resampling.NEAREST)
    files = {"heron/p0.jpg": [_encoded(detailed, "JPEG")], "plover/p0.png": [_encoded(clear)]}
    path = _zip(folder / "largest.zip", files)
    yield _success("command, two images just under 50 megapixels", run("import", "local", str(path)), 0)
    yield _success("upload, the same", server.upload(path), 200)
    pair = server.client.post("/api/v1/arenas/served/pairs").raise_for_status().json()
    with ThreadPoolExecutor() as browser:  # It asks for both sides at once.
        sides = list(browser.map(partial(server.ask, "GET"), (pair["a"]["image"], pair["b"]["image"])))
    yield _success("serving both at once", max(sides, key=lambda side: (side.status, side.seconds)), 200)


def _command(environment: dict[str, str], *arguments: str) -> _Outcome:
    began = time.perf_counter()
    done = subprocess.run([sys.executable, "-c", _CAPPED, *arguments], env=environment, capture_output=True, text=True)
    return _Outcome(done.returncode, done.stdout + done.stderr, time.perf_counter() - began, _peak_in(done.stderr))


@contextmanager
def _serving(environment: dict[str, str], token: str) -> Iterator[_Server]:
    command = [sys.executable, "-c", _CAPPED, "serve", "--port", "0"]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            assert process.stdout
            url, headers = process.stdout.readline().split()[-1].decode(), {"Authorization": f"Bearer {token}"}
            with httpx2.Client(base_url=url, headers=headers, timeout=60, trust_env=False) as client:
                yield _Server(client, process.pid)
        finally:
            process.send_signal(signal.SIGINT)
            with suppress(subprocess.TimeoutExpired):  # One that has run out of memory may never stop.
                process.wait(10)
            process.kill()


def _peak_in(status: str) -> float:
    found = re.search(r"VmHWM:\s*(\d+) kB", status)
    return int(found[1]) / 1024 if found else float("nan")


def _nested(record: dict[str, str], levels: int) -> str:
    return f'{json.dumps(record)[:-1]}, "extra": {"[" * (levels - 1)}{"]" * (levels - 1)}}}'


def _spaces(size: int) -> Iterator[bytes]:
    return itertools.chain(itertools.repeat(b" " * MB, size // MB), [b" " * (size % MB)])


def _zip(path: Path, members: dict[str, Iterable[bytes]] | dict[str, list[bytes]]) -> Path:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, blocks in members.items():
            with archive.open(name, "w", force_zip64=True) as member:
                member.writelines(blocks)
    return path


def _encoded(image: Image.Image, format: str = "PNG") -> bytes:
    image.save(file := io.BytesIO(), format, compress_level=1)
    return file.getvalue()


def _png(width: int, height: int) -> bytes:
    """One pixel, under a header that claims this size."""
    real = _encoded(Image.new("RGB", (1, 1)))
    header = b"IHDR" + struct.pack(">II", width, height) + real[24:29]
    return real[:12] + header + struct.pack(">I", zlib.crc32(header)) + real[33:]
