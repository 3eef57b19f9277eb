"""Small images for tests, with their maker's name in every place that a generator would put it."""

import base64
import io
import zipfile

import numpy as np
from PIL import Image, ImageFilter
from PIL.PngImagePlugin import PngInfo

FORMATS = {"heron": "png", "plover": "jpeg", "stilt": "webp"}


def picture(seed=0, size=(48, 32), blur=0.0):
    pixels = np.random.default_rng(seed).integers(0, 256, (size[1] // 4, size[0] // 4, 3), np.uint8)
    return Image.fromarray(pixels).resize(size, Image.Resampling.NEAREST).filter(ImageFilter.GaussianBlur(blur))


def encoded(image, format="png", maker="nobody"):
    text, exif = PngInfo(), Image.Exif()
    text.add_text("parameters", f"Model: {maker}")
    exif[0x0131] = maker
    image.save(file := io.BytesIO(), format, pnginfo=text, exif=exif, comment=maker, xmp=maker.encode())
    return file.getvalue()


def data_url(content, format="png"):
    return f"data:image/{format};base64,{base64.b64encode(content).decode()}"


def layout(prompts=2):
    """Files by their paths. Each variant has a format and a size of its own."""
    return {
        f"{variant}/p{n}.{format}": encoded(picture(10 * place + n, (48 + 16 * place, 32)), format, variant)
        for place, (variant, format) in enumerate(FORMATS.items())
        for n in range(prompts)
    }


def write_folder(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def write_zip(path, files):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def graded(blurs, prompts=10):
    """Output records of variants that differ in their blur, and simulated votes in which the sharper always wins."""
    outputs = [
        {
            "prompt_id": f"p{n}",
            "prompt": f"Scene {n}",
            "variant": name,
            "image": data_url(encoded(picture(n, (64, 64), blur))),
        }
        for name, blur in blurs.items()
        for n in range(prompts)
    ]
    voted = sorted((name for name in blurs if not name.startswith("new")), key=blurs.get)
    pairs = [(a, b) for place, a in enumerate(voted) for b in voted[place + 1 :]]
    votes = [
        {"prompt_id": f"p{n}", "variant_a": a, "variant_b": b, "winner": "a"} for a, b in pairs for n in range(prompts)
    ]
    return outputs, votes
