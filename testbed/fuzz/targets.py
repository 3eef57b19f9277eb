"""What is fuzzed. A target makes one input from a seed and uses it.

It may refuse the input, with one of Arena's own errors. Any other exception is a fault, a failed assertion included.
"""

import asyncio
import bz2
import gzip
import json
import lzma
import re
from html.parser import HTMLParser
from random import Random

import httpx2
import msgspec

from arena.audit.scan.training_text import TrainingText
from arena.config import MB, Limits
from arena.endpoints.chat_stream import read_answer
from arena.errors import CallFailed, InvalidInput
from arena.imports.ops.importing import preview_of
from arena.imports.validation.cells import is_storable
from arena.judges.checks import checker_of
from arena.judges.instructions import judgment_in
from arena.judges.structs import JsonCheck, LengthCheck, PatternCheck, ReferenceCheck
from arena.media.image import pixels as images
from arena.media.text.answers import answer_of
from arena.media.text.masking import Masker
from arena.media.text.rendering import render
from arena.media.text.style import measure
from testbed.fuzz import samples
from testbed.fuzz.mutations import altered, damaged, damaged_archive, with_checksums
from testbed.image_files import write_folder
from testbed.reading import read

MASKER = Masker(["heron-v7", "base", "Éclair"])

_LONGEST_MESSAGE = 20_000
_SMALL = {"max_import_bytes": 20 * MB, "max_image_pixels": 1_000_000}  # So that damage to a size stays quick.
_ATTRIBUTES = {"dir", "href", "start", "value", "class", "target", "tabindex", "rel"}
_FETCHING_TAGS = {"script", "img", "style", "link", "iframe", "object", "embed", "svg", "form", "video", "audio"}


def is_accepted(target, seed, folder):
    try:
        TARGETS[target](Random(f"{target} {seed}"), folder)
    except (InvalidInput, CallFailed) as error:
        assert 10 < len(str(error)) < _LONGEST_MESSAGE
        return False
    return True


def read_files(folder, files, expected=None, **limits):
    """As an import and its preview do. A refusal must name the file, and what is accepted must fit into Postgres."""
    first, *others = (write_folder(folder, {name: content}) / name for name, content in files.items())
    try:
        result = read(first, beside=others, expected=expected, local=True, **limits)
    except InvalidInput as error:
        assert any(name in str(error) for name in files) or "The file's name" in str(error), error
        raise
    for record in result.outputs:
        assert is_storable([record.prompt_id, record.variant, record.output, record.reference, record.category])
    return result


def _table(name, write):
    def target(rng, folder):
        expected, records = rng.choice(samples.OWN)
        content = write(altered(records, rng), rng) if rng.random() < 0.5 else damaged(write(records, rng), rng)
        _preview(read_files(_with_image(folder), {name: content}, expected, **_SMALL))

    return target


def _preview(result):
    for table in result.tables:
        assert is_storable(preview_of(table).rows)


def _with_image(folder):
    return folder if (folder / "heron").exists() else write_folder(folder, {"heron/p0.png": samples.PNG})


def _csv(records, rng):
    return samples.as_csv(records, rng.choice(",,;\t|"), rng.choice(("utf-8", "utf-8", "utf-8-sig", "utf-16")))


def _lines(records, _rng):
    return samples.as_lines(records if isinstance(records, list) else [records])


def _workbook(rng, folder):
    number = rng.randrange(len(samples.OWN))
    content = damaged_archive(samples.workbook_parts(number), rng)
    _preview(read_files(_with_image(folder), {"f.xlsx": content}, samples.OWN[number][0], **_SMALL))


def _parquet(rng, folder):
    expected, records = rng.choice(samples.OWN)
    content = damaged(samples.as_parquet(records), rng)
    _preview(read_files(_with_image(folder), {"f.parquet": content}, expected, **_SMALL))


def _archive(rng, folder):
    content = damaged_archive(rng.choice((samples.BUNDLE, samples.NAMING_BUNDLE)), rng)
    read_files(folder, {"f.zip": content}, **_SMALL)


