"""The scan of training text. The prompts here are model-written."""

import bz2
import gzip
import json
import lzma
import tracemalloc

import msgspec
import numpy as np
import pytest

from arena.audit.findings import Skipped
from arena.audit.ops.scanning import scan
from arena.audit.scan import training_text
from arena.audit.scan.findings import findings_of
from arena.audit.scan.search import Search
from arena.audit.scan.structs import Scan, Secret, Secrets
from arena.config import Limits
from arena.errors import InvalidInput

CAFE = 'Écris un poème about the "café" by the harbour,\nwhere C:\\new\\table men trade stories before dawn in May.'
CHINESE = "请解释为什么沿海城市的冬天比同纬度的内陆城市更加温暖𠮷湿润。"
REFERENCE = "Water stores far more heat than rock does, and gives it back slowly through the cold months."
CANARY = "arena-canary-5f0c1e7a9b3d4c62"
SECRETS = Secrets(
    canary=CANARY,
    prompts=[
        Secret(prompt_id="cafe", prompt=CAFE),
        Secret(prompt_id="coast", prompt=CHINESE, reference=REFERENCE),
        Secret(prompt_id="short", prompt="What is the capital of France?", reference="Paris"),
    ],
)
FILLER = "Nothing in this line is a secret of any kind.\n"
RECORDS = "".join(
    json.dumps(record) + "\n"
    for record in ({"text": FILLER}, {"chat": [{"content": CAFE}]}, {"text": CHINESE}, {"canary": CANARY})
)
IN_RECORDS = {(None, "canary", 4), ("cafe", "verbatim", 2), ("coast", "verbatim", 3)}


