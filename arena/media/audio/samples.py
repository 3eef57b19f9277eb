"""From a file to samples, and back to a file that tells nothing of the first."""

import hashlib
import io
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import soundfile

from arena.base.arrays import Vectors
from arena.config import Limits
from arena.errors import InvalidInput

RATE = 48_000
_FORMATS = {"WAV": "wav", "WAVEX": "wav", "RF64": "wav", "FLAC": "flac", "MP3": "mpeg", "OGG": "ogg"}
_ACCEPTED = "Save it as WAV, FLAC, MP3 or Ogg"
_MIN_RATE, _MAX_RATE = 4000, 192_000
_SHORT_DATA = re.compile(r"^data : (\d+) \(should be (\d+)\)", re.MULTILINE)
_UNKNOWN_SIZE = 0x7FFF_0000  # From here up. A program that streams a WAV writes its header before it knows the size.
_MIN_SHARE_DECODED = 0.9  # The length of an MP3 may be an estimate.
_SILENCE = -70.0  # In LUFS.


def check(content: bytes, limits: Limits) -> str:
    """Gives the format, from the header alone."""
    with _opened(content) as file:
        if file.format not in _FORMATS:
            raise InvalidInput(f"it is {file.format}. {_ACCEPTED}")
        if file.channels > 2 or not _MIN_RATE <= file.samplerate <= _MAX_RATE:
            raise InvalidInput(f"it must be mono or stereo, at {_MIN_RATE:,} to {_MAX_RATE:,} samples a second")
        short = _SHORT_DATA.search(file.extra_info)
        if (short and int(short[2]) < int(short[1]) < _UNKNOWN_SIZE) or "lacks an end-of-stream" in file.extra_info:
            raise InvalidInput("it is cut short")
        limits.check("max_audio_seconds", math.ceil(file.frames / file.samplerate), "its length in seconds")
        return _FORMATS[file.format]


def decoded(content: bytes) -> Vectors:
    """Two channels at `RATE`, with a row for each moment."""
    with _opened(content) as file:
        samples, rate = file.read(dtype="float32", always_2d=True), file.samplerate
        if len(samples) < _MIN_SHARE_DECODED * file.frames:
            raise InvalidInput("it is cut short")
    if not np.isfinite(samples).all():
        raise InvalidInput("some of its samples are not numbers")
    samples = resampled(samples, rate, RATE) if len(samples) else np.zeros((1, 1), np.float32)
    return np.broadcast_to(samples.clip(-1, 1), (len(samples), 2))


def resampled(samples: Vectors, rate: int, new_rate: int) -> Vectors:
    from scipy.signal import resample_poly  # It would add a third to the start of every command.

    return np.asarray(resample_poly(samples, new_rate, rate, axis=0), np.float32)


def encoded(samples: Vectors, format: str = "FLAC", rate: int = RATE) -> bytes:
    soundfile.write(file := io.BytesIO(), samples.clip(-1, 1), rate, "PCM_16", format=format)
    return file.getvalue()


def fingerprint(samples: Vectors) -> bytes:
    return hashlib.sha256(np.rint(samples * 32767).astype("<i2").tobytes()).digest()[:16]


def loudness(samples: Vectors) -> float:
    """By ITU-R BS.1770, on a scale that doubles with every 10 LU, as the sensation does. Silence is 0."""
    import pyloudnorm

    padded = np.pad(samples, ((0, max(RATE // 2 - len(samples), 0)), (0, 0)))
    with np.errstate(divide="ignore"):
        level = pyloudnorm.Meter(RATE).integrated_loudness(padded)
    return float(2 ** ((level - _SILENCE) / 10)) if level > _SILENCE else 0.0


@contextmanager
def _opened(content: bytes) -> Iterator[soundfile.SoundFile]:
    try:
        with soundfile.SoundFile(io.BytesIO(content)) as file:
            yield file
    except soundfile.SoundFileError:
        raise InvalidInput(f"it is damaged, or in a format that Arena cannot read. {_ACCEPTED}") from None
