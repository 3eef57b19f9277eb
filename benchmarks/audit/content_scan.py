"""The scan: what it finds in real text, what it finds where there is nothing, and its speed and memory."""

import gzip
import json
import tempfile
import time
import tracemalloc
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from arena.audit.ops.scanning import scan
from arena.audit.scan.structs import Scan, Secret, Secrets
from arena.config import Limits
from benchmarks.figures import Figure, figure
from testbed.audit.content_faults import PROMPTS, SETS, Generator, records_of, reworded

_CANARY = "arena-canary-5f0c1e7a9b3d4c62"
_RATE, _MB = "{:.0f} MB/s", "{:.0f} MB"

Records = dict[str, list[dict[str, str]]]  # By set.


def figures(data: Path, generator: Generator, runs: int, embeddings: str | None) -> Iterator[Figure]:
    records = {name: records_of(data / name) for name in SETS}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "corpus.jsonl"
        for name in SETS:
            yield from _finding(name, records, path, generator, runs)
        if embeddings:
            yield from _paraphrases(records, path, embeddings)
        yield from _speed(records, path, embeddings)


def _prompts(records: list[dict[str, str]]) -> list[str]:
    return list(dict.fromkeys(record["prompt"] for record in records))


def _secrets(prompts: Iterable[str]) -> Secrets:
    return Secrets(canary=_CANARY, prompts=[Secret(prompt_id=str(n), prompt=text) for n, text in enumerate(prompts)])


def _lines(texts: Iterable[str], *, escaped: bool = True) -> bytes:
    records = ({"messages": [{"role": "user", "content": text}]} for text in texts)
    return "".join(json.dumps(record, ensure_ascii=escaped) + "\n" for record in records).encode()


def _scan(secrets: Secrets, path: Path, texts: Iterable[str], embeddings: str | None = None) -> Scan:
    path.write_bytes(_lines(texts))
    return scan(secrets, [path], embeddings=embeddings, limits=Limits())


def _finding(name: str, records: Records, path: Path, generator: Generator, runs: int) -> Iterator[Figure]:
    """Each run plants one sealed prompt, which may be one that is too short, among outputs of the other sets."""
    prompts = _prompts(records[name])
    others = [record["output"] for other in SETS if other != name for record in records[other]]
    found = []
    for _ in range(runs):
        sealed = [prompts[each] for each in generator.permutation(len(prompts))[:PROMPTS]]
        texts = [others[each] for each in generator.integers(len(others), size=200)]
        texts.insert(line := int(generator.integers(len(texts))), reworded(sealed[0], generator))
        hits = _scan(_secrets(sealed), path, texts).hits
        found.append(any((hit.prompt_id, hit.line) == ("0", line + 1) for hit in hits))
    yield figure(f"scan, {name}: a prompt with one word in ten changed", np.mean(found), "{:.0%}", least=0.9)
    everything = _scan(_secrets(prompts), path, [reworded(prompt, generator) for prompt in prompts])
    yield Figure(f"scan, {name}: all of them so changed", f"{everything.hit_count}/{len(prompts)}")
    yield Figure(f"scan, {name}: too short to look for", str(everything.too_short_count))
    yield Figure(
        f"scan, {name}: hits in the other sets' outputs", str(_scan(_secrets(prompts), path, others).hit_count)
    )


def _paraphrases(records: Records, path: Path, embeddings: str) -> Iterator[Figure]:
    """One system's translations are the secrets, and another's are real paraphrases of every second one."""
    sealed, other = (
        {record["prompt_id"]: record["output"] for record in records["wmt23-zhen"] if record["variant"] == variant}
        for variant in ("GPT4-5shot", "ONLINE-M")
    )
    ids = sorted(sealed)
    texts = [record["output"] for record in records["tulu"]] + [other[each] for each in ids[::2]]
    for case, model in (("without", None), ("with", embeddings)):
        hits = _scan(_secrets(sealed[each] for each in ids), path, texts, model).hits
        planted = sum(int(hit.prompt_id or 0) % 2 == 0 for hit in hits)
        yield Figure(f"scan {case} embeddings: another translation found", f"{planted}/{len(ids[::2])}")
        yield Figure(f"scan {case} embeddings: hits on those left out", f"{len(hits) - planted}/{len(ids[1::2])}")


def _speed(records: Records, path: Path, embeddings: str | None) -> Iterator[Figure]:
    """The secrets are the prompts of all five sets. Each corpus is real text, repeated to size."""
    prompts = [prompt for name in SETS for prompt in _prompts(records[name])]
    secrets, outputs = _secrets(prompts), [record["output"] for name in SETS for record in records[name]]
    english, chinese = _lines(outputs), [prompt.split("\n", 1)[1][::-1] for prompt in _prompts(records["wmt23-zhen"])]

    def write(content: bytes, megabytes: int, file: Path = path) -> Path:
        with gzip.open(file, "wb", 1) if file.suffix == ".gz" else file.open("wb") as stream:
            for _ in range(megabytes * 10**6 // len(content) + 1):
                stream.write(content)
        return file

    def speed(file: Path, model: str | None = None) -> float:
        began = time.process_time()
        return scan(secrets, [file], embeddings=model, limits=Limits()).bytes_read / 1e6 / (time.process_time() - began)

    for megabytes in (20, 200):
        yield figure(f"scan speed: {megabytes} MB of JSON Lines", speed(write(english, megabytes)), _RATE, least=20)
        tracemalloc.start()
        speed(path)
        yield figure(f"scan's peak of allocated memory: {megabytes} MB", tracemalloc.get_traced_memory()[1] / 1e6, _MB)
        tracemalloc.stop()
    for case, content, suffix in (
        ("gzipped", english, ".gz"),
        ("plain text on one line", " ".join(" ".join(outputs).split()).encode(), ".txt"),
        ("Chinese", _lines(chinese, escaped=False), ".jsonl"),
        ("Chinese in escapes", _lines(chinese), ".jsonl"),
        ("nothing but sealed prompts", _lines(prompts), ".jsonl"),
    ):
        yield figure(f"scan speed: 30 MB, {case}", speed(write(content, 30, path.with_suffix(suffix))), _RATE, least=20)
    if embeddings:
        yield figure("scan speed: 30 MB, with embeddings", speed(write(english, 30), embeddings), "{:.1f} MB/s")
