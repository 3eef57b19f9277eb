"""The image demo: landscapes drawn by code, by made-up variants with one flaw each, and simulated votes on them."""

import io
import itertools
import math
import random
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

import numpy as np
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter

from arena.demo.simulation import Record
from arena.media.image.medium import IMAGE

BASELINE = "dipper"

_SIDE = 320
_VOTES = 360
_SKIES = {
    "at dawn": ((250, 190, 150), (120, 140, 210)),
    "at noon": ((200, 230, 250), (60, 130, 220)),
    "at dusk": ((250, 130, 70), (70, 40, 110)),
    "by moonlight": ((70, 90, 140), (10, 15, 45)),
}
_LANDS = {"Green hills": (50, 120, 60), "Red dunes": (180, 90, 50), "Snowy ridges": (210, 220, 235)}


def _grainy(image: Image.Image) -> Image.Image:
    noise = np.random.default_rng(0).normal(0, 14, (image.height, image.width, 3))
    return Image.fromarray((np.asarray(image) + noise).clip(0, 255).astype(np.uint8))


# Each variant's flaw, and how well the simulated voters like it, in log-odds.
_VARIANTS: dict[str, tuple[Callable[[Image.Image], Image.Image], float]] = {
    "kingfisher": (lambda image: image, 1.2),
    "oriole": (lambda image: ImageEnhance.Color(image).enhance(1.7), 0.8),
    "dipper": (lambda image: image.filter(ImageFilter.GaussianBlur(1)), 0.2),
    "wren": (lambda image: ImageEnhance.Contrast(ImageEnhance.Color(image).enhance(0.5)).enhance(0.6), -0.3),
    "nightjar": (_grainy, -0.7),
    "owl": (lambda image: image.filter(ImageFilter.GaussianBlur(3)), -1.3),
}
_NEWCOMER = "dipper-v2", lambda image: image.filter(ImageFilter.GaussianBlur(0.5))


def outputs() -> list[Record]:
    return [record for name, (flaw, _) in _VARIANTS.items() for record in _outputs_of(name, flaw)]


def newcomer() -> list[Record]:
    return _outputs_of(*_NEWCOMER)


def votes() -> list[Record]:
    """Half of the simulated voters love strong colours, and half cannot stand them."""
    chance, now, cast = random.Random(0), datetime.now(UTC).replace(microsecond=0), []
    for number in range(_VOTES):
        voter, (a, b) = number % 6, chance.sample(list(_VARIANTS), 2)
        liking = {
            name: merit + (name == "oriole") * (2.5 if voter % 2 else -2.5) for name, (_, merit) in _VARIANTS.items()
        }
        winner = "a" if chance.random() < 1 / (1 + math.exp(liking[b] - liking[a])) else "b"
        prompt = f"scene-{chance.randrange(len(_LANDS) * len(_SKIES))}"
        cast.append(
            {
                "prompt_id": prompt,
                "variant_a": a,
                "variant_b": b,
                "winner": winner,
                "voter": f"simulated-{voter + 1}",
                "time": now - timedelta(hours=_VOTES - number),
            }
        )
    return cast


def judgments() -> list[Record]:
    """A simulated judge that shares the team's taste, with noise."""
    chance, made = random.Random(1), []
    for scene, (a, b) in itertools.product(range(len(_LANDS) * len(_SKIES)), itertools.combinations(_VARIANTS, 2)):
        winner = "a" if chance.gauss(_VARIANTS[a][1] - _VARIANTS[b][1], 1) > 0 else "b"
        made.append({"prompt_id": f"scene-{scene}", "variant_a": a, "variant_b": b, "winner": winner})
    return made


def _outputs_of(variant: str, flaw: Callable[[Image.Image], Image.Image]) -> list[Record]:
    records: list[Record] = []
    for number, (land, sky) in enumerate(itertools.product(_LANDS, _SKIES)):
        flaw(_landscape(land, sky, random.Random(f"{variant} {number}"))).save(file := io.BytesIO(), "JPEG", quality=95)
        image = IMAGE.data_url("jpeg", file.getvalue())
        scene = {"prompt_id": f"scene-{number}", "prompt": f"{land} {sky}", "category": land.lower()}
        records.append(scene | {"variant": variant, "image": image})
    return records


def _landscape(land: str, sky: str, chance: random.Random) -> Image.Image:
    """Drawn at twice its size, for smooth edges."""
    side, (horizon, zenith) = 2 * _SIDE, _SKIES[sky]
    gradient = np.linspace(zenith, horizon, side * 2 // 3).astype(np.uint8)[:, None]
    image = Image.new("RGB", (side, side), horizon)
    image.paste(Image.fromarray(gradient).resize((side, len(gradient))))
    draw = ImageDraw.Draw(image)
    draw.circle((chance.uniform(0.15, 0.85) * side, chance.uniform(0.15, 0.35) * side), side / 14, (255, 245, 215))
    for nearness in (0.3, 0.55, 0.8, 1.0):
        colour = tuple(
            round(far + (0.8 * near - far) * nearness) for far, near in zip(horizon, _LANDS[land], strict=True)
        )
        phase, base = chance.uniform(0, 7), side * (0.33 + 0.48 * nearness)
        ridge = [
            (x, base + 34 * math.sin(x / 85 + phase) + 11 * math.sin(x / 31 + 2 * phase)) for x in range(0, side + 1, 4)
        ]
        draw.polygon([*ridge, (side, side), (0, side)], colour)
        for x, y in chance.sample(ridge, 5):
            height = 60 * nearness
            tree = [(x - height / 4, y + 6), (x + height / 4, y + 6), (x, y - height)]
            draw.polygon(tree, tuple(round(0.55 * level) for level in colour))
    return image.reduce(2)