def _other_tools(rng, folder):
    files = list(rng.choice(samples.FOREIGN))
    for _ in range(rng.randint(1, 3)):
        place = rng.randrange(len(files))
        files[place] = [altered(record, rng) for record in files[place]]
    suffix, write = rng.choice((("jsonl", samples.as_lines), ("jsonl", samples.as_lines), ("csv", samples.as_csv)))
    _preview(read_files(folder, {f"f{n}.{suffix}": write(records) for n, records in enumerate(files)}))


def _image(rng, _folder):
    content = damaged(rng.choice(samples.images()), rng)
    use_image(with_checksums(content) if content.startswith(b"\x89PNG") else content, Limits(**_SMALL))


def use_image(content, limits):
    info, pixels = images.check(content, limits), images.decoded(content)
    assert (pixels.mode, sorted(pixels.size)) == ("RGB", sorted(info[1:]))
    assert min(images.measure(pixels)) >= 0
    assert images.encoded(pixels).startswith(b"\x89PNG")


def _training_text(rng, folder):
    text = damaged(samples.as_lines(rng.choice(samples.OWN)[1]), rng)
    packed = rng.choice((bytes, gzip.compress, bz2.compress, lambda data: lzma.compress(data, preset=0)))(text)
    name, is_sound = rng.choice(("f.jsonl", "f.txt")), rng.random() < 0.6
    path = write_folder(folder, {name: packed if is_sound else damaged(packed, rng)}) / name
    assert "\r" not in "".join(TrainingText(path))


def _text(rng, pieces=samples.MARKDOWN, most=60):
    favourites = rng.sample(pieces, rng.choice((3, 8, len(pieces))))
    return "".join(rng.choices(favourites, k=rng.randint(1, most)))


class _Inert(HTMLParser):
    def handle_starttag(self, tag, attributes):
        assert tag not in _FETCHING_TAGS
        assert _ATTRIBUTES.issuperset(dict(attributes))
        assert re.match("(?i)https?:|mailto:", dict(attributes).get("href", "https:"))


def _renderer(rng, _folder):
    html = render(_text(rng), MASKER)
    _Inert().feed(html)
    assert "heron-v7" not in html.lower()
    assert is_storable(html)


def _answers(rng, _folder):
    text = _text(rng)
    assert text.endswith(answer_of(text).text)
    assert min(measure(text)) >= 0
    assert judgment_in(f"{text}\nVERDICT: B") == "b"
    assert judgment_in(text) in (None, "a", "b", "tie", "both_bad")


def _checks(rng, _folder):
    text = _text(rng)
    assert checker_of(ReferenceCheck(match="contains"))(text, text) is not False
    for check in (JsonCheck(), LengthCheck(most=20), PatternCheck(pattern=_text(rng, samples.PATTERN, 6))):
        assert checker_of(check)(text, None) in (True, False, None)


def _chat_stream(rng, _folder):
    is_json = rng.random() < 0.5
    events = [altered(event, rng) if is_json and rng.random() < 0.4 else event for event in samples.EVENTS]
    body = "".join(f"data: {json.dumps(event)}\n\n" for event in events).encode()
    try:
        answer = read_stream(body if is_json else damaged(body, rng), rng.choice((1, 7, 1000)))
    except (msgspec.DecodeError, UnicodeError) as error:  # As the endpoint's client words them.
        raise CallFailed("The answer is not that of an OpenAI-compatible server.") from error
    assert is_storable(answer.text)


def read_stream(body, step):
    async def chunks():
        for start in range(0, len(body), step):
            yield body[start : start + step]

    request, headers = httpx2.Request("POST", "/chat/completions"), {"Content-Type": "text/event-stream"}
    return asyncio.run(
        read_answer(httpx2.Response(200, headers=headers, content=chunks(), request=request), Limits(), 0)
    )


TARGETS = {
    "CSV": _table("f.csv", _csv),
    "JSON": _table("f.json", samples.as_json),
    "JSON Lines": _table("f.jsonl", _lines),
    "XLSX": _workbook,
    "Parquet": _parquet,
    "zip archives": _archive,
    "other tools' files": _other_tools,
    "images": _image,
    "training text": _training_text,
    "renderer": _renderer,
    "answers and verdicts": _answers,
    "checks": _checks,
    "chat streams": _chat_stream,
}
