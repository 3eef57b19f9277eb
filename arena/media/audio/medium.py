"""Sound: WAV, FLAC, MP3 and Ogg."""

import base64
from collections.abc import Callable, Sequence

import numpy as np

from arena.base.arrays import Vectors
from arena.config import Limits
from arena.media.audio import features, samples
from arena.media.audio.samples import RATE
from arena.media.features import Task
from arena.media.medium import Alteration, Answered, Measured, Medium, StyleMeasure
from arena.records import Conversation

_ACCEPTED = {".wav", ".flac", ".mp3", ".ogg", ".oga", ".opus"}
_REFUSED = {".m4a", ".aac", ".aif", ".aiff", ".wma"}  # So that each is refused by name, and not passed over.
_RATE_FOR_A_MODEL = 24_000
_SILENT, _CUT_OFF = 1 / 8, 1 / 3  # Shares of a sound variant's loudness, and of its duration.


def _on_files(change: Callable[[Vectors], Vectors]) -> Callable[[bytes], bytes]:
    return lambda content: samples.encoded(change(samples.decoded(content)), "WAV")


def _muffled(sound: Vectors) -> Vectors:
    return samples.resampled(samples.resampled(sound, RATE, 4000), 4000, RATE)


def _noisy(sound: Vectors) -> Vectors:
    return np.asarray(sound + np.random.default_rng(0).normal(0, sound.std() / 4, (len(sound), 1)), np.float32)


class Audio(Medium):
    name, field, one, many = "audio", "audio", "a recording", "recordings"
    extensions = frozenset(_ACCEPTED | _REFUSED)
    size_limit, route, served_type = "max_audio_bytes", "audio", "audio/flac"
    reads_attachment = True

    style = (
        StyleMeasure("loudness", "louder sound", "quieter sound", "Being 3 dB louder", 1 / 10),
        StyleMeasure("duration", "longer recordings", "shorter recordings", "Half as long again", 1 / 5),
    )
    simple_measure, simple_rules = "loudness", ("Louder wins", "Quieter wins")

    signals = features.SIGNALS
    pattern_size, material_size = features.BANDS, features.ENVELOPE_SIZE
    view_words = "a timbre", "a rhythm", "a meaning"
    view_weights = 0.3, 0.1, 1
    min_scale = 0.3  # Fainter differences are not heard.
    version = "acoustic-1"
    alterations = (
        Alteration("Delayed by 20 ms", False, _on_files(lambda sound: np.pad(sound, ((RATE // 50, 0), (0, 0))))),
        Alteration("Muffled", True, _on_files(_muffled)),
        Alteration("Noise added", True, _on_files(_noisy)),
    )
    probe_size = 12

    def check(self, content: bytes, claimed: str, limits: Limits) -> str:
        return samples.check(content, limits)

    def measure(self, content: bytes, later_turns: Conversation | None = None) -> Measured:
        sound = samples.decoded(content)
        return Measured(samples.fingerprint(sound), (samples.loudness(sound), 1000 * len(sound) / RATE))

    def served(self, content: bytes) -> bytes:
        """All alike in format, rate and channels, any of which could tell the variant."""
        return samples.encoded(samples.decoded(content))

    def chat_part(self, content: bytes) -> dict[str, object]:
        mono = samples.resampled(samples.decoded(content).mean(axis=1), RATE, _RATE_FOR_A_MODEL)
        data = base64.b64encode(samples.encoded(mono, "WAV", _RATE_FOR_A_MODEL)).decode()
        return {"type": "input_audio", "input_audio": {"data": data, "format": "wav"}}

    def describe(self, content: bytes, task: Task) -> Vectors:
        return features.describe(content, task.attachment)

    def breakages(self, outputs: Sequence[Answered], controls: Sequence[Answered]) -> list[str | None]:
        def kind(own: Answered, control: Answered, usual: str | None) -> str | None:
            is_silent, is_short = own.style < control.style * (_SILENT, _CUT_OFF)
            return "blank" if is_silent else usual or ("cut_off" if is_short else None)

        return list(map(kind, outputs, controls, super().breakages(outputs, controls)))


AUDIO = Audio()