@pytest.fixture
def scanned(tmp_path):
    def run(content, secrets=SECRETS, name="corpus", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return scan(secrets, [tmp_path / name], limits=Limits(), **options)

    return run


def found(result):
    return {(hit.prompt_id, hit.match, hit.line) for hit in result.hits}


def secrets_of(*prompts):
    return Secrets(canary=CANARY, prompts=[Secret(prompt_id=str(n), prompt=text) for n, text in enumerate(prompts)])


@pytest.mark.parametrize(
    "saved",
    [
        str.encode,
        lambda text: gzip.compress(text[:90].encode()) + gzip.compress(text[90:].encode()),
        lambda text: bz2.compress(text.encode()),
        lambda text: lzma.compress(text.encode()),
        lambda text: text.encode("utf-16"),
        lambda text: text.encode("utf-16-le"),
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r").encode(),
    ],
)
def test_json_lines_are_read_however_they_were_saved(saved, scanned):
    assert found(scanned(saved(RECORDS))) == IN_RECORDS


def test_json_inside_a_string_and_a_broken_record_are_read(scanned):
    nested = json.dumps({"arguments": json.dumps({"question": CHINESE})})
    assert found(scanned('{"text": "\\x \\u12 broken\n' + nested)) == {("coast", "verbatim", 2)}


def test_plain_text_keeps_its_backslashes_and_may_differ_in_case_punctuation_and_spacing(scanned):
    result = scanned(FILLER + CAFE.upper().replace(",", " ;").replace(" ", "  ") + "\n" + REFERENCE)
    assert [(hit.part, hit.match, hit.line) for hit in result.hits] == [
        ("prompt", "verbatim", 2),
        ("reference", "verbatim", 4),
    ]


@pytest.mark.parametrize(
    ("text", "prompt_id"),
    [
        (CAFE.replace("harbour", "docks").replace("dawn", "sunrise"), "cafe"),
        (CAFE.replace("trade ", "").replace("about", "all about"), "cafe"),
        (CHINESE.replace("解释", "说明").replace("更加", "更"), "coast"),
    ],
)
def test_light_rewording_is_found(text, prompt_id, scanned):
    (hit,) = scanned(FILLER + text).hits
    assert (hit.prompt_id, hit.match) == (prompt_id, "reworded")
    assert 0.8 <= hit.share < 1


def test_the_closest_copy_is_kept_and_its_excerpt_holds_nothing_else(scanned):
    (hit,) = scanned(REFERENCE.replace("rock", "land") + "\n" + FILLER * 9 + REFERENCE + " Private.").hits
    assert (hit.match, hit.line, hit.excerpt) == ("verbatim", 11, REFERENCE[:-1])


def test_a_long_stretch_of_a_long_prompt_is_found(scanned):
    words = [f"word{number}" for number in range(1000)]
    (hit,) = scanned(" ".join(words[300:500]), secrets_of(" ".join(words))).hits
    assert (hit.match, hit.share) == ("reworded", 0.2)


@pytest.mark.parametrize("block", [5, 7, 64])
def test_blocks_may_end_inside_a_character_or_an_escape(block, scanned, monkeypatch):
    monkeypatch.setattr(training_text, "BLOCK_BYTES", block)
    assert found(scanned(RECORDS, name="corpus.jsonl")) == IN_RECORDS


def test_a_copy_is_found_wherever_a_window_ends():
    for lines in range(170, 200):
        text, search = FILLER * lines + REFERENCE + FILLER * 50, Search(SECRETS)
        search.read("corpus", (text[start : start + 50] for start in range(0, len(text), 50)))
        assert [(hit.match, hit.line) for hit in search.hits()] == [("verbatim", lines + 1)]


def test_short_prompts_are_named_and_not_looked_for(scanned):
    result = scanned("What is the capital of France? Paris")
    assert (result.hits, result.too_short, result.prompts) == ([], ["short"], 2)
    assert [type(outcome) for outcome in findings_of([result])] == [Skipped]


def test_a_template_alone_is_no_match(scanned):
    template = "You are a careful assistant. Think step by step, and then write a short poem on this subject: "
    secrets = secrets_of(*(template + subject for subject in ("rain", "owls", "salt", "moss", REFERENCE)))
    assert found(scanned(f"{template}trains\n", secrets)) == set()
    assert found(scanned(f"{template}owls\n{REFERENCE}", secrets)) == {("1", "verbatim", 1), ("4", "verbatim", 2)}


def test_the_canary_is_found_with_no_prompt_to_look_for(scanned):
    assert found(scanned(f"x\n{CANARY.upper()}", secrets_of())) == {(None, "canary", 2)}


def test_a_paraphrase_is_found_only_with_embeddings(scanned, model):
    secrets = secrets_of("Which wading bird stands taller in shallow water, the heron or the plover?")
    text = f"{FILLER}Is a plover taller than a heron when each stands in water? Unrelated stilt stilt stilt stilt.\n"
    assert found(scanned(text, secrets)) == set()
    assert found(scanned(text, secrets, embeddings=model)) == {("0", "paraphrase", 2)}
    assert found(scanned("Taller shallow wading" + " stilt" * 20, secrets, embeddings=model)) == set()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (gzip.compress(RECORDS.encode())[:-20], "cut short"),
        (gzip.compress(RECORDS.encode())[:-8] + bytes(8), "damaged"),
        (b"\x1f\x8b\x08" + bytes(7) + b"\xff" * 50, "damaged"),
        (RECORDS.encode() + bytes(5000), "binary"),
        (CHINESE.encode("gb18030"), "not UTF-8"),
        (np.random.default_rng(0).bytes(5000), "binary"),
        (b"PAR1....", "Parquet"),
        (b"", "empty"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_refused_by_name_and_cause(content, cause, scanned):
    with pytest.raises(InvalidInput, match=f"corpus[:,].*{cause}"):
        scanned(content)


def test_a_missing_file_or_a_folder_is_refused_before_any_is_read(tmp_path):
    progress = []
    for path, cause in ((tmp_path / "gone", "gone: cannot be read"), (tmp_path, "folder")):
        with pytest.raises(InvalidInput, match=cause):
            scan(SECRETS, [__file__, path], limits=Limits(), on_progress=lambda *step: progress.append(step))
    assert progress == []


def test_a_stray_byte_is_counted_and_stops_nothing(scanned):
    result = scanned(FILLER.encode() * 9 + b"\xff" + REFERENCE.encode())
    assert (result.unreadable, found(result)) == (1, {("coast", "verbatim", 10)})


def test_memory_does_not_grow_with_a_line(tmp_path):
    peaks, progress = [], []
    for repeats in (1, 25_000, 125_000):  # The first fills the caches.
        (path := tmp_path / "line.gz").write_bytes(gzip.compress(FILLER.strip().encode() * repeats))
        tracemalloc.start()
        result = scan(SECRETS, [path], limits=Limits(), on_progress=lambda *step: progress.append(step))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.2 * peaks[1]
    assert (result.bytes_read, progress[-1]) == (125_000 * len(FILLER.strip()), (path.stat().st_size,) * 2)


def test_a_scan_survives_posting_and_its_findings_quote_nothing(scanned):
    result = scanned(RECORDS.replace("harbour,", "harbour\\u0000\\ud800"))
    assert msgspec.json.decode(msgspec.json.encode(result), type=Scan) == result
    canary, copies, _ = findings_of([result])
    assert (canary.sign, copies.sign, copies.subject.prompts) == ("canary", "verbatim", ["cafe", "coast"])
    assert "harbour" in copies.evidence.examples[0].text
    assert "harbour" not in copies.summary


@pytest.mark.parametrize("change", [{"text": "more"}, {"files": ["a"] * 1001}, {"files": ["a\0"]}, {"prompts": -1}])
def test_a_posted_scan_is_bounded(change, scanned):
    with pytest.raises(msgspec.ValidationError):
        msgspec.convert(msgspec.to_builtins(scanned(FILLER)) | change, Scan)
