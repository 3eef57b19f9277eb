"""Inspect's logs: one JSON object, or a zip archive (`.eval`) with a header and a file for each sample."""

import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from arena.errors import InvalidInput
from arena.imports.fields import Layout
from arena.imports.formats import archives
from arena.imports.formats.json_records import DECODER, json_values
from arena.imports.remarks import labelled
from arena.imports.table import Batch, Reading, Record, Table, chunks
from arena.imports.tools.inspect_ai import SAMPLES
from arena.imports.tools.tool import at

_HEADERS = ("header.json", "_journal/start.json")  # A run that was interrupted has only the second.


def is_log(document: Any) -> bool:
    return at(document, "eval", "task") is not None and at(document, "eval", "model") is not None


def is_packed_log(archive: zipfile.ZipFile) -> bool:
    names = archive.namelist()
    return _HEADERS[1] in names or (_HEADERS[0] in names and "summaries.json" in names)


def read_log(label: str, log: dict[str, Any], size: int, reading: Reading) -> Table:
    samples = log["samples"] if isinstance(log.get("samples"), list) else []

    def records() -> Iterator[Record]:
        return ((row, sample, size * row // len(samples)) for row, sample in enumerate(samples, 1))

    return _table(label, log, records, size if samples else 0, reading)


def read_packed_log(label: str, path: Path, size_limit: str, reading: Reading) -> Table | None:
    """None for any other archive."""
    try:
        archive = reading.cleanup.enter_context(zipfile.ZipFile(path))
    except archives.DAMAGE:
        if label.lower().endswith(".eval"):
            raise InvalidInput(f"{label}: not a readable Inspect log. Is it cut short?") from None
        return None
    if not is_packed_log(archive):
        return None
    reading.limits.check(size_limit, archives.unpacked_size(archive), f"{label}: the unpacked log")
    entries = {entry.filename: entry for entry in archive.infolist()}  # A sample that was retried is there twice.
    samples = [entry for name, entry in entries.items() if name.startswith("samples/") and name.endswith(".json")]

    def document(entry: zipfile.ZipInfo) -> Any:
        place = f"{label}, {entry.filename[:200]}"
        reading.limits.check("max_record_bytes", entry.file_size, f"{place}: one JSON value")
        with labelled(place):
            text = b"".join(archives.blocks_of(archive, entry)).decode(errors="replace")
        return next((value for _, value in json_values(place, text, 1, reading.limits, DECODER)), None)

    def records() -> Iterator[Record]:
        position = 0
        for row, entry in enumerate(samples, 1):
            yield row, document(entry), (position := position + entry.file_size)

    header = document(next(entries[name] for name in _HEADERS if name in entries))
    return _table(label, header, records, sum(entry.file_size for entry in samples), reading)


def _table(label: str, header: Any, samples: Callable[[], Iterator[Record]], size: int, reading: Reading) -> Table:
    if not size:
        raise InvalidInput(f"{label}: this Inspect log holds no samples. Was it run with --no-log-samples?")
    if at(header, "status") != "success":
        reading.remarks.warn(label, [], "the run did not finish, so samples may be missing.")
    of_run = {key: at(header, "eval", key) for key in ("task", "model")}

    def batches() -> Iterator[Batch]:
        for chunk in chunks(samples()):
            columns = {key: [of_run.get(key) or at(sample, key) for _, sample, _ in chunk] for key in SAMPLES.takes}
            yield Batch([row for row, _, _ in chunk], columns, chunk[-1][2])

    return Table(label, Layout("outputs", {key: key for key in SAMPLES.takes}, tool=SAMPLES.name), batches, size)
