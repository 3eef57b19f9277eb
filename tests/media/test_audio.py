import io
import json

import numpy as np
import pytest
import soundfile

import arena
from arena.config import Limits
from arena.demo import sounds
from arena.errors import InvalidInput
from arena.media.audio import features, samples
from arena.media.audio.medium import AUDIO
from testbed.harness import ok, refused
from testbed.model_server import says

TUNE, RATE = sounds.tune(0), 16_000
FORMATS = {"wav": {}, "flac": {}, "mp3": {}, "ogg": {}, "opus": {"format": "OGG", "subtype": "OPUS"}}


def saved(extension="wav", sound=TUNE, rate=RATE, **options):
    file = io.BytesIO()
    options = {"format": extension} | FORMATS.get(extension, {}) | options
    with soundfile.SoundFile(file, "w", rate, 1 if sound.ndim == 1 else sound.shape[1], **options) as writing:
        writing.artist = "made by heron"
        writing.write(sound)
    return file.getvalue()


def read(content):
    AUDIO.check(content, "", Limits(max_audio_seconds=30))
    return AUDIO.measure(content)


@pytest.mark.parametrize("extension", FORMATS)
def test_every_format_is_measured_alike_and_served_alike(extension):
    content = saved(extension)
    assert b"heron" in content
    assert read(content).style == pytest.approx(read(saved()).style, rel=0.06)
    served = soundfile.info(io.BytesIO(file := AUDIO.served(content)))
    assert (served.format, served.samplerate, served.channels, b"heron" in file) == ("FLAC", 48_000, 2, False)


@pytest.mark.parametrize("extension", FORMATS)
def test_a_file_that_is_cut_short_is_refused(extension):
    content = saved(extension, np.tile(TUNE, 4))
    with pytest.raises(InvalidInput, match=r"cut short|damaged"):
        read(content[: len(content) * 2 // 3])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"not a sound", "damaged"),
        (saved("aiff"), "it is AIFF"),
        (saved("flac", np.zeros(31 * RATE)), "ARENA_MAX_AUDIO_SECONDS"),
        (saved(sound=np.zeros((100, 6))), "mono or stereo"),
        (saved(sound=np.array([0, np.nan]), subtype="FLOAT"), "not numbers"),
    ],
    ids=range(5),
)
def test_an_unfit_file_is_refused_by_its_cause(content, cause):
    with pytest.raises(InvalidInput, match=cause):
        read(content)


def test_a_streamed_wav_with_no_size_in_its_header_is_read():
    content = saved()
    at = content.index(b"data") + 4
    assert read(content[:4] + b"\xff" * 4 + content[8:at] + b"\xff" * 4 + content[at + 4 :]) == read(content)


def test_the_same_sound_ties_across_formats_and_ten_decibels_double_its_loudness():
    whole = np.rint(TUNE * 32767).astype(np.int16)
    assert read(saved("flac", whole)).fingerprint == read(saved("wav", whole)).fingerprint
    assert read(saved()).style[0] == pytest.approx(2 * read(saved(sound=TUNE / 10**0.5)).style[0], rel=0.01)


@pytest.mark.parametrize("sound", [np.zeros(0), np.zeros(5), np.zeros(RATE), np.ones(RATE)], ids=range(4))
def test_silence_has_finite_features(sound):
    for pair in ((saved(sound=sound), saved()), (saved(), saved(sound=sound))):
        assert np.isfinite([*features.describe(*pair), *read(pair[0]).style]).all()


def test_likeness_to_the_prompt_allows_for_delay_and_falls_with_damage():
    def likeness(sound, original=TUNE):
        described = features.describe(saved(sound=sound), saved(sound=original))
        return sum(value for signal, value in zip(features.SIGNALS, described, strict=False) if signal.group)

    noise = np.random.default_rng(0).normal(0, 0.01, len(TUNE))
    assert (
        likeness(np.pad(TUNE, (1234, 0))) > 0.9 * likeness(TUNE) > likeness(TUNE + noise) > likeness(TUNE, noise) == 0
    )


def test_a_new_codec_is_predicted_and_a_silent_one_is_broken():
    def codec(name, change):
        return [
            each | {"variant": name, "audio": AUDIO.data_url("wav", saved(sound=change(sounds.tune(number))))}
            for number, each in enumerate(sounds.outputs()[::4])
        ]

    new = codec("clean", lambda tune: tune) + codec("harsh", lambda tune: np.rint(tune * 6) / 6)
    rows = {row.variant: row for row in arena.predict(sounds.votes(), sounds.outputs() + new).standings}
    assert rows["clean"].rating > rows["thrush"].rating > rows["harsh"].rating
    verdict = arena.compare([], new + codec("silent", lambda tune: tune / 1e4), "silent", "clean")
    assert (verdict.verdict, verdict.breakages[0].kind) == ("worse", "blank")


def test_recordings_go_from_a_folder_to_a_judge_and_through_an_export(team, endpoint, models, tmp_path, arena_command):
    for name, extension in (("heron", "mp3"), ("plover", "ogg")):
        (tmp_path / name).mkdir()
        (tmp_path / name / f"p0.{extension}").write_bytes(saved(extension))
    assert arena_command("import", team.name, tmp_path).code == 0
    original = AUDIO.data_url("wav", saved())
    ok(team.post("/prompts", [{"prompt_id": "p0", "prompt": "Play it", "prompt_audio": original}]))
    both = [{"prompt_id": "p1", "prompt_audio": original, "prompt_image": original}]
    assert "not both" in refused(team.post("/prompts", both), 400)

    models.answer = lambda _: says("VERDICT: TIE")
    judge = ok(team.post("/judges", {"name": "ear", "endpoint": endpoint, "rule": {"kind": "model", "model": "m"}}))
    team.finish(team.post(f"/judges/{judge['id']}/runs", {"max_calls": 2}))
    assert json.dumps(models.requests[0]).count('"type": "input_audio"') == 3

    for subject in ("outputs", "all"):
        (export := tmp_path / "export.jsonl").write_text(
            text := team.owner.api.get(f"{team.path}/exports/{subject}").text
        )
        assert original in text
        ok((copy := team.site.team()).upload(export))
        assert samples.decoded(copy.voter.api.get(team.site.url + copy.deal()["prompt_audio"]).content).any()
